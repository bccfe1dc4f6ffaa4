import { join } from "node:path";
import { type Dialect, Kysely, type Migration, Migrator, PostgresAdapter, sql } from "kysely";
import type { Engine } from "./engines/engine.ts";
import { POSTGRES, postgresDialect } from "./engines/postgres.ts";
import { SQLITE, sqliteDialect } from "./engines/sqlite.ts";
import { PostbagError, rootCause } from "./errors.ts";
import * as initial from "./migrations/001-initial.ts";
import * as rewards from "./migrations/002-rewards.ts";
import * as training from "./migrations/003-training.ts";
import * as chat from "./migrations/004-chat.ts";
import * as imports from "./migrations/005-imports.ts";
import * as webConsole from "./migrations/006-console.ts";
import * as operations from "./migrations/007-operations.ts";
import * as answers from "./migrations/008-answers.ts";
import * as access from "./migrations/009-access.ts";
import * as originals from "./migrations/010-originals.ts";
import * as learning from "./migrations/011-learning.ts";
import * as sources from "./migrations/012-sources.ts";
import * as identity from "./migrations/013-identity.ts";
import * as review from "./migrations/014-review.ts";
import * as contactWords from "./migrations/015-contact-words.ts";
import * as upvotedRefusals from "./migrations/016-upvoted-refusals.ts";
import * as rights from "./migrations/017-rights.ts";
import * as holds from "./migrations/018-holds.ts";
import * as mailIdentity from "./migrations/019-mail-identity.ts";
import * as tenants from "./migrations/020-tenants.ts";
import * as calendar from "./migrations/021-calendar.ts";
import * as prompts from "./migrations/022-prompts.ts";
import * as trainingNames from "./migrations/023-training-names.ts";
import * as assistant from "./migrations/024-assistant.ts";
import * as conversations from "./migrations/025-conversations.ts";
import * as leases from "./migrations/026-leases.ts";
import * as adapters from "./migrations/027-adapters.ts";
import type { Tables } from "./tables.ts";

export type Database = Kysely<Tables>;

/** A released migration is never edited: add the next one. */
export const MIGRATIONS: Record<string, Migration> = {
  "001-initial": initial,
  "002-rewards": rewards,
  "003-training": training,
  "004-chat": chat,
  "005-imports": imports,
  "006-console": webConsole,
  "007-operations": operations,
  "008-answers": answers,
  "009-access": access,
  "010-originals": originals,
  "011-learning": learning,
  "012-sources": sources,
  "013-identity": identity,
  "014-review": review,
  "015-contact-words": contactWords,
  "016-upvoted-refusals": upvotedRefusals,
  "017-rights": rights,
  "018-holds": holds,
  "019-mail-identity": mailIdentity,
  "020-tenants": tenants,
  "021-calendar": calendar,
  "022-prompts": prompts,
  "023-training-names": trainingNames,
  "024-assistant": assistant,
  "025-conversations": conversations,
  "026-leases": leases,
  "027-adapters": adapters,
};

export const DATABASE_FILE = "postbag.db";

/** Keeps a statement well below SQLite's limit of 32,766 values. */
const ROWS_PER_STATEMENT = 500;

type Work<Result> = (db: Database) => Promise<Result>;

export const engineOf = (db: Database): Engine =>
  db.getExecutor().adapter instanceof PostgresAdapter ? POSTGRES : SQLITE;

async function executeAll(db: Database, statements: string[]): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(db);
}

function inTransaction<Result>(db: Database, begin: string[], work: Work<Result>): Promise<Result> {
  return db.connection().execute(async (connection) => {
    try {
      await executeAll(connection, begin);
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

const writing = new WeakSet<Database>();

/**
 * Runs `work` in one write transaction. They take turns across all processes, so that others wait and never fail. Within
 * another `transact`, it is part of that one.
 */
export function transact<Result>(db: Database, work: Work<Result>): Promise<Result> {
  if (writing.has(db)) return work(db);
  return inTransaction(db, engineOf(db).beginWriting, (db) => {
    writing.add(db);
    return work(db);
  });
}

/** For new rows that depend on nothing read. Several may run at once, though none beside a `transact`. */
export const append = <Result>(db: Database, work: Work<Result>): Promise<Result> =>
  inTransaction(db, engineOf(db).beginAppending, work);

export const readAtOneMoment = <Result>(db: Database, work: Work<Result>): Promise<Result> =>
  inTransaction(db, engineOf(db).beginReading, work);

/** Deleted text stays in SQLite's log until that is written back. PostgreSQL keeps it until its next vacuum. */
export const scrub = (db: Database): Promise<void> => executeAll(db, engineOf(db).scrub);

/** Whether a write failed because a row that it refers to has been deleted. */
export const isMissingRow = (error: unknown): boolean =>
  error instanceof Error && "code" in error && ["SQLITE_CONSTRAINT_FOREIGNKEY", "23503"].includes(`${error.code}`);

/** Splits rows into groups that fit one statement. */
export function* inStatements<Row>(rows: readonly Row[]): Generator<Row[]> {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT)
    yield rows.slice(start, start + ROWS_PER_STATEMENT);
}

async function migrate(db: Database): Promise<void> {
  const migrator = (db: Database) =>
    new Migrator({ db, disableTransactions: true, provider: { getMigrations: async () => MIGRATIONS } });
  const known = await migrator(db).getMigrations();
  const run = async (db: Database): Promise<void> => {
    const { error } = await migrator(db).migrateToLatest();
    if (error) throw error;
  };
  // Without work to do, the migrator only checks that no newer release has written here, which needs no lock.
  await (known.every(({ executedAt }) => executedAt) ? run(db) : transact(db, run));
}

/** Whether Postbag has made its tables here. Throws if the database has another program's instead. */
async function isInstalled(db: Database, url: string | undefined): Promise<boolean> {
  const tables = url
    ? sql<{ name: string }>`select table_name as name from information_schema.tables
        where table_schema = current_schema() and table_type = 'BASE TABLE'`
    : sql<{ name: string }>`select name from sqlite_master where type = 'table'`;
  const names = (await tables.execute(db)).rows.map(({ name }) => name);
  if (["install", "mailboxes", "kysely_migration"].every((name) => names.includes(name))) return true;
  const other = names.find((name) => !name.startsWith("kysely_migration"));
  if (!url || !other) return false;
  throw new PostbagError(
    "conflict",
    `Nothing was changed: the database at ${new URL(url).host} is another program's, with tables such as "${other}". Give Postbag an empty one in DATABASE_URL, or unset that.`,
  );
}

/** Looks at a database without changing it. Undefined if it is empty. `isUsed` is whether it has a mailbox or a user. */
export const peekAtDatabase = (home: string, url?: string): Promise<{ install: string; isUsed: boolean } | undefined> =>
  connected(home, url, async (db) => {
    const any = (table: "mailboxes" | "users") => db.selectFrom(table).select("id").limit(1).executeTakeFirst();
    const found = (await isInstalled(db, url))
      ? { install: await installName(db), isUsed: Boolean((await any("mailboxes")) ?? (await any("users"))) }
      : undefined;
    await db.destroy();
    return found;
  });

/** PostgreSQL at `url`, or else SQLite in the home. */
export const openDatabase = (home: string, url?: string): Promise<Database> =>
  connected(home, url, async (db) => {
    await isInstalled(db, url);
    await migrate(db);
    return db;
  });

async function connected<Result>(home: string, url: string | undefined, work: Work<Result>): Promise<Result> {
  const path = join(home, DATABASE_FILE);
  try {
    const dialect: Dialect = url ? await postgresDialect(url) : sqliteDialect(path);
    return await work(new Kysely<Tables>({ dialect }));
  } catch (error) {
    if (error instanceof PostbagError) throw error;
    const [place, setting] = url ? [`at ${new URL(url).host}`, "DATABASE_URL"] : [path, "POSTBAG_HOME"];
    const cure = `Check ${setting}, that its disk has room, and that no newer Postbag has used it.`;
    throw new PostbagError("unavailable", `Cannot open the database ${place}: ${rootCause(error)}. ${cure}`);
  }
}

/** The name of this install's search index, and the prefix of its Redis keys. */
export async function installName(db: Database): Promise<string> {
  const { id } = await db.selectFrom("install").select("id").executeTakeFirstOrThrow();
  return `postbag-${id}`;
}
