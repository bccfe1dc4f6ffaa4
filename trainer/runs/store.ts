// Runs in the database. One trainer at a time has the lease of the active run.
import { randomInt } from "node:crypto";
import type { Selectable } from "kysely";
import { type Database, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { acquire, isStalled, released, renew } from "../../core/leases.ts";
import { findRow, updateRows } from "../../core/statements.ts";
import type { Tables } from "../../core/tables.ts";
import { isUnderWay, type PresetName, type RunRequest, type RunView } from "../../core/training-schemas.ts";
import { configOf, PRESETS, type TrainingConfig } from "../config.ts";
import type { Schedule } from "./schedule.ts";

const WAITING = "waiting for the trainer";

export interface Plan {
  preset: PresetName;
  config: TrainingConfig;
  seed: number;
  from: string | undefined;
  /** Who or what asked for the run. */
  by: string;
}

/** What is settled when a run first starts, and holds when it resumes. */
export interface RunProvenance {
  baseModel: string;
  promptVersion: string;
  live: string;
  /** The adapter that the run goes on from, or "base". */
  from: string;
  /** The number of questions in each split, and a digest of those to train on. */
  data: { train: number; validation: number; test: number; digest: string };
}

export interface RunProgress extends Pick<RunView, "doing" | "step" | "alerts" | "gate" | "phases" | "outcome"> {
  /** The moment at which it is expected to end. */
  endsAt?: number | undefined;
  provenance?: RunProvenance;
  schedule?: Schedule;
  adapter: string | null;
  promoted: boolean;
}

export interface Run {
  id: number;
  state: RunView["state"];
  createdAt: number;
  lease: Pick<Tables["runs"], "holder" | "due_at">;
  withdrawn: string | null;
  plan: Plan;
  progress: RunProgress;
}

/** A value that a stored plan lacks, because it is older than that value, comes from the preset. */
function planFrom(json: string): Plan {
  const plan: Plan = JSON.parse(json);
  return { ...plan, config: { ...PRESETS[plan.preset], ...plan.config } };
}

const runFromRow = (row: Selectable<Tables["runs"]>): Run => ({
  id: row.id,
  state: row.state,
  withdrawn: row.withdrawn,
  createdAt: row.created_at,
  lease: { holder: row.holder, due_at: row.due_at },
  plan: planFrom(row.plan),
  progress: JSON.parse(row.standing),
});

export function viewOf(run: Run): RunView {
  const { id, state, createdAt, lease, plan, progress } = run;
  const { provenance: _, schedule, endsAt, ...shown } = progress;
  const stalled = isUnderWay(run) && isStalled(lease);
  const isWorkedOn = lease.holder !== null && !stalled;
  return {
    run: id,
    state,
    preset: plan.preset,
    startedAt: new Date(createdAt).toISOString(),
    steps: schedule?.steps ?? null,
    ...shown,
    doing: isWorkedOn ? shown.doing : isUnderWay(run) ? WAITING : state,
    secondsLeft: isWorkedOn && endsAt ? Math.max(0, Math.ceil((endsAt - Date.now()) / 1000)) : null,
    stalled,
  };
}

/** Loads a run by its id, or else the newest. */
export async function loadRun(db: Database, id?: number | string): Promise<Run> {
  const runs = db.selectFrom("runs").selectAll().orderBy("id", "desc").limit(1);
  const row = await (id === undefined ? runs : runs.where("id", "=", Number(id) || 0)).executeTakeFirst();
  if (row) return runFromRow(row);
  throw new PostbagError("not_found", `There is no ${id === undefined ? "run yet" : "such run"}.`);
}

export const listRuns = async (db: Database, limit = 100): Promise<Run[]> =>
  (await db.selectFrom("runs").selectAll().orderBy("id", "desc").limit(limit).execute()).map(runFromRow);

export async function activeRun(db: Database): Promise<Run | undefined> {
  const row = await findRow(db, "runs", { active: 1 });
  return row && runFromRow(row);
}

async function requireIdle(db: Database): Promise<void> {
  const active = await activeRun(db);
  if (active) throw new PostbagError("conflict", `Run ${active.id} is under way. Wait for it, or cancel it first.`);
}

export async function queueRun(db: Database, request: RunRequest & { preset: PresetName }, by: string): Promise<Run> {
  const { preset, seed = randomInt(1e9), from } = request;
  const plan: Plan = { preset, config: configOf(preset, request), seed, from, by };
  const progress: RunProgress = {
    doing: WAITING,
    step: 0,
    alerts: [],
    gate: null,
    adapter: null,
    promoted: false,
    outcome: null,
  };
  const row = { plan: JSON.stringify(plan), standing: JSON.stringify(progress), created_at: Date.now(), ...released() };
  return transact(db, async (db) => {
    await requireIdle(db);
    const inserted = db.insertInto("runs").values({ ...row, state: "queued", active: 1 });
    return runFromRow(await inserted.returningAll().executeTakeFirstOrThrow());
  });
}

/** Cancels a run by its id, or else the one that is under way. Its trainer notices within seconds. */
export function cancelRun(db: Database, id?: number | string): Promise<Run> {
  return transact(db, async (db) => {
    const run = id === undefined ? await activeRun(db) : await loadRun(db, id);
    if (!run || !isUnderWay(run)) throw new PostbagError("conflict", "There is no such run under way.");
    const standing = JSON.stringify({ ...run.progress, outcome: "It was cancelled." });
    await updateRows(db, "runs", { id: run.id }, { state: "cancelled", active: null, holder: null, standing });
    return loadRun(db, run.id);
  });
}

/** Why a run that has ended cannot go on. Only the newest has kept its checkpoints. */
export function whyNotResumable({ id, state, withdrawn }: Run, newestId: number | undefined): string | null {
  return withdrawn ?? (state === "done" ? "it is done" : id === newestId ? null : "a later run has begun");
}

/** Queues a run again after a failure or a cancellation: the one with this id, or else the newest. */
export function reopenRun(db: Database, id?: number | string): Promise<Run> {
  return transact(db, async (db) => {
    await requireIdle(db);
    const run = await loadRun(db, id);
    const reason = whyNotResumable(run, (await loadRun(db)).id);
    if (reason) throw new PostbagError("conflict", `Run ${run.id} cannot go on: ${reason}. Start a new one.`);
    const standing = JSON.stringify({ ...run.progress, outcome: null });
    await updateRows(db, "runs", { id: run.id }, { state: "queued", active: 1, ...released(), standing });
    return loadRun(db, run.id);
  });
}

/** Takes the active run, unless another trainer is working on it. */
export async function acquireRun(db: Database): Promise<{ run: Run; holder: string } | undefined> {
  const [row] = await acquire(db, "runs", (where) => where("active", "=", 1), { state: "running" });
  if (!row) return undefined;
  const run = runFromRow(row);
  // An estimate from before an interruption no longer holds.
  run.progress.endsAt = undefined;
  await renew(db, "runs", { holder: row.holder }, { standing: JSON.stringify(run.progress) });
  return { run, holder: row.holder };
}

/** Stores a run's progress and renews the trainer's lease. Throws if the run was cancelled, taken over or withdrawn. */
export async function updateRun(db: Database, holder: string, progress?: RunProgress): Promise<void> {
  const { withdrawn } = await renew(db, "runs", { holder }, { standing: progress && JSON.stringify(progress) });
  if (withdrawn) throw new PostbagError("conflict", `It was stopped, because ${withdrawn}.`);
}

/** Gives up the lease, if this trainer still has it. With an `ending` the run is over; without one, another takes it up. */
export async function releaseRun(
  db: Database,
  holder: string,
  ending?: { state: "done" | "failed"; progress: RunProgress },
): Promise<void> {
  const ended = ending && { state: ending.state, active: null, standing: JSON.stringify(ending.progress) };
  await updateRows(db, "runs", { holder }, { ...released(), ...ended });
}
