// Work that is kept in the database, and done by one process at a time. A row may be taken once its `due_at` has
// passed. Its `holder` keeps moving that on, so the row falls due again by itself if that process dies.
import { randomUUID } from "node:crypto";
import type { ExpressionOrFactory, Kysely, Selectable, SqlBool, UpdateObject } from "kysely";
import type { Database } from "./database.ts";
import { DatabaseDown } from "./errors.ts";
import type { Tables } from "./tables.ts";

export const LEASE_MS = 30_000;
const RENEW_MS = 2000;

interface LeaseColumns {
  holder: string | null;
  due_at: number | null;
}
type Leased = { [Table in keyof Tables]: Tables[Table] extends LeaseColumns ? Table : never }[keyof Tables];
type Row<Table extends Leased> = Selectable<Tables[Table]> & { holder: string };
type Changes<Table extends Leased> = UpdateObject<Tables, Table>;

/** The work has been cancelled, paused or removed, or has passed to another process. */
export class LeaseLost extends Error {}

/** Kysely cannot type a query whose table is a type parameter. */
const update = (db: Database, table: Leased) =>
  (db as unknown as Kysely<{ leased: LeaseColumns }>).updateTable(table as "leased").returningAll();

/** The columns of a row that its caller now holds. */
export const newLease = (ms = LEASE_MS) => ({ holder: randomUUID(), due_at: Date.now() + ms });

/** The columns of a row that anyone may take from now on. */
export const released = () => ({ holder: null, due_at: Date.now() });

/** Takes those of the `wanted` rows that are due, and returns them. */
export async function acquire<Table extends Leased>(
  db: Database,
  table: Table,
  wanted: ExpressionOrFactory<Tables, Table, SqlBool>,
  changes: Changes<Table>,
): Promise<Row<Table>[]> {
  const due = update(db, table).where("due_at", "<=", Date.now());
  return (await due
    .where(wanted as never)
    .set({ ...newLease(), ...changes })
    .execute()) as Row<Table>[];
}

/** Renews the lease of a row, and stores `changes`, which may end it. Throws unless `held.holder` still has the row. */
export async function renew<Table extends Leased>(
  db: Database,
  table: Table,
  held: Partial<Row<Table>> & { holder: string },
  changes?: Changes<Table>,
): Promise<Row<Table>> {
  const row = await update(db, table)
    .where((where) => where.and(held as LeaseColumns))
    .set({ due_at: Date.now() + LEASE_MS, ...changes })
    .executeTakeFirst();
  if (!row) throw new LeaseLost();
  return row as Row<Table>;
}

/** Runs `work` and renews its lease meanwhile. If a renewal fails, the signal fires, and that failure is what is thrown. */
export async function whileHeld<Result>(
  renewLease: () => Promise<unknown>,
  shutdown: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const stop = new AbortController();
  const beat = () => renewLease().catch((error) => error instanceof DatabaseDown || stop.abort(error));
  const heartbeat = setInterval(beat, RENEW_MS);
  try {
    return await work(AbortSignal.any([shutdown, stop.signal]));
  } catch (error) {
    throw stop.signal.reason ?? error;
  } finally {
    clearInterval(heartbeat);
    stop.abort();
  }
}

/** When a process last worked on a row, or else since when the row has been waiting for one. */
export const silentSince = ({ holder, due_at }: LeaseColumns): number => (due_at ?? 0) - (holder ? LEASE_MS : 0);

export const isStalled = (row: LeaseColumns): boolean => silentSince(row) < Date.now() - LEASE_MS;
