import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type QueryResult,
  SqliteDialect,
  SqliteDriver,
  sql,
} from "kysely";
import type { Engine } from "./engine.ts";

const BUSY_TIMEOUT_MS = 30_000;
const BUSY_RETRY_MS = 5;
/** Other writers wait while the file is written anew, and for a larger one they would wait past their timeout. */
const MAX_COMPACTED_BYTES = 1e9;
const SCRUB = "pragma wal_checkpoint(truncate)";

const isBusy = (error: unknown): boolean =>
  error instanceof Sqlite.SqliteError && /^SQLITE_BUSY(_RECOVERY)?$/.test(error.code);

/**
 * better-sqlite3 waits for another process's lock by blocking this whole process. This driver waits on a timer, and
 * outside a transaction it lends its one connection to other queries meanwhile, so reads go on during an import.
 */
class NonBlockingDriver extends SqliteDriver {
  constructor(private readonly database: Sqlite.Database) {
    super({ database });
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    const connection = await super.acquireConnection();
    return {
      executeQuery: (query) => this.execute(connection, query),
      streamQuery: (query, chunkSize) => connection.streamQuery(query, chunkSize),
    };
  }

  private async execute<Row>(connection: DatabaseConnection, query: CompiledQuery): Promise<QueryResult<Row>> {
    for (const giveUpAt = Date.now() + BUSY_TIMEOUT_MS; ; await this.pause()) {
      const isLastTry = Date.now() > giveUpAt;
      try {
        const result = await connection.executeQuery<Row>(query);
        // A checkpoint reports a lock in its result, and not as an error.
        if (isLastTry || query.sql !== SCRUB || !(result.rows[0] as { busy: number }).busy) return result;
      } catch (error) {
        if (isLastTry || !isBusy(error)) throw error;
      }
    }
  }

  private async pause(): Promise<void> {
    if (this.database.inTransaction) return sleep(BUSY_RETRY_MS);
    await this.releaseConnection();
    await sleep(BUSY_RETRY_MS);
    await super.acquireConnection();
  }
}

export function sqliteDialect(path: string): Dialect {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // SQLite would make it readable by everyone, and a home that already existed may be too.
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
  const database = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
  for (const pragma of ["journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"])
    database.pragma(pragma);
  database.pragma("busy_timeout = 0");
  return Object.assign(new SqliteDialect({ database }), { createDriver: () => new NonBlockingDriver(database) });
}

export const SQLITE: Engine = {
  beginWriting: ["begin immediate"],
  beginAppending: ["begin immediate"],
  beginReading: ["begin"],
  scrub: [SCRUB],
  // `secure_delete` misses the old copy of a row that SQLite has moved to another page.
  async compact(db) {
    const size = sql<{ bytes: number }>`select page_count * page_size as bytes
      from pragma_page_count, pragma_page_size`;
    if ((await size.execute(db)).rows.every(({ bytes }) => bytes <= MAX_COMPACTED_BYTES)) await sql`vacuum`.execute(db);
  },
  readCounters: async (db) =>
    (await sql<{ name: string; last: number }>`select name, seq as last from sqlite_sequence`.execute(db)).rows,
  async setCounter(db, name, seq) {
    await sql`delete from sqlite_sequence where name = ${name}`.execute(db);
    await sql`insert into sqlite_sequence (name, seq) values (${name}, cast(${seq} as integer))`.execute(db);
  },
};
