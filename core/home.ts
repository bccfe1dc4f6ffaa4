// A home knows its database, so that a shell with another DATABASE_URL, or with none, cannot work on the wrong one.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DATABASE_FILE, type Database, installName, openDatabase, peekAtDatabase } from "./database.ts";
import { PostbagError } from "./errors.ts";

/** Names the home's PostgreSQL database. Without this file, the home's database is its SQLite file. */
const SERVER_FILE = "database.json";

interface Server {
  /** What tells databases apart. An address does not, since it may change. */
  install: string;
  address: string;
}

function addressOf(url: string): string {
  const { host, pathname } = new URL(url);
  return host + pathname;
}

function serverOf(home: string): Server | undefined {
  const path = join(home, SERVER_FILE);
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

function remember(home: string, server: Server): void {
  const path = join(home, SERVER_FILE);
  if (JSON.stringify(server) === JSON.stringify(serverOf(home))) return;
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.${process.pid}`, JSON.stringify(server), { mode: 0o600, flush: true });
  renameSync(`${path}.${process.pid}`, path);
}

async function bind(home: string, url: string | undefined, db: Database): Promise<void> {
  if (url) remember(home, { install: await installName(db), address: addressOf(url) });
}

async function requireOwn(home: string, url: string | undefined): Promise<void> {
  const server = serverOf(home);
  const refuse = (fault: string, cure: string) =>
    new PostbagError("conflict", `Nothing was changed: the home ${home} ${fault}. ${cure}`);
  if (server) {
    if (url && (await peekAtDatabase(home, url))?.install === server.install) return;
    throw refuse(
      `keeps its data at ${server.address}, but DATABASE_URL ${url ? "names another database" : "is not set"}`,
      `Set it in ${join(home, ".env")}, or use another POSTBAG_HOME. If that database is gone for good, delete ${SERVER_FILE} in the home.`,
    );
  }
  const own = url && existsSync(join(home, DATABASE_FILE)) ? await peekAtDatabase(home) : undefined;
  // A database that `move-database` has filled is the same install.
  if (!url || !own?.isUsed || (await peekAtDatabase(home, url))?.install === own.install) return;
  throw refuse(
    `keeps its data in ${DATABASE_FILE}, but DATABASE_URL names a database at ${addressOf(url)}`,
    `Unset it, or run \`postbag move-database\`. If that database is the right one, move ${DATABASE_FILE} out of the home.`,
  );
}

/** Opens the home's own database, and refuses any other before anything is written to it. */
export async function openHomeDatabase(home: string, url: string | undefined): Promise<Database> {
  await requireOwn(home, url);
  const db = await openDatabase(home, url);
  await bind(home, url, db);
  return db;
}

/** Runs `fill`, which fills the empty PostgreSQL database at `url`. That becomes the home's own, unless `fill` fails. */
export async function adoptDatabase(home: string, url: string, fill: () => Promise<void>): Promise<void> {
  const [before, db] = [serverOf(home), await openDatabase(home, url)];
  try {
    // Bound first, because `fill` may start services in the home, and again after it, because it may change the install.
    await bind(home, url, db);
    await fill();
    await bind(home, url, db);
  } catch (error) {
    if (before) remember(home, before);
    else rmSync(join(home, SERVER_FILE), { force: true });
    throw error;
  } finally {
    await db.destroy();
  }
}
