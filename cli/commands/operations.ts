import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { limitsOf } from "../../agent/limits.ts";
import { PostbagError } from "../../core/errors.ts";
import * as backups from "../../deploy/backup/backup.ts";
import { removeEarlierCopies } from "../../deploy/backup/originals.ts";
import * as restoring from "../../deploy/backup/restore.ts";
import { writeBundle } from "../../deploy/bundle.ts";
import { stopStack } from "../../deploy/local/stack.ts";
import { runCheckup } from "../../trainer/evaluation/checkups/checkup.ts";
import { catchUp, openArchive } from "../archive.ts";
import { type Context, modelsOf, presenceOf, withServices } from "../context.ts";
import { columns, done, type JsonOption, print } from "../output.ts";
import { installOf } from "../settle.ts";
import { openJudge } from "../trainer-parts.ts";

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

export async function backup(context: Context, file: string, options: JsonOption): Promise<void> {
  const made = await stoppable(context, (install) => backups.backUp(install, resolve(file)));
  const ledger = `A restore also needs the latest ${made.ledger}, which lists erasures, revocations and holds.`;
  print(options, { file: resolve(file), ...made }, () => `Backed up to ${file}. ${contentsText(made)}\n${ledger}`);
}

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

export async function restore(
  context: Context,
  file: string,
  options: JsonOption & { ledger?: string },
): Promise<void> {
  const ledger = options.ledger && resolve(options.ledger);
  const restored = await stoppable(context, (install) => restoring.restore(install, resolve(file), ledger));
  context.progress.note(ledgerText(restored.ledger));
  await removePredecessor(context);
  await catchUp(context);
  print(options, restored, () => `Restored, and searchable. ${contentsText(restored)}`);
}

export async function moveDatabase(context: Context, options: JsonOption): Promise<void> {
  const { DATABASE_URL, POSTBAG_HOME } = context.settings;
  if (!DATABASE_URL) throw new PostbagError("invalid", "Set DATABASE_URL to an empty PostgreSQL database first.");
  // What they wrote to the old database during the copy would be lost.
  await stopStack(POSTBAG_HOME);
  const rows = await backups.moveToServer(installOf(context));
  const next =
    "Keep DATABASE_URL set, and run `postbag up`. Then delete postbag.db, which no deletion will reach any more.";
  print(options, { rows }, () => `Moved ${rows} rows. ${next}`);
}

export async function bundle({ settings, progress }: Context, folder: string, options: JsonOption): Promise<void> {
  await writeBundle(settings, progress, resolve(folder));
  done(options, `Copy ${folder} with its links intact, as tar does, and run the "postbag" in it.`);
}

export async function checkup(given: Context, options: JsonOption): Promise<void> {
  const context = await withServices(given, ["search", "model"]);
  const { settings } = context;
  const agent = { archive: await openArchive(context), limits: limitsOf(settings) };
  const parts = {
    agent,
    settings,
    models: modelsOf(context),
    judge: await openJudge(context),
    presence: await presenceOf(context),
  };
  const { live, reference, alerts } = await runCheckup(parts, Date.now(), new AbortController().signal);
  const results = [live, ...(reference ? [reference] : [])].map(({ right: _, ...figures }) => figures);
  print(options, { results, alerts }, () => {
    const rows = results.map(({ model, questions, accuracy, medianMs }) => [
      model,
      `${questions}`,
      accuracy?.toFixed(2) ?? "–",
      `${medianMs}`,
    ]);
    return [columns([["MODEL", "QUESTIONS", "ACCURACY", "MEDIAN MS"], ...rows]), ...alerts].join("\n");
  });
}
