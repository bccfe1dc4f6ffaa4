// A working day in chat, on the agency's mailbox. A test plays it with a scripted model, and a benchmark with a real one.
import { setTimeout as sleep } from "node:timers/promises";
import { tendAssistant } from "../../assistant/chores.ts";
import { packagePath } from "../../core/package.ts";
import { vaultOf } from "../../core/secrets.ts";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { takeUpPart } from "../../indexer/ingest/imports/run.ts";
import { queueImport } from "../../indexer/ingest/imports/store.ts";
import { runIndexing } from "../../indexer/ingest/indexing.ts";
import { originalsOf } from "../../indexer/ingest/originals/store.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { eml, folderWith } from "./files.ts";

export const HARRIET = "harriet@ferrow.example";
const MEGAN = "Megan Kowalczyk <megan.kowalczyk@larkmont.example>";
/** The Monday after the mailbox's last mail. */
const MORNING = "2026-12-21T08:00:00Z";
const HOUR_MS = 3_600_000;

/** This process's clock runs on from that morning, until the returned function is called. */
export function turnClockToMorning() {
  const Real = Date;
  const offset = Real.parse(MORNING) - Real.now();
  const now = () => Real.now() + offset;
  globalThis.Date = new Proxy(Real, {
    construct: (_, values, target) => Reflect.construct(Real, values.length ? values : [now()], target),
    get: (_, name) => (name === "now" ? now : Real[name]),
  });
  return () => {
    globalThis.Date = Real;
  };
}

/** Imports and indexes in this process, since a worker would have another clock. */
export async function importMail(
  { archive: { db, engine }, settings },
  path = packagePath("bench/modern/agency.mbox"),
) {
  await queueImport(db, await planImport(path, { mailbox: "agency", owner: HARRIET }));
  const { signal } = new AbortController();
  while (await takeUpPart({ db, originals: originalsOf(settings), vault: vaultOf(settings), signal }));
  await runIndexing(db, engine, { mailboxIds: (await listMailboxes(db)).map(({ id }) => id) });
}

const inWords = ({ text, buttons }) => {
  const labels = [...new Set(buttons.map(({ label }) => `[${label}]`))];
  return [text, labels.join(" ")].join("\n").trim().replace(/^/gm, "  ");
};

/** One person's side of a chat. Each step waits until the bot has nothing left to do, and prints what has changed. */
export function personIn(chat, db, who, print) {
  const jobs = () => db.selectFrom("chat_jobs").select(["key", "payload"]).where("platform", "=", chat.name).execute();

  /** Returns the last message that is new or has changed, with the files that came. */
  async function step(title, act) {
    const [start, edits, files] = [
      performance.now(),
      chat.messages.map(({ history }) => history.length),
      chat.files.length,
    ];
    const earlier = (await jobs()).length;
    const isDone = (all) => all.length > earlier && all.every(({ payload }) => !payload);
    if ((await act()) !== false) while (!isDone(await jobs())) await sleep(50);
    const changed = chat.messages.filter(({ history }, at) => history.length !== edits[at]);
    const sent = chat.files.slice(files);
    const lines = [
      ...changed.map(inWords),
      ...sent.map(({ name, bytes }) => `  (file: ${name}, ${bytes.length} bytes)`),
    ];
    print(`${title}  (${Math.round((performance.now() - start) / 1000)} s)\n${lines.join("\n\n") || "  (nothing)"}\n`);
    return { text: "", buttons: [], ...changed.at(-1), messages: changed.length, files: sent };
  }
  return {
    step,
    say: (text) => step(`> ${text}`, () => chat.dm(who, text)),
    press: (message, label, line = "") =>
      step(`> [${label}] ${line}`.trim(), () => {
        const isThere = message.buttons.some(
          (button) => button.label.includes(label) && (button.line ?? "").includes(line),
        );
        return isThere && chat.press(who, message, label, line);
      }),
  };
}

/** `before(name)` is called ahead of each step that needs the model. Returns what came of each step. */
export async function workingDay(world, chat, { print, before = () => undefined }) {
  const { db } = world.archive;
  const { step, say, press } = personIn(chat, db, "harriet", print);
  const day = {};
  async function ask(name, text) {
    before(name);
    day[name] = await say(text);
    return day[name];
  }
  /** Where the model has not understood the plain words, the person falls back on the command. */
  async function confirm(proposal, command) {
    return proposal.buttons.some(({ label }) => label === "Yes") ? press(proposal, "Yes") : say(command);
  }
  async function worker() {
    const count = async () => (await db.selectFrom("chat_jobs").select("key").execute()).length;
    const earlier = await count();
    while (await tendAssistant(db, Date.now() + HOUR_MS));
    return (await count()) > earlier;
  }

  await say("timezone Europe/London");
  day.scheduled = await confirm(
    await ask("proposedBrief", "can you send me a brief every morning at 8:30"),
    "brief 8:30",
  );
  before("brief");
  day.brief = await step("It is 8:30.", worker);
  day.opened = await press(day.brief, "Open", "Oskar");
  day.snoozed = await press(day.brief, "Snooze until tomorrow", "Rosalind");

  await ask("question", "what's kofi's day rate?");
  await ask("followUp", "and from january?");
  await say("new");
  if (!(await ask("file", "send me the pike & tully rfp pdf")).files.length) await say("file pike tully rfp");
  const reply = "we can fit the broker kit in from 11 January";
  if (!(await ask("draft", `Draft a reply to Megan about the broker kit saying ${reply}`)).files.length)
    await say(`draft to megan: Hi Megan, ${reply}.`);
  day.watching = await confirm(await ask("proposedWatch", "let me know when megan replies"), "watch from:megan");

  const mail = { to: HARRIET, date: new Date().toISOString() };
  const mails = {
    "1.eml": eml({
      ...mail,
      from: MEGAN,
      subject: "RE: Broker kit - can you fit it in?",
      text: "11 January works. I will send the brief tomorrow.",
    }),
    "2.eml": eml({
      ...mail,
      from: "Bea Sandoval <bea@ferrow.example>",
      subject: "Mince pies",
      text: "They are in the kitchen.",
    }),
    "3.eml": eml({
      ...mail,
      from: MEGAN,
      date: "2026-09-01T09:00:00Z",
      subject: "Hello",
      text: "An old mail, imported late.",
    }),
  };
  await importMail(world, folderWith(mails));
  day.alert = await step("Three mails are imported: Megan's reply, one from Bea, and an old one from Megan.", worker);
  day.later = await step("Nothing more comes.", worker);

  await say("new");
  await ask("wrong", "when is larkmont launching?");
  const proposed = await ask("proposedCorrection", "no, it's 9 March");
  before("corrected");
  day.corrected = await press(proposed, "Yes");
  return day;
}
