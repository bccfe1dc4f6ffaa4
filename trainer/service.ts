import { setTimeout as sleep } from "node:timers/promises";
import { limitsOf } from "../agent/limits.ts";
import { raiseAlert } from "../core/alerts.ts";
import { rootCause } from "../core/errors.ts";
import type { Logger } from "../core/log.ts";
import { type Jobs, openQueue, startWorker } from "../core/queues.ts";
import { repeat } from "../core/repeat.ts";
import type { Settings } from "../core/settings.ts";
import type { Archive } from "../indexer/retrieval/search/search.ts";
import { adaptersFolder, type Models } from "../models/serving.ts";
import { runCheckup } from "./evaluation/checkups/checkup.ts";
import { runRequestedCheckup } from "./evaluation/checkups/requested.ts";
import { acquireCheckup } from "./evaluation/checkups/store.ts";
import { budgetFor, GENERATION, generateGolden } from "./evaluation/golden/generate.ts";
import type { Teacher } from "./evaluation/golden/teacher.ts";
import { rewardConsumer } from "./feedback/consumer.ts";
import { publishEvents } from "./feedback/events.ts";
import { CORRECTIONS, checkCorrections, nextUnchecked } from "./feedback/tasks.ts";
import { takeUpRequest } from "./requests.ts";
import { delegateThrough } from "./rollout/samplers.ts";
import { removeUnwanted } from "./runs/checkpoints.ts";
import type { RunParts } from "./runs/context.ts";
import { RUNS, takeUpRun } from "./runs/run.ts";
import { activeRun, queueRun } from "./runs/store.ts";
import { dueTrigger } from "./runs/triggers.ts";
import { unloadIdle } from "./runs/upkeep.ts";

const STREAM_IDLE_MS = 250;
const CORRECTIONS_RETRY_MS = 10_000;
const RUNS_IDLE_MS = 500;
const REQUESTS_IDLE_MS = 1000;
const UPKEEP_IDLE_MS = 60_000;

export interface TrainerParts {
  archive: Archive;
  jobs: Jobs;
  settings: Settings;
  /** Undefined while there is no model server. */
  models?: Models | undefined;
  connectTeacher(): Promise<Teacher>;
  openRunParts(): Promise<RunParts>;
  log: Logger;
}

/** Runs the reward stream and the trainer's jobs, and returns the function that stops them. Several may run at once. */
export async function startTrainer(parts: TrainerParts): Promise<() => Promise<unknown>> {
  const { archive, jobs, settings, models, connectTeacher, openRunParts, log } = parts;
  const { db } = archive;
  const [shutdown, startedAt] = [new AbortController(), Date.now()];
  const { signal } = shutdown;
  const delegate = await delegateThrough(jobs);
  let opened: RunParts | undefined;
  const openParts = async (): Promise<RunParts> => (opened ??= { ...(await openRunParts()), delegate });
  async function checkWithLiveModel(): Promise<void> {
    try {
      if (models) await checkCorrections({ archive, model: await models.open(), limits: limitsOf(settings) });
    } catch (error) {
      // The stream asks again as soon as this job has ended, and a model server takes a while to come back.
      await sleep(CORRECTIONS_RETRY_MS, undefined, { signal }).catch(() => undefined);
      throw error;
    }
  }
  const stopWorkers = [
    await startWorker(GENERATION, jobs, log, async (budget, report) =>
      generateGolden(archive, await connectTeacher(), budget, report),
    ),
    await startWorker(CORRECTIONS, jobs, log, checkWithLiveModel),
    await startWorker(RUNS, jobs, log, () => takeUpRun({ db, openParts, log, signal })),
  ];
  const consume = rewardConsumer(db, jobs);
  const [corrections, runs] = [await openQueue(CORRECTIONS, jobs), await openQueue(RUNS, jobs)];

  /** Returns whether there was anything to do. */
  async function pumpStream(): Promise<boolean> {
    const moved = (await publishEvents(db, jobs)) + (await consume());
    // Checking takes the model, which the stream should not wait for.
    if (models && (await nextUnchecked(db))) await corrections.nudge(null);
    return moved > 0;
  }

  /** The database says which run needs a trainer, so one is taken up again after a kill or the loss of Redis. */
  async function tendRuns(): Promise<void> {
    const run = await activeRun(db);
    const trigger = !run && (await dueTrigger(db, settings, startedAt));
    if (trigger) await queueRun(db, { preset: settings.TRAIN_PRESET }, trigger);
    if (run && models && run.lease.due_at <= Date.now())
      await runs.nudge(null, `${run.id}-${run.lease.due_at}-${startedAt}`);
  }

  async function tendCheckups(): Promise<void> {
    const dueAt = await acquireCheckup(db, settings);
    if (dueAt === undefined) return;
    try {
      await runCheckup(await openParts(), dueAt, signal);
    } catch (error) {
      if (!signal.aborted) await raiseAlert(db, `The checkup failed. ${rootCause(error)}`);
    }
  }

  const tendRequestedCheckup = () =>
    takeUpRequest(db, "checkup", signal, async (_, report, signal) =>
      runRequestedCheckup(await openParts(), signal, report),
    );

  const tendRequestedGeneration = () =>
    takeUpRequest(db, "generation", signal, async (questions, report) =>
      generateGolden(archive, await connectTeacher(), budgetFor(questions), (done) => report({ done })),
    );

  async function upkeep(): Promise<void> {
    await removeUnwanted(db, adaptersFolder(settings.POSTBAG_HOME));
    if (models) await unloadIdle(db, models);
  }

  const chores = [
    { name: "reward stream", work: pumpStream, idleMs: STREAM_IDLE_MS },
    { name: "tending runs", work: tendRuns, idleMs: RUNS_IDLE_MS },
    { name: "checkups", work: tendCheckups, idleMs: UPKEEP_IDLE_MS },
    { name: "requested checkups", work: tendRequestedCheckup, idleMs: REQUESTS_IDLE_MS },
    { name: "requested questions", work: tendRequestedGeneration, idleMs: REQUESTS_IDLE_MS },
    { name: "upkeep", work: upkeep, idleMs: UPKEEP_IDLE_MS },
  ];
  const loops = repeat(chores, log, signal);
  return () => {
    shutdown.abort();
    return Promise.all([loops, ...stopWorkers.map((stop) => stop())]);
  };
}
