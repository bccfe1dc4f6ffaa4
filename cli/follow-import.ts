// Waits for an import, and says how it went.
import { setTimeout as sleep } from "node:timers/promises";
import { PostbagError } from "../core/errors.ts";
import { IMPORTS } from "../indexer/ingest/imports/run.ts";
import * as imports from "../indexer/ingest/imports/store.ts";
import type { ImportReport } from "../indexer/ingest/imports/tally.ts";
import { finishIndexing, indexingQueue } from "./archive.ts";
import type { Context } from "./context.ts";
import type { Output } from "./output.ts";
import { queueWorkedBy, watchWorkers } from "./workers.ts";

const POLL_MS = 200;
const NAMED_FAILURES = 20;

/** Workers do the import, so it goes on if this command is interrupted. Returns when its mail is searchable. */
export async function follow(context: Context, start: () => Promise<number>): Promise<ImportReport & { id: number }> {
  const { db, progress } = context;
  const queue = await indexingQueue(context);
  const stopped = "The worker has stopped. Run this again to go on from there.";
  const requireWorker = watchWorkers(await queueWorkedBy(context, "worker", IMPORTS), stopped);
  const startedAt = Date.now();
  const id = await start();
  const bar = progress.start("Reading mail");
  let view = await imports.viewImport(db, id, startedAt);
  try {
    for (; view.state === "running"; view = await imports.viewImport(db, id, startedAt)) {
      bar.update(view.imported + view.duplicates + view.failed);
      await requireWorker();
      await sleep(POLL_MS);
    }
  } finally {
    bar.stop();
  }

  await finishIndexing(context, queue);
  const cure = (command: string): string => `\`postbag imports ${command} ${id}\` goes on with it.`;
  if (view.state === "paused") throw new PostbagError("conflict", `Import ${id} has been paused. ${cure("resume")}`);
  if (view.error) throw new PostbagError("unavailable", `Import ${id} has stopped. ${view.error}\n${cure("retry")}`);
  const { imported, duplicates, failed, skipped, unreadableAttachments, mailboxes } = view;
  const failures = await imports.failuresOf(db, id);
  return { id, imported, duplicates, failed, skipped, unreadableAttachments, mailboxes, failures };
}

export function reportText(report: ImportReport): string {
  const { imported, duplicates, failed, skipped, unreadableAttachments, mailboxes } = report;
  const where = mailboxes.length === 1 ? `the mailbox "${mailboxes[0]}"` : `${mailboxes.length} mailboxes`;
  const lines = [`Mails imported into ${where}: ${imported}. Already there: ${duplicates}. Unreadable: ${failed}.`];
  for (const [reason, count] of Object.entries(skipped)) lines.push(`Left out, as ${reason}: ${count}.`);
  if (unreadableAttachments)
    lines.push(`Attachments that are searchable by name only, such as pictures: ${unreadableAttachments}.`);
  return lines.join("\n");
}

export function reportOutput({ progress }: Context, report: ImportReport, preface = ""): Output {
  for (const { name, cause } of report.failures.slice(0, NAMED_FAILURES)) progress.note(`Skipped ${name}: ${cause}`);
  if (report.failed > NAMED_FAILURES) progress.note(`And ${report.failed - NAMED_FAILURES} more, which --json lists.`);
  return { value: report, text: preface + reportText(report) };
}

/** Makes a change to an import that sets it going, and follows it. */
export async function followChange(context: Context, id: number, change: () => Promise<unknown>, preface: string) {
  return reportOutput(context, await follow(context, () => change().then(() => id)), preface);
}
