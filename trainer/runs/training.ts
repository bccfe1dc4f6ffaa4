// The training loop. Each step is on disk and in the database before the next begins, so a kill loses at most one.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { raiseAlert } from "../../core/alerts.ts";
import { BASE } from "../../models/registry.ts";
import { type Setup, startWorkerProcess } from "../gradient-worker.ts";
import type { Questions } from "../training-set.ts";
import { alertsFor, hasRegressed, mismatchTolerance } from "./alerts.ts";
import { checkpointName, removeCheckpoints, saveBatch } from "./checkpoints.ts";
import type { RunContext } from "./context.ts";
import { runEpisodesOf, saveRunEpisode } from "./episodes.ts";
import { endsAt, examplesFor, isValidated, phaseAt } from "./schedule.ts";
import { bestStep } from "./selection.ts";
import { type StepRecord, saveStep, stepsOf } from "./steps.ts";
import type { RunProvenance } from "./store.ts";
import { noteTrainedOn } from "./trained-on.ts";
import { validateCheckpoint, validateStart } from "./validation.ts";

/** The worker adds each forward pass's number to a step's seed, so the seeds of steps must lie far apart. */
const SEEDS_PER_STEP = 10_000;

/** The worker starts from the run's newest checkpoint, if it has one. */
async function workerSetup(context: RunContext, provenance: RunProvenance): Promise<Setup> {
  const { id, plan, progress } = context.run;
  const { rank, alpha, dropout, modules, layerShare, maxTokens, needsGpu } = plan.config;
  const from = progress.step ? checkpointName(id, progress.step) : provenance.from;
  return {
    model: await context.parts.weightsOf(provenance.baseModel),
    lora: { rank, alpha, dropout, modules, layerShare },
    seed: plan.seed,
    maxTokens,
    needsGpu,
    adapter: from === BASE ? undefined : await context.parts.models.folderOf(from),
    keepOptimizer: progress.step > 0,
  };
}

/** Trains from wherever the run stands, and returns the record of every step. */
export async function train(context: RunContext, questions: Questions, provenance: RunProvenance) {
  const { db, parts, run, signal, adapters } = context;
  const { config, seed } = run.plan;
  const folderAt = (step: number): string => join(adapters, checkpointName(run.id, step));

  // The worker starts first, so that a model that does not fit in memory is refused before any time is spent.
  await context.record({ doing: "starting the gradient worker, which is installed the first time" });
  const setup = await workerSetup(context, provenance);
  const worker = await startWorkerProcess(await parts.launcher(), setup, signal);
  try {
    if (!run.progress.step) await worker.save(folderAt(0));
    const schedule = run.progress.schedule ?? (await validateStart(context, questions, provenance));
    const tolerance = mismatchTolerance(await context.withRetry(() => parts.models.host.bytesPerWeight()));
    const [done, history] = [await stepsOf(db, run.id), await runEpisodesOf(db, run.id, "rollout")];

    while (!run.progress.alerts.length) {
      await context.record({ endsAt: endsAt(done, schedule, config, questions) });
      // 1. Validate the newest checkpoint if that is due, and stop if the run has gone wrong or is finished.
      const last = done.at(-1) as StepRecord;
      if (!last.validation && isValidated(last.step, schedule, config))
        await validateCheckpoint(context, { record: last, questions, provenance, schedule });
      const alerts = alertsFor({ steps: done, mismatchTolerance: tolerance });
      if (alerts.length)
        await context.record({ alerts }, (db) => raiseAlert(db, `Run ${run.id} was stopped: ${alerts.join("; ")}.`));
      const step = last.step + 1;
      const phase = phaseAt(schedule, step);
      if (alerts.length || !phase || hasRegressed(done, config.patience)) break;

      // 2. Have the phase's method prepare a batch. One that does not sample needs only the server's tokeniser.
      const { method, start, end } = phase;
      const [startedAt, stepSeed] = [performance.now(), seed + SEEDS_PER_STEP * step];
      const served = checkpointName(run.id, method.onPolicy ? last.step : start);
      await context.record({ doing: method.doing });
      const prepared = await context.withRetry(async () =>
        method.prepareStep({
          config,
          examples: examplesFor(method, schedule, config, questions.train),
          step: step - start,
          steps: end - start,
          runSeed: seed,
          stepSeed,
          sampling: await context.samplingFrom(served, stepSeed),
          endToken: worker.endToken,
          history,
        }),
      );
      if (method.onPolicy || step === end) await parts.models.unload(served).catch(() => undefined);

      // 3. Take the gradient step, and save the checkpoint. A phase begins without momentum, and its KL term
      // measures the distance from the checkpoint that it began with, or from step 0 if release 0.1 deleted that.
      const freshOptimizer = !done.some((record) => record.step > start && record.worker);
      const reference = [start, 0].map(folderAt).find(existsSync);
      const batch = { ...prepared.batch, seed: stepSeed, freshOptimizer, reference };
      const metrics = batch.groups.flat().length ? await worker.step(batch) : undefined;
      await worker.save(folderAt(step));
      saveBatch(folderAt(step), setup, batch);

      // 4. Record the step, its rollouts and the mail that it trained on, in one transaction.
      const { rollouts = [], summary } = prepared.sampled ?? {};
      const record: StepRecord = {
        step,
        method: method.name,
        seconds: (performance.now() - startedAt) / 1000,
        learningRate: batch.learningRate,
        worker: metrics,
        rollouts: summary,
      };
      const episodes = rollouts.map(({ episode, exampleId, metrics }) => ({
        episodeId: episode.id,
        exampleId,
        metrics,
        step,
      }));
      const messageIds = prepared.trainedOn.flatMap(({ shown }) => shown.map(({ id }) => id));
      done.push(record);
      history.push(...episodes);
      await context.record({ step }, async (db) => {
        await saveStep(db, run.id, record);
        for (const episode of episodes) await saveRunEpisode(db, run.id, "rollout", episode);
        await noteTrainedOn(db, run.id, { mailboxIds: [], messageIds });
      });
      context.log.info({ run: run.id, step, method: method.name, reward: summary?.reward, ...metrics }, "step taken");
      removeCheckpoints(adapters, run.id, [start, step, bestStep(done)?.step ?? 0]);
    }
    return done;
  } finally {
    worker.stop();
  }
}
