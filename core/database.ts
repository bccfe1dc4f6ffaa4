import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { Kysely, type Migration, Migrator, SqliteDialect, sql } from "kysely";
import { PostbagError, rootCause } from "./errors.ts";
import * as initial from "./migrations/001-initial.ts";
import * as rewards from "./migrations/002-rewards.ts";
import * as training from "./migrations/003-training.ts";
import * as chat from "./migrations/004-chat.ts";
import * as imports from "./migrations/005-imports.ts";
import type { Tables } from "./tables.ts";

export type Database = Kysely<Tables>;

/** A released migration is never edited: add the next one. */
export const MIGRATIONS: Record<string, Migration> = {
  "001-initial": initial,
  "002-rewards": rewards,
  "003-training": training,
  "004-chat": chat,
  "005-imports": imports,
};

const BUSY_TIMEOUT_MS = 30_000;
/** Keeps a statement well below SQLite's limit of 32,766 values. */
const ROWS_PER_STATEMENT = 500;

/** Runs `work` in one write transaction. The lock is taken first, so that other processes wait and never fail. */
export function transact<Result>(db: Database, work: (db: Database) => Promise<Result>): Promise<Result> {
  return db.connection().execute(async (connection) => {
    await sql`begin immediate`.execute(connection);
    try {
      const result = await work(connection);
      await sql`commit`.execute(connection);
      return result;
    } catch (error) {
      // SQLite has already rolled back after a full disk, and then refuses to do it again.
      await sql`rollback`.execute(connection).catch(() => undefined);
      throw error;
    }
  });
}

/** Whether a write failed because a row that it refers to has been deleted. */
export const isMissingRow = (error: unknown): boolean =>
  error instanceof Sqlite.SqliteError && error.code === "SQLITE_CONSTRAINT_FOREIGNKEY";

/** Splits rows into groups that fit one statement. */
export function* inStatements<Row>(rows: readonly Row[]): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
    yield rows.slice(start, start + ROWS_PER_STATEMENT);
  }
}

async function migrate(db: Database): Promise<void> {
  const migrator = (db: Database) => new Migrator({ db, provider: { getMigrations: async () => MIGRATIONS } });
  const known = await migrator(db).getMigrations();
  const current = known.every(({ executedAt }) => executedAt);
  const run = async (db: Database): Promise<void> => {
    const { error } = await migrator(db).migrateToLatest();
    if (error) throw error;
  };
  // Without work to do, the migrator only checks that no newer release has written here, which needs no lock.
  await (current ? run(db) : transact(db, run));
}

export async function openDatabase(home: string): Promise<Database> {
  const path = join(home, "postbag.db");
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    // SQLite would make it readable by everyone, and a home that already existed may be too.
    if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
    const database = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
    for (const pragma of ["journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"])
      database.pragma(pragma);
    const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
    await migrate(db);
    return db;
  } catch (error) {
    const cure = "Check POSTBAG_HOME, and that no newer Postbag has used it.";
    throw new PostbagError("unavailable", `Cannot open the database ${path}: ${rootCause(error)}. ${cure}`);
  }
}

/** The name of this install's search index, and the prefix of its Redis keys. */
export async function installName(db: Database): Promise<string> {
  const { id } = await db.selectFrom("install").select("id").executeTakeFirstOrThrow();
  return `postbag-${id}`;
}
