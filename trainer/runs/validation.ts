// Evaluates the live model and a run's checkpoints on the validation questions.
import { confidenceOf } from "../../agent/confidence.ts";
import { findEpisode } from "../../agent/episodes.ts";
import type { Database } from "../../core/database.ts";
import { registerAdapter } from "../../models/registry.ts";
import { calibrateConfidence, fitConfidence, MIN_CALIBRATION_ANSWERS } from "../evaluation/confidence.ts";
import { type MeasuredEpisode, type Summary, summarise } from "../evaluation/metrics.ts";
import { METHODS } from "../methods/methods.ts";
import type { Questions } from "../training-set.ts";
import { checkpointName, keepAsAdapter } from "./checkpoints.ts";
import type { RunContext } from "./context.ts";
import { type Purpose, type RunEpisode, runEpisodesOf } from "./episodes.ts";
import { phasesOf, type Schedule, scheduleFor } from "./schedule.ts";
import { type StepRecord, saveStep } from "./steps.ts";
import type { RunProvenance } from "./store.ts";

/** The answers that have a probability and a grade. */
async function gradedAnswers(db: Database, measured: RunEpisode[]) {
  const answers = [];
  for (const { episodeId, metrics } of measured) {
    const episode = (await findEpisode(db, episodeId))?.episode;
    if (episode?.logprob !== undefined && metrics.grade)
      answers.push({ episodeId, logprob: episode.logprob, right: metrics.grade === "right" });
  }
  return answers;
}

/**
 * Sums up a model's episodes as they would be served, with its unsure answers withheld. Otherwise a checkpoint would win
 * by giving up on questions whose wrong answers nobody would have got. Each model's confidence is fitted to these episodes.
 */
export async function summariseAsServed({ db, parts }: RunContext, measured: RunEpisode[]): Promise<Summary> {
  const answers = await gradedAnswers(db, measured);
  if (answers.length < MIN_CALIBRATION_ANSWERS) return summarise(measured);
  const calibration = fitConfidence(answers);
  const unsure = answers.filter(
    ({ logprob }) => confidenceOf(calibration, logprob) < (parts.agent.limits.minConfidence ?? 0),
  );
  function asServed({ episodeId, exampleId, metrics }: RunEpisode): MeasuredEpisode {
    if (!unsure.some((answer) => answer.episodeId === episodeId)) return { exampleId, metrics };
    return { exampleId, metrics: { ...metrics, grade: metrics.answerable ? "unknown" : "right" } };
  }
  return summarise(measured.map(asServed));
}

/** Records step 0, the live model before training, and decides the schedule by how the starting model does. */
export async function validateStart(context: RunContext, questions: Questions, provenance: RunProvenance) {
  const { id, plan } = context.run;
  await context.record({ doing: "measuring the live model" });
  async function validate(name: string, purpose: Purpose): Promise<Summary> {
    const model = await context.withRetry(() => context.parts.models.open(name));
    const measured = await context.evaluate(model, questions.validation, purpose, 0);
    return summariseAsServed(context, measured);
  }
  const { live, from } = provenance;
  const validation = await validate(live, "validation");
  const startingModel = from === live ? undefined : await validate(from, "starting-model");
  const start = { name: from, accuracy: (startingModel ?? validation).accuracy ?? 0 };
  const schedule = scheduleFor(plan.config, questions.train, start);
  const record = { step: 0, method: "baseline", seconds: 0, validation, startingModel };
  await context.record({ schedule }, (db) => saveStep(db, id, record));
  return schedule;
}

/** Makes an adapter of a validated checkpoint, with its confidence calibrated on its validation answers. */
export async function keepCheckpoint({ db, run, adapters }: RunContext, step: number, name: string): Promise<void> {
  await keepAsAdapter(adapters, checkpointName(run.id, step), name);
  const answers = await gradedAnswers(db, await runEpisodesOf(db, run.id, "validation", { step }));
  await calibrateConfidence(db, { model: name, promptVersion: run.progress.provenance?.promptVersion ?? "" }, answers);
}

interface Checkpoint {
  record: StepRecord;
  questions: Questions;
  provenance: RunProvenance;
  schedule: Schedule;
}

/** Adds `validation` to a step's record. */
export async function validateCheckpoint(context: RunContext, { record, questions, provenance, schedule }: Checkpoint) {
  const { run } = context;
  await context.record({ doing: "measuring on the validation questions" });
  const model = await context.openCheckpoint(record.step);
  const measured = await context.evaluate(model, questions.validation, "validation", record.step);
  record.validation = await summariseAsServed(context, measured);

  // The result of each method but the last is kept as an adapter, so that its gain can be measured apart.
  const ended = phasesOf(schedule).find(({ method, end }) => end === record.step && method !== METHODS.at(-1))?.method;
  const adapter = ended && {
    name: `run-${run.id}-${ended.name}`,
    run: run.id,
    fit: provenance,
    rejectionReason: `it is only the checkpoint after ${ended.label}`,
  };
  if (adapter) await keepCheckpoint(context, record.step, adapter.name);
  await context.record({}, async (db) => {
    await saveStep(db, run.id, record);
    if (adapter) await registerAdapter(db, adapter);
  });
}
