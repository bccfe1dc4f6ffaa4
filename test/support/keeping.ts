import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ledgerFolderOf, writeLedger } from "../../accounts/erasure/ledger.ts";
import { installOf } from "../../cli/settle.ts";
import { noProgress } from "../../core/log.ts";
import { backUp } from "../../deploy/backup/backup.ts";
import { restore } from "../../deploy/backup/restore.ts";
import { archiveWith } from "./archive.ts";
import { folderWith } from "./files.ts";

export const install = (world) => installOf({ ...world, progress: noProgress });

/** As each command and each change through the API does when it ends. */
export const flush = ({ db, settings }) => writeLedger(db, ledgerFolderOf(settings));

export async function backupOf(world) {
  const file = join(folderWith(), "backup.tar.gz");
  return { file, ...(await backUp(install(world), file)) };
}

/** A new install with this backup in it. `result` is what the restore returned. */
export async function restoredFrom(file, { ledger = undefined, settings = {} } = {}) {
  const world = await archiveWith({}, settings);
  return { ...world, result: await restore(install(world), file, ledger) };
}

/** Each mailbox's subjects. */
export async function subjectsByMailbox(db) {
  const rows = await db
    .selectFrom("mailboxes")
    .leftJoin("messages", "messages.mailbox_id", "mailboxes.id")
    .select(["name", "subject"])
    .execute();
  const subjects = {};
  for (const { name, subject } of rows)
    subjects[name] = [...(subjects[name] ?? []), ...(subject ? [subject] : [])].sort();
  return subjects;
}

/** The files under a folder whose bytes match. */
export const filesHolding = (folder, pattern) =>
  readdirSync(folder, { recursive: true }).filter((name) => {
    const path = join(folder, name);
    return statSync(path, { throwIfNoEntry: false })?.isFile() && pattern.test(readFileSync(path, "latin1"));
  });
