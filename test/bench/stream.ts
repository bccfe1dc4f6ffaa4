// Puts 10,000 votes through the trainer service in a scratch home. Midway, the trainer is killed and Redis flushed.
// Usage: npm run bench:stream
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { addUser } from "../../accounts/users.ts";
import { saveEpisode } from "../../agent/episodes.ts";
import { runImport } from "../../cli/commands/import.ts";
import { jobsOf, openContext, withServices } from "../../cli/context.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { readSettings } from "../../core/settings.ts";
import { runningServices, stopStack } from "../../deploy/local/stack.ts";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { setConsent } from "../../trainer/consent.ts";
import { splitOfEpisode } from "../../trainer/feedback/tasks.ts";
import { castVote } from "../../trainer/feedback/votes.ts";
import { episodeWith } from "../support/episodes.ts";

const EVENTS = 10_000;
const GIVE_UP_MS = 300_000;

const home = mkdtempSync(join(tmpdir(), "postbag-bench-"));
const context = await openContext(
  readSettings({ POSTBAG_HOME: home, POSTBAG_CACHE: process.env.POSTBAG_CACHE }, home),
  noProgress,
);
const { db } = context;
const scalar = async (query) => Object.values((await query.execute(db)).rows[0])[0];

/** Starts the trainer, and returns its events a second until this many are handled in all. */
async function runUntil(target) {
  await withServices(context, ["trainer"]);
  const handled = () => scalar(sql`select count(*) from reward_events where handled = 1`);
  const [before, start] = [await handled(), performance.now()];
  while ((await handled()) < target && performance.now() - start < GIVE_UP_MS) await sleep(50);
  return Math.round(((await handled()) - before) / ((performance.now() - start) / 1000));
}

try {
  await runImport(context, await planImport(packagePath("test/support/bakery.mbox"), { mailbox: "sample" }));
  await setConsent(db, "sample", true);
  await addUser(db, { email: "voter@corp.example" });
  await sql`pragma synchronous = off`.execute(db);
  // A lone mailbox is split by thread, which is the slower case: each vote has its thread looked up.
  const mails = [];
  for (const mail of await db.selectFrom("messages").select("id").execute()) {
    if ((await splitOfEpisode(db, episodeWith({ mails: [mail], mailboxIds: [1] }))) !== "test") mails.push(mail);
  }
  for (let count = 0; count < EVENTS; count++) {
    const episode = episodeWith({ mails: [mails[count % mails.length]], mailboxIds: [1] });
    await saveEpisode(db, episode, 1);
    await castVote(db, { episodeId: episode.id, userId: 1 }, { vote: count % 4 ? "up" : "down" });
  }
  await sql`create table effects (event integer)`.execute(db);
  await sql`create trigger counting after update on reward_events begin insert into effects values (new.id); end`.execute(
    db,
  );

  const beforeKill = await runUntil(EVENTS / 2);
  process.kill(runningServices(home).get("trainer").process.pid, "SIGKILL");
  const { redis } = await jobsOf(await withServices(context, ["queue"]));
  await redis.flushall().finally(() => redis.disconnect());
  await sleep(200);
  const handledAtKill = await scalar(sql`select count(*) from effects`);
  const afterKill = await runUntil(EVENTS);

  const lost = EVENTS - (await scalar(sql`select count(*) from tasks`));
  const doubled = await scalar(sql`select count(*) - count(distinct event) from effects`);
  console.log({ events: EVENTS, handledAtKill, lost, doubled, eventsPerSecond: { beforeKill, afterKill } });
} finally {
  await stopStack(home);
  rmSync(home, { recursive: true });
}
process.exit();
