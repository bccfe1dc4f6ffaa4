// What release 0.1 stored.
import { expect, test } from "vitest";
import { saveEpisode } from "../../agent/episodes.ts";
import { openDatabase } from "../../core/database.ts";
import { up } from "../../core/migrations/011-learning.ts";
import { up as rename } from "../../core/migrations/023-training-names.ts";
import { TrainingConfig } from "../../trainer/config.ts";
import { runEpisodesOf } from "../../trainer/runs/episodes.ts";
import { phasesOf } from "../../trainer/runs/schedule.ts";
import { stepsOf } from "../../trainer/runs/steps.ts";
import { loadRun, viewOf } from "../../trainer/runs/store.ts";
import { episodeWith } from "../support/episodes.ts";
import { folderWith } from "../support/files.ts";

const RECIPE = {
  ...{ needsGpu: false, rank: 16, alpha: 32, dropout: 0, modules: ["q_proj"], layerShare: 0.5, maxTokens: 2048 },
  ...{ minQuestions: 50, warmUp: "always", warmUpBelow: 0.6, warmUpEpochs: 2, warmUpMaxSteps: 117, warmUpBatch: 3 },
  ...{ warmUpLearningRate: 2e-3, warmUpReads: false, steps: 64, epochs: 1, groups: 2, groupSize: 8, updates: 1 },
  ...{ learningRate: 1.5e-4, rampShare: 0.07, klWeight: 0, penaltyScale: 0.25, minSpread: 0.2, validateEvery: 40 },
  ...{
    validationQuestions: 100,
    patience: 2,
    gateQuestions: 150,
    gateChance: 0.04,
    gateSlack: 0.05,
    gateSlowdown: 1.5,
  },
};
const PLAN = { preset: "cpu", recipe: RECIPE, seed: 1, by: "the terminal" };
const GATE = { liveModel: "base", questions: 66, newlyRight: 20, newlyWrong: 4, chance: 0.001, rows: [] };
const BASIS = { baseModel: "m", promptVersion: "p", live: "base", from: "base", data: { train: 468 } };
const STEP = {
  step: 1,
  phase: "warm-up",
  seconds: 9,
  worker: { loss: 1, gap: 0.02 },
  validation: { accuracy: 0.75, wrong: 0.25 },
};

async function databaseWithRun() {
  const db = await openDatabase(folderWith());
  const standing = { step: 120, alerts: [], gate: GATE, basis: BASIS, schedule: { warmUpSteps: 117, steps: 181 } };
  const row = { plan: JSON.stringify(PLAN), standing: JSON.stringify(standing), created_at: 1, due_at: 1 };
  await db
    .insertInto("runs")
    .values({ ...row, state: "running", active: 1 })
    .execute();
  await db
    .insertInto("run_steps")
    .values({ run_id: 1, step: 1, record: JSON.stringify(STEP) })
    .execute();
  return db;
}

test("a stored run is given today's names", async () => {
  const db = await databaseWithRun();
  await rename(db);
  const [run, steps] = [await loadRun(db), await stepsOf(db, 1)];
  expect(TrainingConfig.parse(run.plan.config)).toMatchObject({
    sft: "always",
    sftBatch: 3,
    warmupRatio: 0.07,
    groups: 2,
  });
  expect(phasesOf(run.progress.schedule)).toMatchObject([
    { method: { name: "sft" }, start: 0, end: 117 },
    { method: { name: "grpo" }, start: 117, end: 181 },
  ]);
  expect(steps).toEqual([
    {
      step: 1,
      method: "sft",
      seconds: 9,
      worker: { loss: 1, logprobMismatch: 0.02 },
      validation: { accuracy: 0.75, wrong: 0.25, rightMinusWrong: 0.5 },
    },
  ]);
  expect(viewOf(run)).toMatchObject({ step: 120, steps: 181, gate: { newlyRight: 20, pValue: 0.001 } });
  expect(run.progress.provenance).toEqual(BASIS);
});

test("a reward that only a run's episode held moves to the rewards table, and one that is there stays", async () => {
  const db = await databaseWithRun();
  const rewards = { a: { correctness: -1, support: -3 }, b: { correctness: 1 }, c: {} };
  for (const [id, terms] of Object.entries(rewards)) {
    await saveEpisode(db, episodeWith({ id }), null);
    const row = { run_id: 1, purpose: "rollout", step: 118, exercise_id: "q", mark: JSON.stringify({ terms }) };
    await db
      .insertInto("run_episodes")
      .values({ ...row, episode_id: id })
      .execute();
  }
  await db.insertInto("rewards").values({ episode_id: "b", term: "correctness", value: -1, weight: 1 }).execute();
  await up(db);
  expect((await runEpisodesOf(db, 1, "rollout")).map(({ metrics }) => metrics)).toEqual([
    { reward: -4, terms: rewards.a },
    { reward: -1, terms: { correctness: -1 } },
    { reward: null, terms: {} },
  ]);
});
