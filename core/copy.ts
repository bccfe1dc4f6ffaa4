// Copies everything from one database to another, whichever engine each is.
import { setImmediate as letOthersRun } from "node:timers/promises";
import { type Database, engineOf, readAtOneMoment, transact } from "./database.ts";
import { PostbagError } from "./errors.ts";
import type { Progress } from "./log.ts";
import { untyped } from "./statements.ts";
import { TABLES } from "./tables.ts";

const BATCH_ROWS = 500;
const BATCH_CHARACTERS = 8_000_000;

/** The first table that has a row, if any has. */
export async function tableWithRows(db: Database, ignored: string[] = []): Promise<string | undefined> {
  for (const table of TABLES.filter((table) => !ignored.includes(table)))
    if (await untyped(db).selectFrom(table).selectAll().limit(1).executeTakeFirst()) return table;
  return undefined;
}

export async function requireEmpty(db: Database): Promise<void> {
  const table = await tableWithRows(db);
  if (table)
    throw new PostbagError("conflict", `Nothing was changed: the database already has ${table}. Use an empty one.`);
}

async function copyTable(from: Database, to: Database, table: string, report: (rows: number) => void) {
  let [batch, characters]: [Record<string, unknown>[], number] = [[], 0];
  async function flush(): Promise<void> {
    if (batch.length) await untyped(to).insertInto(table).values(batch).execute();
    // So that a signal to stop is heard.
    await letOthersRun();
    report(batch.length);
    [batch, characters] = [[], 0];
  }
  for await (const row of untyped(from).selectFrom(table).selectAll().stream()) {
    batch.push(row);
    for (const value of Object.values(row)) characters += typeof value === "string" ? value.length : 0;
    if (batch.length >= BATCH_ROWS || characters >= BATCH_CHARACTERS) await flush();
  }
  await flush();
}

export interface Copy {
  from: Database;
  /** It must be empty. It keeps its own install id, and with that its own index and queues. */
  to: Database;
  progress: Progress;
  signal?: AbortSignal | undefined;
  /** More to do in the same transaction. */
  finish?(to: Database, from: Database): Promise<unknown>;
}

/** All or nothing. Returns the number of rows. */
export async function copyDatabase({ from, to, progress, signal, finish }: Copy): Promise<number> {
  const bar = progress.start("Rows");
  let copied = 0;
  await readAtOneMoment(from, (from) =>
    transact(to, async (to) => {
      await requireEmpty(to);
      for (const table of TABLES) {
        await copyTable(from, to, table, (rows) => {
          signal?.throwIfAborted();
          copied += rows;
          bar.update(copied);
        });
      }
      for (const { name, last } of await engineOf(from).readCounters(from))
        if (last && TABLES.includes(name)) await engineOf(to).setCounter(to, name, last);
      // The triggers have taken each copied right for a new one.
      await to.deleteFrom("ledger_queue").execute();
      await finish?.(to, from);
    }),
  ).finally(bar.stop);
  return copied;
}
