import { Email } from "../../api/people/users.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import {
  type ImportOptions,
  type ImportReport,
  type ImportTarget,
  importMail,
  planImport,
} from "../../indexer/import.ts";
import { BATCH_MAILS, countUnindexed } from "../../indexer/indexing.ts";
import { type Context, finishIndexing, indexingQueue } from "../context.ts";
import { print } from "../output.ts";

/** Returns when the mail is searchable. */
export async function importTargets(context: Context, targets: ImportTarget[]): Promise<ImportReport> {
  const { db, progress } = context;
  const queue = await indexingQueue(context);
  const mailboxIds = new Set<number>();
  async function onStored(mailboxId: number): Promise<void> {
    mailboxIds.add(mailboxId);
    if ((await countUnindexed(db)) >= BATCH_MAILS) await queue.nudge({ mailboxIds: [] });
  }
  const report = await importMail(db, targets, { progress, onStored });
  for (const { name, cause } of report.failures) progress.note(`Skipped ${name}: ${cause}`);
  await finishIndexing(context, queue, [...mailboxIds]);
  return report;
}

export const noMailIn = (path: string): PostbagError =>
  new PostbagError(
    "invalid",
    `There is no readable mail in ${path}. Postbag reads .eml, mbox, Maildir and folders of them.`,
  );

export function reportText({ imported, duplicates, failed, mailboxes }: ImportReport): string {
  const where = mailboxes.length === 1 ? `the mailbox "${mailboxes[0]}"` : `${mailboxes.length} mailboxes`;
  return `Mails imported into ${where}: ${imported}. Already there: ${duplicates}. Unreadable: ${failed}.`;
}

export async function importCommand(
  context: Context,
  path: string,
  options: ImportOptions & { json?: boolean },
): Promise<void> {
  const owner = parse(Email.optional(), options.owner, "--owner");
  const report = await importTargets(context, await planImport(path, { ...options, owner }));
  print(options, report, reportText);
  if (!report.mailboxes.length) throw noMailIn(path);
}
