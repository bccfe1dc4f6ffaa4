// What follows every command, and what the worker does now and then.
import { ledgerFolderOf, writeLedger } from "../accounts/erasure/ledger.ts";
import { rootCause } from "../core/errors.ts";
import type { Install } from "../deploy/backup/backup.ts";
import { sweepScratch } from "../deploy/backup/scratch.ts";
import { originalsOf } from "../indexer/ingest/originals/store.ts";
import type { Context } from "./context.ts";

export const installOf = ({ db, settings, progress }: Context): Install => ({
  db,
  progress,
  home: settings.POSTBAG_HOME,
  originals: originalsOf(settings),
  originalsFolder: settings.POSTBAG_ORIGINALS_FOLDER,
});

/** Writes the ledger, and removes what a killed backup or restore has left. */
export async function tidy(context: Context): Promise<void> {
  await writeLedger(context.db, ledgerFolderOf(context.settings));
  await sweepScratch(installOf(context));
}

/** A failure here does not undo the command, and the next command or the worker tries again. */
export const settle = (context: Context): Promise<void> =>
  tidy(context).catch((error) =>
    context.progress.note(`Writing the ledger, or removing an unfinished backup, failed: ${rootCause(error)}`),
  );
