// Plays the working day through Slack's SDK and the stand-in, with the live model, and prints what its person reads.
// POSTBAG_HOME must be new. Given MAILBOX QUESTION…, it asks those of an existing home instead, as the mailbox's owner.
// Usage: npm run bench -- slack [MAILBOX QUESTION…]
import { grant } from "../../accounts/grants.ts";
import { addUser } from "../../accounts/users.ts";
import { createApp } from "../../api/app.ts";
import { startBot } from "../../bots/slack/bot.ts";
import { archiveOf, modelsOf, openContext, terminalSettings, withServices } from "../../cli/context.ts";
import { terminalProgress } from "../../cli/output.ts";
import { createLogger } from "../../core/log.ts";
import { Settings } from "../../core/settings.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { listen } from "../../test/stand-ins/chat.ts";
import { startSlack } from "../../test/stand-ins/slack.ts";
import { importMail, personIn, turnClockToMorning, workingDay } from "../../test/support/working-day.ts";

const [mailbox = "agency", ...questions] = process.argv.slice(2);
const context = await withServices(await openContext(terminalSettings(), terminalProgress), ["search", "model"]);
const { db } = context;
const serviceToken = crypto.randomUUID();
const world = {
  archive: await archiveOf(context),
  settings: { ...context.settings, POSTBAG_SERVICE_TOKEN: serviceToken },
};
if (!questions.length) {
  turnClockToMorning();
  await importMail(world);
}
const { owner } = (await listMailboxes(db)).find(({ name }) => name === mailbox);
await addUser(db, { email: owner });
await grant(db, owner, mailbox);

const log = createLogger("bench", "error");
const { host } = await listen(createApp({ ...world, models: modelsOf(context) }, log));
const slack = await startSlack({ harriet: owner }, { pace: 20 });
const deadlineSeconds = world.settings.POSTBAG_DEADLINE_SECONDS;
await startBot(Settings.parse(slack.settings), { url: `http://${host}`, serviceToken, deadlineSeconds }, log);
if (!questions.length) await workingDay(world, slack, { print: console.log });
for (const question of questions) await personIn(slack, db, "harriet", console.log).say(question);
process.exit();
