import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { record, terminalActor } from "../../accounts/audit.ts";
import { addToLedger, appendLines, archiveIdOf, ledgerPath, writeLedger } from "../../accounts/erasure/ledger.ts";
import { type Replayed, replay } from "../../accounts/erasure/replay.ts";
import { copyDatabase, requireEmpty } from "../../core/copy.ts";
import { type Database, engineOf } from "../../core/database.ts";
import { PostbagError, rootCause } from "../../core/errors.ts";
import { updateRows } from "../../core/statements.ts";
import { adaptersFolder } from "../../models/serving.ts";
import { listRuns } from "../../trainer/runs/store.ts";
import { describeArchive, unpackArchive } from "./archive.ts";
import { type Contents, contentsOf, countersOf, type Install, ledgerFolderIn, withDatabaseIn } from "./backup.ts";
import { adoptLedger, type History, historyOf } from "./ledgers.ts";
import { restorePacks } from "./originals.ts";
import { inScratch } from "./scratch.ts";

/** The tables whose ids the ledger names. */
const NUMBERED = ["users", "groups", "mailboxes", "imports"];
/** How many ids are left to backups that no ledger tells of. */
const UNKNOWN_IDS = 100_000;

export interface Restored extends Contents {
  ledger: Omit<Replayed, "blocked"> & {
    /** The time of the ledger's last entry. Null if there is no ledger. */
    endsAt: string | null;
    /** What cannot be known. Unless it is null, no mail expires until an admin has confirmed the restore. */
    unknown: string | null;
  };
}

/** A backup has no checkpoints, so a run that was not done cannot go on. */
async function closeLastRun(db: Database): Promise<void> {
  const [last] = await listRuns(db, 1);
  if (!last || last.state === "done") return;
  const standing = JSON.stringify({ ...last.progress, outcome: "It was not finished when the backup was made." });
  await updateRows(db, "runs", { id: last.id }, { state: "done", active: null, holder: null, standing });
}

/** Gives out no id that a later backup has, because the ledger would then mean two things by it. */
async function skipLaterIds(db: Database, { archive, lines, gap }: History): Promise<void> {
  const all = [await countersOf(db), ...lines.flatMap((line) => (line.kind === "counters" ? [line.counters] : []))];
  for (const table of NUMBERED) {
    const last = Math.max(...all.map((counters) => counters[table] ?? 0)) + (archive && gap ? UNKNOWN_IDS : 0);
    if (last) await engineOf(db).setCounter(db, table, last);
  }
}

/** Restores a backup into an empty database, and replays the ledger. The mail then waits to be indexed. */
export async function restore(install: Install, path: string, givenLedger?: string): Promise<Restored> {
  const { db, home, progress, signal } = install;
  if (!existsSync(path)) throw new PostbagError("not_found", `There is no file ${path}.`);
  const described = await describeArchive(path);
  if (!described) throw new PostbagError("invalid", `${path} is not a file that \`postbag backup\` made.`);
  await requireEmpty(db);
  const [{ manifest }, folder, root] = [described, ledgerFolderIn(install), adaptersFolder(home)];
  const history = historyOf(manifest, folder, givenLedger);
  const archive = history.archive ?? (await archiveIdOf(db));
  const entry = { kind: "restore", backup: manifest?.id, ledger: ledgerPath(folder, archive) } as const;

  async function restoreFrom(scratch: string, snapshot: Database): Promise<Restored> {
    await skipLaterIds(snapshot, history);
    // In the unpacked copy, so that erased mail never reaches the install.
    const { erased, revoked, blocked } = await replay(snapshot, history.since);
    const gap = history.gap ?? (blocked ? "A hold in the backup stands against a later deletion." : undefined);
    const lost = "Erasures, revocations, holds and changes of retention since the backup may have been undone.";
    const unknown = gap ? `${gap} ${lost}` : (manifest?.unconfirmed ?? null);
    const contents = await contentsOf(snapshot);
    async function finish(to: Database): Promise<void> {
      await closeLastRun(to);
      await sql`insert into unindexed (message_id) select id from messages where true on conflict do nothing`.execute(
        to,
      );
      await to.updateTable("archive").set({ id: archive, unconfirmed_restore: unknown }).execute();
      await record(to, terminalActor(), "restore", { file: path, erased, revoked, unknown });
      await addToLedger(to, entry);
      adoptLedger(history, entry.ledger);
      for (const name of contents.adapters) {
        rmSync(join(root, name), { recursive: true, force: true });
        renameSync(join(adaptersFolder(scratch), name), join(root, name));
      }
    }
    await restorePacks(install, { folder: scratch, snapshot });
    await copyDatabase({ from: snapshot, to: db, progress, signal, finish });
    const last = history.lines.at(-1);
    return { ...contents, ledger: { erased, revoked, endsAt: last ? new Date(last.at).toISOString() : null, unknown } };
  }

  const restored = await inScratch(install, root, async (scratch) => {
    await unpackArchive(path, scratch, signal).catch((error) => {
      signal?.throwIfAborted();
      throw new PostbagError("invalid", `Nothing was restored: ${path} cannot be unpacked (${rootCause(error)}).`);
    });
    return withDatabaseIn(scratch, (snapshot) => restoreFrom(scratch, snapshot));
  });
  await writeLedger(db, folder);
  // A later restore that finds only such a copy must not take it for the whole ledger.
  for (const other of history.paths.filter((other) => other !== entry.ledger)) {
    try {
      appendLines(other, [{ at: Date.now(), ...entry }]);
    } catch {
      progress.note(`${other} cannot be written to. The ledger goes on in ${entry.ledger}.`);
    }
  }
  return restored;
}
