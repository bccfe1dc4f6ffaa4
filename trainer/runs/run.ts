// A run from start to end: prepare, train, pass the gate, go live.
import { raiseAlert } from "../../core/alerts.ts";
import { type Database, isMissingRow } from "../../core/database.ts";
import { DatabaseDown, rootCause } from "../../core/errors.ts";
import { LeaseLost, whileHeld } from "../../core/leases.ts";
import type { Logger } from "../../core/log.ts";
import type { JobKind } from "../../core/queues.ts";
import { RunContext, type RunParts } from "./context.ts";
import { prepare } from "./preparation.ts";
import { promoteBest } from "./promotion.ts";
import { acquireRun, type Run, type RunProgress, releaseRun, updateRun } from "./store.ts";
import { train } from "./training.ts";

export const RUNS: JobKind<null, void> = { queue: "runs", cure: "The trainer takes it up again by itself." };

async function carryOut(context: RunContext): Promise<Partial<RunProgress>> {
  const { questions, provenance } = await prepare(context);
  const steps = await train(context, questions, provenance);
  return promoteBest(context, { steps, questions, provenance });
}

/** Mail that is deleted during a run can no longer be referred to. The run then reads its questions again. */
async function outlastingDeletions(run: Run, work: () => Promise<Partial<RunProgress>>): Promise<Partial<RunProgress>> {
  for (let failedAt = ""; ; failedAt = JSON.stringify(run.progress)) {
    try {
      return await work();
    } catch (error) {
      if (!isMissingRow(error) || failedAt === JSON.stringify(run.progress)) throw error;
    }
  }
}

export interface Trainer {
  db: Database;
  openParts(): Promise<RunParts>;
  log: Logger;
  /** Fires when the trainer shuts down, which leaves the run for the next one. */
  signal: AbortSignal;
}

/** Works on the active run, unless another trainer does. */
export async function takeUpRun({ db, openParts, log, signal: shutdown }: Trainer): Promise<void> {
  const held = await acquireRun(db);
  if (!held) return;
  const { run, holder } = held;
  async function work(signal: AbortSignal): Promise<Partial<RunProgress>> {
    const parts = await openParts();
    return outlastingDeletions(run, () => carryOut(new RunContext(parts, { run, holder, signal, log })));
  }
  try {
    const ending = await whileHeld(() => updateRun(db, holder), shutdown, work);
    await releaseRun(db, holder, { state: "done", progress: { ...run.progress, ...ending } });
  } catch (error) {
    if (shutdown.aborted || error instanceof LeaseLost || error instanceof DatabaseDown) return releaseRun(db, holder);
    log.error({ run: run.id, err: error }, "run failed");
    await releaseRun(db, holder, { state: "failed", progress: { ...run.progress, outcome: rootCause(error) } });
    await raiseAlert(db, `Run ${run.id} failed. ${rootCause(error)}`);
  }
}
