// PEOPLE each have a brief and five watches. First, what the watches add to an import of ten mails of MBOX
// for each, all dated now. Then everything is delivered on both platforms, with the worker and the bots killed midway. Linux only.
// Usage: npm run bench -- assistant [PEOPLE=1000] [MBOX=bench/modern/agency.mbox]
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import getPort from "get-port";
import { tendAssistant } from "../../assistant/chores.ts";
import { engineOf, openContext, withServices } from "../../cli/context.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { vaultOf } from "../../core/secrets.ts";
import { readSettings } from "../../core/settings.ts";
import { runningServices, stopStack } from "../../deploy/local/stack.ts";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { takeUpPart } from "../../indexer/ingest/imports/run.ts";
import { queueImport } from "../../indexer/ingest/imports/store.ts";
import { runIndexing, staleMailboxes } from "../../indexer/ingest/indexing.ts";
import { originalsOf } from "../../indexer/ingest/originals/store.ts";
import { crowdOf } from "../../test/assistant/crowd.ts";

const [MAILS_EACH, TICKS_PER_SECOND, ROUND_SECONDS] = [10, 100, 2];
const [size, mbox] = [Number(process.argv[2] ?? 1000), process.argv[3] ?? packagePath("bench/modern/agency.mbox")];

const mails = readFileSync(mbox, "utf8")
  .split(/^From .*\r?\n/m)
  .slice(1);
let taken = 0;
const nextMail = () => mails[taken++ % mails.length].replace(/^Date: .*/im, `Date: ${new Date().toUTCString()}`);

const [home, port] = [mkdtempSync(join(tmpdir(), "postbag-bench-")), await getPort({ host: "127.0.0.1" })];
const given = {
  POSTBAG_HOME: home,
  // Nothing listens there, so the briefs go without a summary.
  MODEL_URL: "http://127.0.0.1:2",
};
const opened = await openContext(readSettings({ ...process.env, ...given }, home), noProgress);

/** The processor time of this process and of Meilisearch. */
function cpuSeconds() {
  const stat = readFileSync(`/proc/${runningServices(home).get("search").process.pid}/stat`, "utf8").split(" ");
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6 + (Number(stat[13]) + Number(stat[14])) / TICKS_PER_SECOND;
}

async function timed(work) {
  const [start, cpu] = [performance.now(), cpuSeconds()];
  await work();
  return { seconds: (performance.now() - start) / 1000, cpuSeconds: cpuSeconds() - cpu };
}

let crowd;
try {
  const context = await withServices(opened, ["search", "queue"]);
  const { db, settings } = context;
  const importer = {
    db,
    originals: originalsOf(settings),
    vault: vaultOf(settings),
    signal: new AbortController().signal,
  };
  async function store(folder) {
    await queueImport(db, await planImport(folder, { eachFolder: true }));
    while (await takeUpPart(importer));
    await runIndexing(db, await engineOf(context), { mailboxIds: await staleMailboxes(db) });
  }
  async function tend() {
    while (await tendAssistant(db, Date.now() + 60_000));
  }
  const env = {
    ...given,
    MEILI_URL: settings.MEILI_URL,
    MEILI_KEY: settings.MEILI_KEY,
    REDIS_URL: settings.REDIS_URL,
    POSTBAG_PORT: `${port}`,
    POSTBAG_API_URL: `http://127.0.0.1:${port}`,
    POSTBAG_SERVICE_TOKEN: "a-service-token-for-the-benchmark",
  };
  crowd = await crowdOf({ db, env, size, store });
  await tend();

  const folder = crowd.folderOf(() => Array.from({ length: MAILS_EACH }, nextMail));
  const [importing, matching, idleRound] = [await timed(() => store(folder)), await timed(tend), await timed(tend)];
  const rounds = importing.seconds / ROUND_SECONDS;
  const percentOf = (time) => (100 * (matching[time] + rounds * idleRound[time])) / importing[time];
  const addedPercent = { seconds: percentOf("seconds"), cpuSeconds: percentOf("cpuSeconds") };
  console.log({
    mails: await crowd.count("messages"),
    watches: await crowd.count("watches"),
    matches: await crowd.count("watch_matches"),
  });
  console.table({ importing, matching, idleRound, addedPercent });
  // Only mail whose matches are known beforehand is delivered.
  await db.deleteFrom("chat_jobs").execute();
  console.log(await crowd.run());
} finally {
  await crowd?.stop();
  await stopStack(home);
  rmSync(home, { recursive: true });
}
process.exit();
