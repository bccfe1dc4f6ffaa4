// Whole runs with the real worker on a tiny model. The replies are scripted, so that each outcome can be brought about.

import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { eraseMessages } from "../../accounts/erasure/messages.ts";
import { addUser } from "../../accounts/users.ts";
import { saveEpisode } from "../../agent/episodes.ts";
import { promptFor } from "../../agent/prompt.ts";
import { jobsOf } from "../../cli/context.ts";
import { transact } from "../../core/database.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { setConsent } from "../../trainer/consent.ts";
import { castVote } from "../../trainer/feedback/votes.ts";
import { removeUnwanted } from "../../trainer/runs/checkpoints.ts";
import { runEpisodesOf } from "../../trainer/runs/episodes.ts";
import { notableEpisodes } from "../../trainer/runs/report.ts";
import { takeUpRun } from "../../trainer/runs/run.ts";
import { stepsOf } from "../../trainer/runs/steps.ts";
import { acquireRun, cancelRun, listRuns, loadRun, queueRun, reopenRun, viewOf } from "../../trainer/runs/store.ts";
import { dueTrigger } from "../../trainer/runs/triggers.ts";
import { startTrainer } from "../../trainer/service.ts";
import { fitFor } from "../support/adapters.ts";
import { quietLog } from "../support/api.ts";
import { improvingPolicy } from "../support/depots.ts";
import { episodeWith } from "../support/episodes.ts";
import { folderWith } from "../support/files.ts";
import { trainingWith } from "../support/training.ts";

vi.setConfig({ testTimeout: 300_000 });

let world;
afterEach(() => world.vllm.stop());

const queue = (set = {}) =>
  queueRun(world.db, { preset: "smoke", seed: 1, set: { sftMaxSteps: 2, steps: 3, ...set } }, "a test");
const adapterFolders = () => readdirSync(join(world.settings.POSTBAG_HOME, "adapters"));
const alerts = async () => (await world.db.selectFrom("alerts").select("text").execute()).map(({ text }) => text);

async function work(signal = new AbortController().signal, parts = {}) {
  await takeUpRun({ db: world.db, openParts: async () => ({ ...world.parts, ...parts }), log: quietLog, signal });
  return viewOf(await loadRun(world.db));
}

/** Does something once, while the step after this one is being sampled. */
function afterStep(step, act) {
  let acted;
  world.vllm.policy = async (request) => {
    if (request.model.endsWith(`-step-${step}`) && request.seed !== undefined) acted ??= act();
    await acted;
    return improvingPolicy(request);
  };
}

test("a run that is interrupted, cancelled and resumed takes each step once, and goes live on every replica", async () => {
  world = await trainingWith();
  const { db, vllm, models } = world;
  await queue();
  await expect(queue()).rejects.toThrow("Run 1 is under way");

  const shutdown = new AbortController();
  afterStep(3, async () => {
    expect(await acquireRun(db)).toBeUndefined();
    shutdown.abort();
  });
  expect(await work(shutdown.signal)).toMatchObject({
    state: "running",
    step: 3,
    steps: 5,
    // The estimate is kept, but not shown while no trainer works on the run.
    secondsLeft: null,
  });
  expect((await loadRun(db)).progress.endsAt).toEqual(expect.any(Number));
  afterStep(4, () => cancelRun(db));
  expect(await work()).toMatchObject({ state: "cancelled", step: 4, adapter: null });

  vllm.policy = improvingPolicy;
  await reopenRun(db);
  expect(await work()).toMatchObject({
    state: "done",
    adapter: "run-1",
    promoted: true,
    gate: { questions: 8, newlyRight: 6, newlyWrong: 0 },
  });
  const steps = await stepsOf(db, 1);
  expect(steps.map(({ method }) => method)).toEqual(["baseline", "sft", "sft", "grpo", "grpo", "grpo"]);
  expect(steps.map(({ validation }) => !!validation)).toEqual([true, false, true, false, false, true]);
  expect(steps[5]).toMatchObject({
    rollouts: { turns: 1, terms: { support: 0 } },
    worker: { entropy: expect.any(Number) },
  });
  const groups = steps.reduce((sum, { rollouts }) => sum + (rollouts?.groups ?? 0), 0);
  expect(await runEpisodesOf(db, 1, "rollout")).toHaveLength(4 * groups);
  expect((await loadRun(db)).progress.provenance).toMatchObject({
    from: "base",
    data: { train: 24, validation: 4, test: 8 },
  });
  expect((await notableEpisodes(db, 1)).worst[0].calls).toEqual(["I don't know"]);
  expect(vllm.violations).toEqual([]);

  const served = await models.servedName("run-1");
  expect(vllm.replicas.map(({ adapters }) => adapters.has(served))).toEqual([true, true]);
  await removeUnwanted(db, join(world.settings.POSTBAG_HOME, "adapters"));
  expect(adapterFolders()).toEqual(["run-1", "run-1-sft"]);

  expect(viewOf(await loadRun(db))).toMatchObject({
    phases: [
      { name: "SFT", step: 2, rightMinusWrong: 1 },
      { name: "GRPO", step: 5, gain: 0 },
    ],
    outcome: expect.stringMatching(/from step 2, .* is live\. On 4 validation .* with SFT and by \+0\.00 with GRPO/),
  });

  // The next run goes on from this adapter, so it has trained on the same mailboxes.
  const mailboxes = await listMailboxes(db);
  await queue({ steps: 1 });
  expect(await work()).toMatchObject({ steps: 1, promoted: false, outcome: expect.stringContaining("no real gain") });
  await setConsent(db, mailboxes.find(({ split }) => split === "validation").name, false);
  expect((await models.registry()).live).toBe("run-1");
  await setConsent(db, mailboxes.find(({ split }) => split === "train").name, false);
  await removeUnwanted(db, join(world.settings.POSTBAG_HOME, "adapters"));
  expect(await models.registry()).toMatchObject({ live: "base", adapters: Array(3).fill({ state: "retired" }) });
  expect(adapterFolders()).toEqual([]);
});

test("a vote can start a run in the trainer, and a setting holds its adapter for approval", async () => {
  world = await trainingWith({ TRAIN_AFTER_VOTES: "1", TRAIN_PRESET: "smoke", TRAIN_PROMOTION: "approve" });
  const { archive, db, settings, models, parts } = world;
  const jobs = await jobsOf(world);
  const stop = await startTrainer({ archive, jobs, settings, models, openRunParts: async () => parts, log: quietLog });
  const episode = episodeWith({});
  await addUser(db, { email: "ann@corp.example" });
  await saveEpisode(db, episode, 1);
  expect(await listRuns(db)).toEqual([]);
  await castVote(db, { episodeId: episode.id, userId: 1 }, { vote: "down" });

  await vi.waitUntil(async () => (await listRuns(db))[0]?.state === "done", { timeout: 250_000, interval: 200 });
  await stop();
  jobs.redis.disconnect();
  expect(await listRuns(db)).toMatchObject([
    { plan: { by: "votes" }, progress: { adapter: "run-1", promoted: false } },
  ]);
  expect((await models.registry()).live).toBe("base");
  await models.promote("run-1");
  expect((await models.open()).name).toBe("run-1");
});

test("a schedule calls for a run once each time", async () => {
  world = await trainingWith({ TRAIN_SCHEDULE: "0 2 * * *" });
  const due = (since) => dueTrigger(world.db, world.settings, since);
  expect([await due(Date.now()), await due(Date.now() - 25 * 3_600_000)]).toEqual([undefined, "schedule"]);
  await queue();
  expect(await due(0)).toBeUndefined();
});

test("one answer for every question stops the run, tells the admins and blocks promotion", async () => {
  world = await trainingWith();
  world.vllm.policy = () => ({ answer: "2 hours", sources: [1] });
  await queue();
  expect(await work()).toMatchObject({ state: "done", step: 2, promoted: false, gate: null });
  expect(await alerts()).toEqual(["Run 1 was stopped: it gives one and the same answer to 4 of 4 questions."]);
  await expect(world.models.promote("run-1")).rejects.toThrow("one and the same answer");
});

test("an alert in GRPO leaves the SFT checkpoint to meet the gate", async () => {
  world = await trainingWith();
  world.vllm.policy = (request) =>
    request.model.endsWith("-step-3") ? { answer: "2 hours", sources: [1] } : improvingPolicy(request);
  await queue({ steps: 1 });
  expect(await work()).toMatchObject({
    alerts: [expect.stringContaining("one and the same answer")],
    promoted: true,
    outcome: expect.stringContaining("from step 2"),
  });
});

test("a run from the base model gets SFT although a good adapter is live", async () => {
  world = await trainingWith();
  await queue({ steps: 0 });
  expect(await work()).toMatchObject({ promoted: true });
  await queueRun(world.db, { preset: "smoke", from: "base", steps: 0, set: { sftMaxSteps: 1 } }, "a test");
  expect(await work()).toMatchObject({ steps: 1, promoted: false });
  const [baseline, first] = await stepsOf(world.db, 2);
  expect([baseline.validation.accuracy, baseline.startingModel.accuracy < 0.7, first.method]).toEqual([1, true, "sft"]);
});

test("a run without GRPO does SFT on the live adapter with other questions, and its result also has SFT's name", async () => {
  world = await trainingWith();
  await queue({ steps: 0 });
  await work();
  await queue({ steps: 0 });
  expect(await work()).toMatchObject({ state: "done", steps: 2, adapter: "run-2" });
  expect((await loadRun(world.db)).progress.provenance.from).toBe("run-1");
  expect(adapterFolders()).toEqual(expect.arrayContaining(["run-2", "run-2-sft"]));
  // The second run inherits the first one's mails, so it has more only if it saw other questions.
  const mails = await world.db.selectFrom("run_messages").select("run_id").execute();
  const [first, second] = [1, 2].map((run) => mails.filter(({ run_id }) => run_id === run).length);
  expect(second).toBeGreaterThan(first);
});

test("a run that began before an upgrade goes on with its own prompt", async () => {
  world = await trainingWith();
  const { db, models } = world;
  const prompt = { ...promptFor({}, {}), version: "earlier", system: "Be brief." };
  const { baseModel, promptVersion } = await fitFor(db, await models.baseModel(), prompt);
  const provenance = { baseModel, promptVersion, live: "base", from: "base", data: {} };
  const { progress } = await queue({ steps: 1 });
  await db
    .updateTable("runs")
    .set({ standing: JSON.stringify({ ...progress, provenance }) })
    .execute();
  expect(await work()).toMatchObject({ state: "done", promoted: true });
  const trained = await db.selectFrom("episodes").select("record").where("model", "like", "run-1-%").execute();
  expect(new Set(trained.map(({ record }) => JSON.parse(record).promptVersion))).toEqual(new Set([promptVersion]));
  expect((await models.open()).prompt).toEqual(prompt);
});

test("opting out stops a run that trains on the mailbox", async () => {
  world = await trainingWith();
  const { name } = (await listMailboxes(world.db)).find(({ split }) => split === "train");
  afterStep(2, () => setConsent(world.db, name, false));
  await queue();
  expect(await work()).toMatchObject({ state: "failed", step: 2, outcome: expect.stringContaining("opted out") });
  await expect(reopenRun(world.db)).rejects.toThrow("opted out");
});

test("mail that is deleted during a run is no longer trained on, and flags the adapter", async () => {
  world = await trainingWith();
  const { db } = world;
  const trainedOn = () =>
    db.selectFrom("run_messages").innerJoin("messages", "id", "message_id").select(["id", "mailbox_id"]).execute();
  afterStep(10, async () => {
    const [, ...deleted] = await trainedOn();
    await transact(db, (db) => eraseMessages(db, deleted));
  });
  await queue({ sftMaxSteps: 10, steps: 2 });
  expect(await work()).toMatchObject({ state: "done", step: 12 });
  expect((await world.models.registry()).adapters.at(-1)).toMatchObject({ name: "run-1", needsRetraining: true });
});

test.each([
  ["dies", "echo 'out of cheese' >&2; exit 3", /ended with code 3: out of cheese/],
  ["is killed", "kill -9 $$", /ended by SIGKILL.*memory/],
  ["stalls", "exec sleep 60", /said nothing for 1 s/],
  ["is missing", null, /could not be started/],
])("a worker that %s fails the run with the reason", async (_, script, reason) => {
  world = await trainingWith();
  const python = join(folderWith(), "python");
  if (script) writeFileSync(python, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  await queue();
  const launcher = async () => ({ python, threads: 1, processes: 1, stallSeconds: 1 });
  expect(await work(undefined, { launcher })).toMatchObject({
    state: "failed",
    outcome: expect.stringMatching(reason),
  });
  expect(await alerts()).toEqual([expect.stringMatching(reason)]);
});

test("a run without questions says so", async () => {
  world = await trainingWith();
  await world.db.deleteFrom("golden_questions").where("split", "=", "test").execute();
  await queue();
  expect((await work()).outcome).toMatch(/too few questions.*test split/);
  await expect(queue({ rank: 0, colour: "red" })).rejects.toThrow(/rank.*colour/);
});
