// Many people with briefs and watches, served by a real API, worker and bots, which are killed in the middle of it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { askerFor } from "../../accounts/askers.ts";
import { linkAccount, setDirectChannel } from "../../accounts/chat-accounts.ts";
import { grant, revoke } from "../../accounts/grants.ts";
import { addUser, userOf } from "../../accounts/users.ts";
import { scheduleBrief } from "../../assistant/brief-schedule.ts";
import { addWatch } from "../../assistant/watches.ts";
import { transact } from "../../core/database.ts";
import { packagePath } from "../../core/package.ts";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { queueImport, viewImport } from "../../indexer/ingest/imports/store.ts";
import { startDiscord } from "../stand-ins/discord.ts";
import { startSlack } from "../stand-ins/slack.ts";
import { eml, mboxOf } from "../support/files.ts";

const GREG = "Greg Wu <greg@acme.example>";
const QUERIES = ["from:greg", "invoices", '"blue door"', "subject:urgent", "(lease OR keys) -draft"];
/** The first three match, each a different set of the queries. The last would, but is old. */
const KINDS = [
  { from: GREG },
  { text: "Here is the invoice for the blue door." },
  { text: "The keys are ready." },
  { text: "A draft of the lease. The door is blue." },
  { from: GREG, date: "2019-05-01" },
];
const MATCHING = [0, 1, 2];
const LABEL = /Case \d+-\d/g;
/** The platforms' own rate limits would be all that this measured. */
const UNLIMITED = { pace: 1e6 };

const PATIENCE_MS = 1_800_000;

const emailOf = (who) => `${who}@corp.example`;

async function until(check) {
  for (const end = Date.now() + PATIENCE_MS; !(await check()); await sleep(50))
    if (Date.now() > end) throw new Error(`Waited in vain for ${check}`);
}

/** With the channel of their direct messages, as for someone who has written to the bot. */
async function linkOnDiscord(db, { idOf, settings }, who) {
  const account = { platform: "discord", id: idOf(who) };
  const opened = await fetch(`${settings.DISCORD_API_URL}/v10/users/@me/channels`, {
    method: "POST",
    headers: { authorization: `Bot ${settings.DISCORD_BOT_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ recipient_id: account.id }),
  });
  await linkAccount(db, emailOf(who), account);
  await setDirectChannel(db, account, (await opened.json()).id);
}

/** `env` has the addresses of the database, search and queue. `store` imports a folder of mailboxes in this process. */
export async function crowdOf({ db, env, size, store }) {
  const people = Array.from({ length: size }, (_, at) => `p${at}`);
  const count = async (table, where = {}) =>
    (
      await db
        .selectFrom(table)
        .select(db.fn.countAll().as("n"))
        .where(({ and }) => and(where))
        .execute()
    )[0].n;

  // Mail from another folder would go to other mailboxes.
  const folder = join(env.POSTBAG_HOME, "mail");

  /** The folder, with the mails that `mailsOf` gives for each person. */
  function folderOf(mailsOf) {
    for (const [at, who] of people.entries()) {
      mkdirSync(join(folder, who), { recursive: true });
      writeFileSync(join(folder, who, "new.mbox"), mboxOf(mailsOf(who, at)));
    }
    return folder;
  }
  /** A subject says whose mail it is, and of which kind. */
  const casesOf = (who, at) =>
    KINDS.map((mail, kind) =>
      eml({ to: emailOf(who), date: new Date().toISOString(), subject: `Case ${at}-${kind}`, ...mail }),
    );

  await store(folderOf((who) => [eml({ to: emailOf(who), from: GREG })]));
  const chats = [
    await startSlack(Object.fromEntries(people.map((who) => [who, emailOf(who)])), UNLIMITED),
    await startDiscord(people, UNLIMITED),
  ];
  await transact(db, async (db) => {
    for (const [at, who] of people.entries()) {
      await addUser(db, { email: emailOf(who) });
      await grant(db, emailOf(who), who);
      if (at % 2) await linkOnDiscord(db, chats[1], who);
      const user = await userOf(db, emailOf(who));
      const subscriber = { userId: user.id, asker: await askerFor(db, user, "UTC") };
      for (const query of QUERIES) await addWatch(db, subscriber, query);
      await scheduleBrief(db, subscriber, { time: "08:00", weekends: true });
    }
    // The notices of these links are no part of the count, and the briefs wait for their turn.
    await db.deleteFrom("chat_jobs").execute();
    await db
      .updateTable("briefs")
      .set({ due_at: 2 * Date.now() })
      .execute();
  });

  const running = new Map();
  async function start(name) {
    const settings = {
      ...process.env,
      POSTBAG_RERANKER: "off",
      POSTBAG_EMBEDDER: "off",
      ...env,
      ...chats[0].settings,
      ...chats[1].settings,
    };
    const child = spawn(process.execPath, [packagePath("dist/cli/main.js"), "serve", name], { env: settings });
    running.set(name, child);
    let log = "";
    await new Promise((resolve, reject) => {
      for (const output of [child.stdout, child.stderr])
        output.on("data", (text) => {
          log += text;
          if (`${text}`.includes("Ready.")) resolve();
        });
      child.on("exit", () => reject(new Error(`${name} stopped: ${log}`)));
    });
  }
  async function kill(name) {
    const child = running.get(name);
    if (child.kill("SIGKILL")) await once(child, "exit");
  }
  const restart = (name) => kill(name).then(() => start(name));

  /** Kills each bot just after it has posted one of these many messages, and returns the messages once all is quiet. */
  async function sending(expected, work) {
    const before = chats.map(({ messages }) => messages.length);
    const kills = chats.map(async ({ name, messages }, at) => {
      await until(() => messages.length > before[at] + expected / 4);
      await restart(name);
    });
    await Promise.all([work(), ...kills]);
    const isWaiting = () =>
      db.selectFrom("chat_jobs").select("key").where("payload", "is not", null).executeTakeFirst();
    const isUnsent = () =>
      db.selectFrom("watch_matches").select("mail").where("delivery", "is", null).executeTakeFirst();
    await until(async () => !((await count("arrivals")) || (await isUnsent()) || (await isWaiting())));
    return chats.flatMap(({ messages }, at) => messages.slice(before[at]));
  }

  /** One in ten has lost their access by the time that anything is sent. */
  async function run() {
    const [deactivated, revoked] = [3, 4].map((rest) => people.filter((_, at) => at % 20 === rest));
    for (const who of deactivated) await addUser(db, { email: emailOf(who), active: false });
    for (const who of revoked) await revoke(db, emailOf(who), who);
    const served = people.filter((who) => ![...deactivated, ...revoked].includes(who));
    await start("api");
    await Promise.all(["worker", "slack", "discord"].map(start));

    const alerts = await sending(served.length, async () => {
      const matches = await count("watch_matches");
      const id = await queueImport(db, await planImport(folderOf(casesOf), { eachFolder: true }));
      await until(async () => (await count("watch_matches")) > matches);
      await restart("worker");
      await until(async () => (await viewImport(db, id)).state === "done");
    });
    const briefs = await sending(served.length, async () => {
      const due_at = Date.now();
      await db.updateTable("briefs").set({ due_at }).execute();
      await until(async () => (await count("briefs", { due_at })) < served.length);
      await restart("worker");
      await until(async () => !(await count("briefs", { due_at })));
    });

    const labelsIn = ({ text }) => [...new Set(text.match(LABEL))];
    const isStray = (message) =>
      !served.includes(message.audience) ||
      labelsIn(message).some((label) => !label.startsWith(`Case ${message.audience.slice(1)}-`));
    const told = alerts.flatMap(labelsIn);
    const due = new Set(served.flatMap((who) => MATCHING.map((kind) => `Case ${who.slice(1)}-${kind}`)));
    const briefed = new Set(briefs.filter((brief) => labelsIn(brief).length).map(({ audience }) => audience));
    return {
      served: served.length,
      alerts: alerts.length,
      matchesDue: due.size,
      faults: {
        matchesMissed: due.size - new Set(told.filter((label) => due.has(label))).size,
        matchesTwice: told.length - new Set(told).size,
        falseMatches: told.filter((label) => !due.has(label)).length,
        briefsMissed: served.length - briefed.size,
        briefsTwice: briefs.length - briefed.size,
        toTheWrongPerson: [...alerts, ...briefs].filter(isStray).length,
        violations: chats.flatMap(({ violations }) => violations).length,
      },
    };
  }

  async function stop() {
    await Promise.all([...running.keys()].map(kill));
    for (const chat of chats) chat.stop();
  }
  return { count, folderOf, run, stop };
}
