// 50 people ask 1,000 questions on each platform, against a scripted model. A tenth of the deliveries come twice, and the
// bot is killed midway. Then the bot's own share of the time is measured, beside the same questions put to the API.
// Usage: npm run bench -- bots
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import express from "express";
import { linkAccount } from "../../accounts/chat-accounts.ts";
import { grant } from "../../accounts/grants.ts";
import { addUser, issueToken } from "../../accounts/users.ts";
import { runImport } from "../../cli/commands/import.ts";
import { openContext, withServices } from "../../cli/context.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { readSettings } from "../../core/settings.ts";
import { stopStack } from "../../deploy/local/stack.ts";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { listen } from "../../test/stand-ins/chat.ts";
import { startDiscord } from "../../test/stand-ins/discord.ts";
import { startSlack } from "../../test/stand-ins/slack.ts";

const [PEOPLE, EACH, TIMED, QUIET_MS] = [50, 20, 100, 60_000];
/** Slack allows a workspace about 50 edits a minute, which would be all that this measured. */
const UNLIMITED = { pace: 1e6 };

const people = Array.from({ length: PEOPLE }, (_, at) => `p${at}`);
const emailOf = (who) => `${who}@corp.example`;
const codeOf = (who, locker) => `${700_000 + 100 * people.indexOf(who) + locker}`;
const questionAbout = (locker) => `What is the code of locker ${10 + locker}?`;
const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

const model = await listen(
  express()
    .use(express.json())
    .get("/v1/models", (_request, response) => response.json({ data: [{ id: "scripted" }] }))
    .post("/v1/chat/completions", ({ body }, response) => {
      const [, locker] = body.messages.findLast(({ role }) => role === "user").content.match(/locker (\d+)\?/);
      const [, code] = JSON.stringify(body.messages).match(new RegExp(`locker ${locker} is (\\d+)`));
      response.json({ choices: [{ message: { content: code } }] });
    }),
);
const home = mkdtempSync(join(tmpdir(), "postbag-bots-"));
const given = {
  POSTBAG_HOME: home,
  MODEL_URL: `http://${model.host}`,
  POSTBAG_RERANKER: "off",
  POSTBAG_CHAT_PER_MINUTE: "1000",
};
const context = await openContext(readSettings({ ...process.env, ...given }, home), noProgress);

async function startBot(chat, { POSTBAG_API_URL, POSTBAG_SERVICE_TOKEN }) {
  const env = { ...process.env, ...given, ...chat.settings, POSTBAG_API_URL, POSTBAG_SERVICE_TOKEN };
  const bot = spawn(process.execPath, [packagePath("dist/cli/main.js"), "serve", chat.name], { env });
  await new Promise((resolve) => bot.stderr.on("data", (text) => `${text}`.includes("Ready.") && resolve()));
  return bot;
}

async function measure(chat, settings, token) {
  const answers = (who, locker) => chat.messages.filter(({ text }) => text.startsWith(codeOf(who, locker)));
  async function ask(who, locker, repeats) {
    const [start, earlier] = [performance.now(), answers(who, locker).length];
    const sent = await chat.dm(who, questionAbout(locker));
    if (repeats) await sent.again();
    while (answers(who, locker).length === earlier && performance.now() - start < QUIET_MS)
      await sleep(repeats === undefined ? 10 : 100);
    const reply = answers(who, locker).at(-1);
    return { ms: reply?.changedAt - start, signMs: reply?.createdAt - start };
  }

  let [bot, asked] = [await startBot(chat, settings), 0];
  await Promise.all(
    people.map(async (who) => {
      for (let locker = 0; locker < EACH; locker++) {
        if (++asked === (PEOPLE * EACH) / 2) {
          bot.kill("SIGKILL");
          bot = await startBot(chat, settings);
        }
        await ask(who, locker, asked % 10 === 0);
      }
    }),
  );
  await sleep(1500 * settings.POSTBAG_CHAT_LEASE_SECONDS);
  const all = people.flatMap((who) =>
    Array.from({ length: EACH }, (_, locker) => ({ who, replies: answers(who, locker) })),
  );
  const counts = {
    questions: all.length,
    answeredOnce: all.filter(({ replies }) => replies.length === 1).length,
    toTheWrongPerson: all.filter(({ who, replies }) => replies.some(({ audience }) => audience !== who)).length,
    otherMessages: chat.messages.length - all.reduce((sum, { replies }) => sum + replies.length, 0),
    violations: chat.violations.length,
  };

  const [direct, through] = [[], []];
  for (let turn = 0; turn < TIMED; turn++) {
    const start = performance.now();
    const body = JSON.stringify({ question: questionAbout(turn % EACH) });
    await (
      await fetch(`${settings.POSTBAG_API_URL}/v1/ask`, {
        method: "POST",
        headers: { authorization: `Bearer ${token}` },
        body,
      })
    ).json();
    direct.push(performance.now() - start);
    through.push(await ask(people[0], turn % EACH));
    await sleep(20);
  }
  bot.kill();
  await once(bot, "exit");
  chat.stop();
  const [apiMs, botMs] = [median(direct), median(through.map(({ ms }) => ms))];
  return { ...counts, signOfLifeMs: median(through.map(({ signMs }) => signMs)), apiMs, botMs, addedMs: botMs - apiMs };
}

try {
  for (const who of people) {
    mkdirSync(join(home, "mail", who), { recursive: true });
    for (let locker = 0; locker < EACH; locker++) {
      const text = `From: a@corp.example\nSubject: Locker ${10 + locker}\n\nThe code of locker ${10 + locker} is ${codeOf(who, locker)}.\n`;
      writeFileSync(join(home, "mail", who, `${locker}.eml`), text);
    }
  }
  await runImport(context, await planImport(join(home, "mail"), { eachFolder: true }));
  const slack = await startSlack(Object.fromEntries(people.map((who) => [who, emailOf(who)])), UNLIMITED);
  const discord = await startDiscord(people, UNLIMITED);
  for (const who of people) {
    await addUser(context.db, { email: emailOf(who) });
    await grant(context.db, emailOf(who), who);
    await linkAccount(context.db, emailOf(who), { platform: "discord", id: discord.idOf(who) });
  }
  // The notices of these links are no part of the measurement.
  await context.db.deleteFrom("chat_jobs").execute();
  const [{ settings }, token] = [
    await withServices(context, ["api"]),
    await issueToken(context.db, emailOf(people[0])),
  ];
  console.table({ slack: await measure(slack, settings, token), discord: await measure(discord, settings, token) });
} finally {
  await stopStack(home);
  rmSync(home, { recursive: true });
}
process.exit();
