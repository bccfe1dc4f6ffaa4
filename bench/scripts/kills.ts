// Kills each part in turn, while people ask and vote, an import runs and a model trains. `up --watch` restarts
// Postbag's own parts, and this script stands for whatever restarts PostgreSQL and the model server.
// Usage: npm run bench -- kills
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { engineOf } from "../../cli/context.ts";
import { runningServices } from "../../deploy/local/stack.ts";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { queueImport, viewImport } from "../../indexer/ingest/imports/store.ts";
import { countUnindexed } from "../../indexer/ingest/indexing.ts";
import { mailboxIdOf } from "../../indexer/mailboxes.ts";
import { startDeployment, until } from "../../test/support/deployment.ts";
import { DEPOTS, depotQuestions } from "../../test/support/depots.ts";
import { eml, mboxOf } from "../../test/support/files.ts";
import { LENIENT_JUDGE, tinyWeights } from "../../test/support/tiny-model.ts";
import { setConsent } from "../../trainer/consent.ts";
import { importGolden } from "../../trainer/evaluation/golden/store.ts";
import { stepsOf } from "../../trainer/runs/steps.ts";
import { loadRun, queueRun } from "../../trainer/runs/store.ts";

const [CLIENTS, MAILS, STEPS] = [5, 2500, 100];
const given = { ...LENIENT_JUDGE, TRAIN_MODEL: tinyWeights(), POSTBAG_THREADS: "1", TRAIN_YIELD_SECONDS: "0" };
const deployment = await startDeployment({ modelMs: 100, people: CLIENTS, given });
const { db, home, tokens, call, postgres, model } = deployment;

const local = (name) => async () => {
  const { pid } = runningServices(home).get(name).process;
  process.kill(pid, "SIGKILL");
  await until(name, () => runningServices(home).get(name).process.pid !== pid);
};
const outside = (server) => async () => {
  server.process.kill("SIGKILL");
  await once(server.process, "exit");
  await sleep(2000);
  await server.start();
};
const VICTIMS = {
  API: local("api"),
  worker: local("worker"),
  trainer: local("trainer"),
  Meilisearch: local("search"),
  Valkey: local("queue"),
  PostgreSQL: outside(postgres),
  "model server": outside(model),
};

const voted = [];
let isOver = false;
async function askAndVote(token) {
  const asked = await call(token, "POST", "/v1/ask", { question: "Which is the spare for the timber run?" });
  const { id } = await asked.json();
  if (asked.ok && (await call(token, "PUT", `/v1/answers/${id}/feedback`, { vote: "up" })).ok) voted.push(id);
}
const clients = tokens.map(async (token) => {
  for (; !isOver; await sleep(1000)) await askAndVote(token).catch(() => undefined);
});

/** Each kill gets an import of its own, and comes once that is under way and the run has taken another step. */
async function round(name, kill) {
  const { step } = (await loadRun(db)).progress;
  await until("a step", async () => (await loadRun(db)).progress.step > step, 400);
  const path = join(home, `${name}.mbox`);
  appendFileSync(
    path,
    mboxOf(Array.from({ length: MAILS }, (_, at) => eml({ subject: `Note ${at}`, text: `Entry ${at}.` }))),
  );
  const id = await queueImport(db, await planImport(path, { mailbox: name }));
  await until("the import to begin", async () => (await viewImport(db, id)).imported);
  const during = {
    import: (await viewImport(db, id)).state === "running",
    run: (await loadRun(db)).state === "running",
  };

  const start = Date.now();
  await kill();
  const { length } = voted;
  await until("a vote", () => voted.length > length + CLIENTS);
  return {
    id,
    name,
    duringImport: during.import,
    duringRun: during.run,
    answersAgainSeconds: Math.round((Date.now() - start) / 1000),
  };
}

try {
  for (const depot of DEPOTS) await setConsent(db, depot, true);
  await importGolden(db, depotQuestions());
  const set = { sft: "never", steps: STEPS, groupSize: 8, validateEvery: STEPS };
  await queueRun(db, { preset: "smoke", seed: 1, set }, "a benchmark");
  const rounds = [];
  for (const [name, kill] of Object.entries(VICTIMS)) rounds.push(await round(name, kill));
  isOver = true;
  await Promise.all(clients);

  await until("the run", async () => (await loadRun(db)).state !== "running", 900);
  const engine = await engineOf(deployment);
  for (const each of rounds) {
    await until(
      "the import",
      async () => (await viewImport(db, each.id)).state === "done" && !(await countUnindexed(db)),
    );
    const { imported, duplicates } = await viewImport(db, each.id);
    const { mails } = await engine.count({ mailboxIds: [await mailboxIdOf(db, each.name)] }, []);
    Object.assign(each, { imported, duplicates, searchable: mails });
  }
  const events = db.selectFrom("reward_events").selectAll().where("kind", "=", "vote");
  await until("the reward stream", async () => !(await events.where("handled", "=", 0).executeTakeFirst()));
  const counts = new Map();
  for (const { episode_id } of await events.execute()) counts.set(episode_id, (counts.get(episode_id) ?? 0) + 1);
  const stored = new Set((await db.selectFrom("votes").select("episode_id").execute()).map((vote) => vote.episode_id));
  const run = await loadRun(db);
  console.table(rounds);
  console.log({
    acknowledgedVotes: voted.length,
    lostVotes: voted.filter((id) => !stored.has(id) || !counts.has(id)).length,
    doubledVotes: [...counts.values()].filter((count) => count > 1).length,
    steps: `${(await stepsOf(db, run.id)).length - 1} of ${STEPS}`,
    run: `${run.state}: ${run.progress.outcome}`,
  });
} finally {
  await deployment.stop();
}
process.exit();
