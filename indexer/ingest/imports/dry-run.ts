import type { Database } from "../../../core/database.ts";
import type { Progress } from "../../../core/log.ts";
import { findCopy } from "../copies.ts";
import { type FilesWork, filesFeed } from "../feeds/files.ts";
import { leftOutOf } from "../left-out.ts";
import { arrivalOf, newMessageOf } from "../new-message.ts";
import { releasedIdFinder } from "../released-ids.ts";
import { findStored } from "../store.ts";
import { classify } from "./classify.ts";
import type { ImportPlan } from "./plan.ts";
import { type ImportReport, skip, sumOf } from "./tally.ts";
import { findTarget, namesakes } from "./targets.ts";

/** What an import of files would do. It stores nothing, starts nothing, and does not open attachments. */
export async function dryRun(
  db: Database,
  { origin, options, parts }: ImportPlan,
  progress: Progress,
): Promise<ImportReport> {
  const report: ImportReport = { ...sumOf([]), failed: 0, failures: [] };
  const mailboxes = new Map<string, Awaited<ReturnType<typeof findTarget>>>();
  const seen = new Set<string>();
  const releasedIdsOf = releasedIdFinder(db);
  const bar = progress.start("Reading mail");
  let read = 0;
  for (const work of parts) {
    for await (const item of filesFeed.items(work as FilesWork, { cursor: filesFeed.start() })) {
      bar.update(++read);
      const classified = await classify(item, options);
      if ("cause" in classified) report.failed = report.failures.push({ name: item.name, cause: classified.cause });
      else if ("skipped" in classified) skip(report, classified.skipped);
      else {
        const name = classified.mailbox;
        if (!mailboxes.has(name)) {
          mailboxes.set(name, await findTarget(db, { ...options, name, place: origin }));
          report.mailboxes.push(mailboxes.get(name)?.name ?? (await namesakes(db, name)).freeName);
        }
        const mailboxId = mailboxes.get(name)?.id ?? 0;
        const message = await newMessageOf(mailboxId, classified.parsedMail, { withAttachments: false });
        message.releasedIds = await releasedIdsOf(mailboxId, classified.parsedMail);
        const { id } = message;
        const isStored = (await findStored(db, [id])).size > 0 || !!(await findCopy(db, message));
        const reason = await (await leftOutOf(db, mailboxId))(arrivalOf(message, isStored));
        const isKnown = isStored || seen.has(id + classified.mailbox);
        if (reason) skip(report, reason);
        else report[isKnown ? "duplicates" : "imported"]++;
        seen.add(id + classified.mailbox);
      }
    }
  }
  bar.stop();
  return report;
}
