import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { type Dialect, SqliteDialect, sql } from "kysely";
import type { Engine } from "./engine.ts";

const BUSY_TIMEOUT_MS = 30_000;

export function sqliteDialect(path: string): Dialect {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // SQLite would make it readable by everyone, and a home that already existed may be too.
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
  const database = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
  for (const pragma of ["journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"])
    database.pragma(pragma);
  return new SqliteDialect({ database });
}

export const SQLITE: Engine = {
  beginWriting: ["begin immediate"],
  beginAppending: ["begin immediate"],
  beginReading: ["begin"],
  scrub: ["pragma wal_checkpoint(truncate)"],
  readCounters: async (db) =>
    (await sql<{ name: string; last: number }>`select name, seq as last from sqlite_sequence`.execute(db)).rows,
  async setCounter(db, name, seq) {
    await db.deleteFrom("sqlite_sequence").where("name", "=", name).execute();
    await sql`insert into sqlite_sequence (name, seq) values (${name}, cast(${seq} as integer))`.execute(db);
  },
};
