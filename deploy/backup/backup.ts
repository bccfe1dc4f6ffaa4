// Because a backup holds a database in one of the released formats, the migrations keep every old backup readable.
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { record, terminalActor } from "../../accounts/audit.ts";
import {
  addToLedger,
  archiveIdOf,
  type Entry,
  ledgerFolderOf,
  ledgerPath,
  writeLedger,
} from "../../accounts/erasure/ledger.ts";
import { copyDatabase, tableWithRows } from "../../core/copy.ts";
import { DATABASE_FILE, type Database, engineOf, openDatabase } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Progress } from "../../core/log.ts";
import { countRows, findRow, updateRows } from "../../core/statements.ts";
import type { Originals } from "../../indexer/ingest/originals/packs.ts";
import { unconfirmedRestore } from "../../indexer/keeping.ts";
import { adaptersFolder } from "../../models/serving.ts";
import { type Content, describeArchive, MANIFEST_FILE, type Manifest, writeArchive } from "./archive.ts";
import { packMembers } from "./originals.ts";
import { inScratch } from "./scratch.ts";

export interface Install extends Originals {
  home: string;
  /** Where the originals and the ledger are, if not in the home. */
  originalsFolder?: string | undefined;
  progress: Progress;
  /** Stops the work, which then leaves nothing behind. */
  signal?: AbortSignal;
}

export interface Contents {
  messages: number;
  adapters: string[];
}

export const ledgerFolderIn = ({ home, originalsFolder }: Install): string =>
  ledgerFolderOf({ POSTBAG_HOME: home, POSTBAG_ORIGINALS_FOLDER: originalsFolder });

export async function countersOf(db: Database): Promise<Record<string, number>> {
  const counters = await engineOf(db).readCounters(db);
  return Object.fromEntries(counters.map(({ name, last }) => [name, last]));
}

export async function withDatabaseIn<Result>(folder: string, work: (db: Database) => Promise<Result>): Promise<Result> {
  const db = await openDatabase(folder);
  return work(db).finally(() => db.destroy());
}

export async function contentsOf(db: Database): Promise<Contents> {
  const adapters = await db
    .selectFrom("adapters")
    .innerJoin("runs", "runs.id", "run_id")
    .select("name")
    .where("withdrawn", "is", null)
    .orderBy("name")
    .execute();
  return { messages: await countRows(db, "messages"), adapters: adapters.map(({ name }) => name) };
}

/** A mistyped home or address opens an empty database or another archive. Neither may replace a backup. */
async function requireRightArchive({ db, home }: Install, path: string): Promise<void> {
  const check = `Check POSTBAG_HOME (${home}) and DATABASE_URL`;
  if (!(await tableWithRows(db, ["audit"])))
    throw new PostbagError("not_found", `Nothing was backed up, because the database is empty. ${check}.`);
  if (!existsSync(path)) return;
  const earlier = await describeArchive(path);
  if (!earlier) throw new PostbagError("conflict", `${path} exists, and is no backup. Give another name.`);
  // The backup of an earlier release does not say whose it is.
  const isOwn = earlier.manifest ? earlier.manifest.archive === (await archiveIdOf(db)) : await findRow(db, "messages");
  if (!isOwn)
    throw new PostbagError("conflict", `${path} is a backup of another archive. ${check}, or give another name.`);
}

/** A backup may be made while Postbag runs. An earlier backup at `path` is replaced only once the new one is whole. */
export async function backUp(install: Install, path: string): Promise<Contents & { ledger: string }> {
  const { db, home, progress, signal } = install;
  await requireRightArchive(install, path);
  const [archive, unconfirmed] = [await archiveIdOf(db), await unconfirmedRestore(db)];
  const ledger = ledgerPath(ledgerFolderIn(install), archive);
  const manifest: Manifest = { id: randomUUID(), madeAt: Date.now(), archive, ledger, unconfirmed };
  const write = (entry: Entry) => addToLedger(db, entry).then(() => writeLedger(db, dirname(ledger)));
  // Before the copy is made, so that the ledger lists after this entry all that the copy lacks.
  await write({ kind: "backup", id: manifest.id });
  return inScratch(install, dirname(path), async (scratch) => {
    const { contents, packs } = await withDatabaseIn(scratch, async (to) => {
      await copyDatabase({ from: db, to, progress, signal });
      await write({ kind: "counters", counters: await countersOf(to) });
      return { contents: await contentsOf(to), packs: await packMembers(install, to) };
    });
    const files = new Map<string, Content>([
      [MANIFEST_FILE, async () => Buffer.from(JSON.stringify(manifest))],
      [DATABASE_FILE, join(scratch, DATABASE_FILE)],
      ...packs,
    ]);
    for (const name of contents.adapters) {
      const folder = join(adaptersFolder(home), name);
      if (!existsSync(folder))
        throw new PostbagError("not_found", `${folder} is missing. Back up where the trainer's home is mounted.`);
      for (const file of readdirSync(folder)) files.set(`adapters/${name}/${file}`, join(folder, file));
    }
    await writeArchive(join(scratch, "archive"), files, signal);
    renameSync(join(scratch, "archive"), path);
    return { ...contents, ledger };
  });
}

/** Copies the SQLite database to PostgreSQL. The install's id goes along, so that its index and queues stay its own. */
export function moveToServer(install: Install): Promise<number> {
  const { db, home, progress } = install;
  if (!existsSync(join(home, DATABASE_FILE)))
    throw new PostbagError("not_found", `There is no ${DATABASE_FILE} in ${home} to move.`);
  async function finish(to: Database, from: Database): Promise<void> {
    for (const table of ["install", "archive"] as const)
      await updateRows(to, table, {}, await from.selectFrom(table).selectAll().executeTakeFirstOrThrow());
    await record(to, terminalActor(), "move database");
  }
  return withDatabaseIn(home, async (from) => {
    await writeLedger(from, ledgerFolderIn(install));
    return copyDatabase({ from, to: db, progress, finish });
  });
}
