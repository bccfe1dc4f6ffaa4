// Work that an admin asks of the trainer from the web app. The database holds the latest request of each kind.
import { type Database, transact } from "../core/database.ts";
import { DatabaseDown, PostbagError, rootCause } from "../core/errors.ts";
import { acquire, isStalled, LeaseLost, released, renew, whileHeld } from "../core/leases.ts";
import { deleteRows, findRow, insertRow } from "../core/statements.ts";
import { isUnderWay, type RunState } from "../core/training-schemas.ts";
import type { Measured } from "./evaluation/checkups/store.ts";
import type { GenerationReport } from "./evaluation/golden/generate.ts";

const UNDER_WAY = ["queued", "running"] as const;

interface Results {
  checkup: Measured;
  generation: GenerationReport;
}
type Kind = keyof Results;

/** Counted in questions. */
export interface RequestProgress {
  done: number;
  total: number;
}
export type Reporter = (progress: Partial<RequestProgress>) => Promise<void>;

export interface TrainerRequest<Result> extends RequestProgress {
  state: RunState;
  askedAt: string;
  /** It is under way, but no trainer has worked on it for 30 seconds. */
  stalled: boolean;
  /** The result of the last request that was carried out, which stays until there is another. */
  result?: Result;
  /** When that request was made. */
  resultAt?: string;
  failure?: string;
}

export async function latestRequest<Wanted extends Kind>(
  db: Database,
  kind: Wanted,
): Promise<TrainerRequest<Results[Wanted]> | undefined> {
  const row = await findRow(db, "trainer_requests", { kind });
  if (!row) return undefined;
  const { state, created_at, record } = row;
  const askedAt = new Date(created_at).toISOString();
  const stalled = isUnderWay(row) && isStalled(row);
  return { ...JSON.parse(record), state, stalled, askedAt, ...(state === "done" && { resultAt: askedAt }) };
}

export const queueRequest = (db: Database, kind: Kind, total: number): Promise<void> =>
  transact(db, async (db) => {
    const last = await latestRequest(db, kind);
    if (last && isUnderWay(last)) throw new PostbagError("conflict", "That is under way already.");
    const record = JSON.stringify({ done: 0, total, result: last?.result, resultAt: last?.resultAt });
    await deleteRows(db, "trainer_requests", { kind });
    await insertRow(db, "trainer_requests", { kind, state: "queued", created_at: Date.now(), ...released(), record });
  });

/** The trainer notices within seconds, because it has lost its lease. */
export async function cancelRequest(db: Database, kind: Kind): Promise<void> {
  const { numUpdatedRows } = await db
    .updateTable("trainer_requests")
    .set({ state: "cancelled", holder: null })
    .where("kind", "=", kind)
    .where("state", "in", UNDER_WAY)
    .executeTakeFirst();
  if (!numUpdatedRows) throw new PostbagError("conflict", "That is no longer under way.");
}

/** Carries out the request of this kind, if one waits for a trainer. A trainer that shuts down leaves it to the next. */
export async function takeUpRequest<Wanted extends Kind>(
  db: Database,
  kind: Wanted,
  shutdown: AbortSignal,
  work: (total: number, report: Reporter, signal: AbortSignal) => Promise<Results[Wanted]>,
): Promise<void> {
  // Read first, so that an idle trainer takes no write lock.
  const waiting = await findRow(db, "trainer_requests", { kind });
  if (!waiting || !isUnderWay(waiting) || waiting.due_at > Date.now()) return;
  const [row] = await acquire(db, "trainer_requests", (where) => where.and({ kind, state: waiting.state }), {
    state: "running",
  });
  if (!row) return;
  const [held, record] = [{ holder: row.holder }, { ...JSON.parse(row.record), done: 0 }];
  async function save(state: RunState = "running", changes: object = {}): Promise<void> {
    const columns = { state, record: JSON.stringify(Object.assign(record, changes)) };
    await renew(db, "trainer_requests", held, { ...columns, ...(state !== "running" && released()) });
  }
  async function report(progress: Partial<RequestProgress>): Promise<void> {
    shutdown.throwIfAborted();
    await save("running", progress);
  }
  await whileHeld(save, shutdown, (signal) => work(record.total, report, signal))
    .then(
      (result) => save("done", { result }),
      (error) =>
        shutdown.aborted || error instanceof DatabaseDown
          ? save("queued")
          : save("failed", { failure: rootCause(error) }),
    )
    .catch((error) => error instanceof LeaseLost || Promise.reject(error));
}
