import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type Database, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Logger } from "../../core/log.ts";
import type { Settings } from "../../core/settings.ts";
import type { ChatModel } from "../../models/client.ts";
import { loadPrompt } from "../../models/prompts.ts";
import { adaptersFolder } from "../../models/serving.ts";
import type { Teacher } from "../evaluation/golden/teacher.ts";
import type { TrainingExample } from "../example.ts";
import type { Launcher } from "../gradient-worker.ts";
import type { Delegate, Sampling } from "../rollout/rollouts.ts";
import { type RolloutParts, RolloutRunner } from "../rollout/runner.ts";
import { checkpointName } from "./checkpoints.ts";
import { type Purpose, type RunEpisode, runEpisodesOf, saveRunEpisode } from "./episodes.ts";
import { type Run, type RunProgress, updateRun } from "./store.ts";

/** A server that restarts is back within these waits. */
const RETRY_WAITS_MS = [1000, 5000, 15_000, 45_000];

/** What a run needs. The slow parts are fetched only when it asks. */
export interface RunParts extends RolloutParts {
  settings: Settings;
  delegate?: Delegate;
  connectTeacher(): Promise<Teacher>;
  launcher(): Promise<Launcher>;
  /** The folder with the base model's weights as transformers saves them. */
  weightsOf(baseModel: string): Promise<string>;
}

/** A trainer's hold on a run. */
export interface Lease {
  run: Run;
  /** The id under which this trainer holds the run. */
  holder: string;
  signal: AbortSignal;
  log: Logger;
}

/** A run while this trainer holds it: its parts, and the ways to record progress and to call models. */
export class RunContext {
  readonly db: Database;
  readonly parts: RunParts;
  readonly run: Run;
  readonly signal: AbortSignal;
  readonly log: Logger;
  readonly runner: RolloutRunner;
  /** The folder that holds every adapter and checkpoint. */
  readonly adapters: string;
  private readonly holder: string;

  constructor(parts: RunParts, { run, holder, signal, log }: Lease) {
    this.db = parts.judge.db;
    this.parts = parts;
    this.run = run;
    this.holder = holder;
    this.signal = signal;
    this.log = log;
    this.runner = new RolloutRunner(parts, signal, run.progress.provenance?.promptVersion);
    this.adapters = adaptersFolder(parts.settings.POSTBAG_HOME);
  }

  /** Stores the progress together with whatever `also` writes, and only while the run is still this trainer's. */
  async record(changes: Partial<RunProgress>, also?: (db: Database) => Promise<void>): Promise<void> {
    const progress = { ...this.run.progress, ...changes };
    await transact(this.db, async (db) => {
      await updateRun(db, this.holder, progress);
      await also?.(db);
    });
    this.run.progress = progress;
    this.runner.promptVersion = progress.provenance?.promptVersion;
  }

  /** Runs `work`, and tries it again while a server is down. */
  async withRetry<Result>(work: () => Promise<Result>): Promise<Result> {
    for (const wait of RETRY_WAITS_MS) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof PostbagError && error.code === "unavailable")) throw error;
        this.log.warn({ run: this.run.id, cause: error.message }, "trying again");
        await sleep(wait, undefined, { signal: this.signal });
      }
    }
    return work();
  }

  /** The checkpoint after a step, served with the run's prompt. */
  async openCheckpoint(step: number): Promise<ChatModel> {
    const model = await this.withRetry(() =>
      this.parts.models.adapter(checkpointName(this.run.id, step), { forSampling: true }),
    );
    return { ...model, prompt: await loadPrompt(this.db, this.runner.promptVersion) };
  }

  /** Loads a checkpoint into the model server, and returns what sampling from it needs. */
  async samplingFrom(name: string, seed: number): Promise<Sampling> {
    const { models, presence, delegate } = this.parts;
    await models.adapter(name, { forSampling: true });
    return {
      runner: this.runner,
      checkpoint: { host: models.host, name, servedName: await models.servedName(name) },
      seed: `${seed}`,
      delegate: (await presence?.count("sampler")) ? delegate : undefined,
    };
  }

  /** Has a model answer with the serving settings. Questions answered before an interruption are not asked again. */
  async evaluate(model: ChatModel, examples: TrainingExample[], purpose: Purpose, step: number): Promise<RunEpisode[]> {
    const { db, run, runner } = this;
    const answered = new Set((await runEpisodesOf(db, run.id, purpose, { step })).map(({ exampleId }) => exampleId));
    const limit = pLimit(this.parts.models.host.parallel);
    // Confidence is fitted to the validation answers, so those must all be delivered and graded first.
    const limits = purpose.startsWith("gate") ? {} : { minConfidence: 0 };
    const waiting = examples.filter(({ id }) => !answered.has(id));
    await limit
      .map(waiting, async (example) => {
        const episode = await this.withRetry(() => runner.run(model, example, limits));
        if (episode.timedOut)
          throw new PostbagError("timeout", `${model.name} ran out of time. Raise POSTBAG_DEADLINE_SECONDS.`);
        const metrics = await runner.score(episode, example);
        const scored = { step, episodeId: episode.id, exampleId: example.id, metrics };
        await this.record({}, (db) => saveRunEpisode(db, run.id, purpose, scored));
      })
      .finally(limit.clearQueue);
    return runEpisodesOf(db, run.id, purpose, { step });
  }
}
