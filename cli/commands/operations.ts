import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command } from "@commander-js/extra-typings";
import { PostbagError } from "../../core/errors.ts";
import * as backups from "../../deploy/backup/backup.ts";
import { removeEarlierCopies } from "../../deploy/backup/originals.ts";
import * as restoring from "../../deploy/backup/restore.ts";
import { writeBundle } from "../../deploy/bundle.ts";
import { stopStack } from "../../deploy/local/stack.ts";
import { catchUp } from "../archive.ts";
import type { Context } from "../context.ts";
import { installOf } from "../settle.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Lets work that holds a copy of the archive remove it when the command is stopped. A second signal ends it at once. */
function stoppable<Result>(context: Context, work: (install: backups.Install) => Promise<Result>): Promise<Result> {
  const stopping = new AbortController();
  const stop = () => stopping.abort(new PostbagError("unavailable", "It was stopped, and nothing was changed."));
  for (const signal of STOP_SIGNALS) process.once(signal, stop);
  return work({ ...installOf(context), signal: stopping.signal }).finally(() => {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  });
}

const contentsText = ({ messages, adapters }: backups.Contents): string =>
  `Mails: ${messages}. Adapters: ${adapters.join(", ") || "none"}.`;

export const backup = (command: Command): void =>
  command.argument("<file>").audited(async (context, file) => {
    const made = await stoppable(context, (install) => backups.backUp(install, resolve(file)));
    const ledger = `A restore also needs the latest ${made.ledger}, which lists erasures, revocations and holds.`;
    return { value: { file: resolve(file), ...made }, text: `Backed up to ${file}. ${contentsText(made)}\n${ledger}` };
  });

function ledgerText({ endsAt, erased, revoked, unknown }: restoring.Restored["ledger"]): string {
  const replayed = `Replayed the ledger, which ends at ${endsAt}. Mails erased again: ${erased}. Rights ended again: ${revoked}.`;
  const cure = "Do them again, and then run `postbag confirm-restore`. Until then no mail expires.";
  return [endsAt && replayed, unknown && `${unknown} ${cure}`].filter(Boolean).join("\n");
}

/** A home whose database was lost still has that one's index and originals. Servers may be shared, and are left alone. */
async function removePredecessor({ db, settings, progress }: Context): Promise<void> {
  const home = settings.POSTBAG_HOME;
  if (!settings.MEILI_URL) {
    await stopStack(home, ["search"]);
    rmSync(join(home, "search"), { recursive: true, force: true });
  }
  if (settings.DATABASE_URL) return;
  for (const folder of await removeEarlierCopies(db, join(home, "originals")))
    progress.note(
      `${folder} has the originals of mail that came after the backup. Delete it once that mail is imported again.`,
    );
}

export const restore = (command: Command): void =>
  command
    .argument("<file>")
    .option("--ledger <file>", "the ledger that lists them (default: this install's, and the backed-up one's)")
    .run(async (context, file, options) => {
      const ledger = options.ledger && resolve(options.ledger);
      const value = await stoppable(context, (install) => restoring.restore(install, resolve(file), ledger));
      context.progress.note(ledgerText(value.ledger));
      await removePredecessor(context);
      await catchUp(context);
      return { value, text: `Restored, and searchable. ${contentsText(value)}` };
    });

export const moveDatabase = (command: Command): void =>
  command.run(async (context) => {
    const { DATABASE_URL, POSTBAG_HOME } = context.settings;
    if (!DATABASE_URL) throw new PostbagError("invalid", "Set DATABASE_URL to an empty PostgreSQL database first.");
    // What they wrote to the old database during the copy would be lost.
    await stopStack(POSTBAG_HOME);
    const rows = await backups.moveToServer(installOf(context));
    const next =
      "Keep DATABASE_URL set, and run `postbag up`. Then delete postbag.db, which no deletion will reach any more.";
    return { value: { rows }, text: `Moved ${rows} rows. ${next}` };
  });

export const bundle = (command: Command): void =>
  command.argument("<folder>").run(async ({ settings, progress }, folder) => {
    await writeBundle(settings, progress, resolve(folder));
    return `Copy ${folder} with its links intact, as tar does, and run the "postbag" in it.`;
  });
