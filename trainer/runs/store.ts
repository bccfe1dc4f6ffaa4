// Runs in the database. A trainer holds a run for as long as its heartbeat goes on; then any other takes over.
import { randomInt } from "node:crypto";
import type { Selectable } from "kysely";
import { type Database, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Tables } from "../../core/tables.ts";
import { isUnderWay, type PresetName, type RunRequest, type RunView } from "../../core/training-schemas.ts";
import { configOf, PRESETS, type TrainingConfig } from "../config.ts";
import type { Schedule } from "./schedule.ts";

const ABANDONED_MS = 30_000;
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

export interface RunProgress
  extends Pick<RunView, "doing" | "step" | "secondsLeft" | "alerts" | "gate" | "phases" | "outcome"> {
  provenance?: RunProvenance;
  schedule?: Schedule;
  adapter: string | null;
  promoted: boolean;
}

export interface Run {
  id: number;
  state: RunView["state"];
  createdAt: number;
  seenAt: number;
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
  seenAt: row.seen_at,
  plan: planFrom(row.plan),
  progress: JSON.parse(row.standing),
});

export const isAbandoned = ({ seenAt }: Pick<Run, "seenAt">): boolean => seenAt < Date.now() - ABANDONED_MS;

/** A new run gets as long to be taken up as a trainer gets for a heartbeat. */
const isStalled = ({ state, seenAt, createdAt }: Run): boolean =>
  isUnderWay({ state }) && isAbandoned({ seenAt: state === "queued" ? createdAt : seenAt });

export function viewOf(run: Run): RunView {
  const { id, state, createdAt, plan, progress } = run;
  const { provenance: _, schedule, ...shown } = progress;
  const stalled = isStalled(run);
  const isWorkedOn = state === "running" && !stalled;
  return {
    run: id,
    state,
    preset: plan.preset,
    startedAt: new Date(createdAt).toISOString(),
    steps: schedule?.steps ?? null,
    ...shown,
    doing: isWorkedOn ? shown.doing : isUnderWay(run) ? WAITING : state,
    secondsLeft: isWorkedOn ? shown.secondsLeft : null,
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
  const row = await db.selectFrom("runs").selectAll().where("active", "=", 1).executeTakeFirst();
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
    secondsLeft: null,
    alerts: [],
    gate: null,
    adapter: null,
    promoted: false,
    outcome: null,
  };
  const row = { plan: JSON.stringify(plan), standing: JSON.stringify(progress), created_at: Date.now(), seen_at: 0 };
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
    await db
      .updateTable("runs")
      .set({ state: "cancelled", active: null, holder: null, standing })
      .where("id", "=", run.id)
      .execute();
    return loadRun(db, run.id);
  });
}

/** Queues the newest run again after a failure or a cancellation. No other run has kept its checkpoints. */
export function reopenRun(db: Database): Promise<Run> {
  return transact(db, async (db) => {
    await requireIdle(db);
    const { id, state, withdrawn, progress } = await loadRun(db);
    if (state === "done" || withdrawn)
      throw new PostbagError("conflict", `Run ${id} cannot go on: ${withdrawn ?? "it is done"}. Start a new one.`);
    await db
      .updateTable("runs")
      .set({ state: "queued", active: 1, seen_at: 0, standing: JSON.stringify({ ...progress, outcome: null }) })
      .where("id", "=", id)
      .execute();
    return loadRun(db, id);
  });
}

/** Takes the active run, unless another trainer is working on it. */
export async function acquireRun(db: Database, holder: string): Promise<Run | undefined> {
  const row = await db
    .updateTable("runs")
    .set({ state: "running", holder, seen_at: Date.now() })
    .where("active", "=", 1)
    .where("seen_at", "<", Date.now() - ABANDONED_MS)
    .returningAll()
    .executeTakeFirst();
  return row && runFromRow(row);
}

export async function releaseRun(db: Database, holder: string): Promise<void> {
  await db.updateTable("runs").set({ holder: null, seen_at: 0 }).where("holder", "=", holder).execute();
}

export class RunLost extends Error {}

/** Stores a run's progress and renews the trainer's hold. Throws if the run was cancelled, taken over or withdrawn. */
export async function updateRun(db: Database, holder: string, progress?: RunProgress): Promise<void> {
  const row = await db
    .updateTable("runs")
    .set({ seen_at: Date.now(), standing: progress && JSON.stringify(progress) })
    .where("holder", "=", holder)
    .returning("withdrawn")
    .executeTakeFirst();
  if (!row) throw new RunLost();
  if (row.withdrawn) throw new PostbagError("conflict", `It was stopped, because ${row.withdrawn}.`);
}

export async function endRun(
  db: Database,
  holder: string,
  state: "done" | "failed",
  progress: RunProgress,
): Promise<void> {
  await db
    .updateTable("runs")
    .set({ state, active: null, holder: null, standing: JSON.stringify(progress) })
    .where("holder", "=", holder)
    .execute();
}
