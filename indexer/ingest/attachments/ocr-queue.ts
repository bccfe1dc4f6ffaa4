// Reads the pictures and scans of stored mail in the background. Their bytes come from the mail's original.
import { type Database, transact } from "../../../core/database.ts";
import { rootCause } from "../../../core/errors.ts";
import type { JobKind } from "../../../core/queues.ts";
import { findRow, updateRows } from "../../../core/statements.ts";
import { type Message, messageFromRow } from "../../message.ts";
import type { Originals } from "../originals/packs.ts";
import { attachmentsIn, readOriginal } from "../originals/read.ts";
import { tidyText } from "../parsing/parsed-mail.ts";
import { markChanged } from "../store.ts";
import { withinLimits } from "./extract.ts";
import { isPicture, type Ocr } from "./ocr.ts";
import { ocrFault, prepareOcr } from "./ocr-faults.ts";
import { needsOcr, SCAN } from "./unreadable.ts";

const RETRY_MS = 3_600_000;

export const OCR_JOBS: JobKind<null, void> = { queue: "ocr", cure: "The next job goes on.", oneAtATime: true };

/** Mail without an original waits until an import brings one. */
export const nextForOcr = (db: Database) =>
  db
    .selectFrom("ocr_queue")
    .innerJoin("originals", "originals.message_id", "ocr_queue.message_id")
    .select("ocr_queue.message_id")
    .limit(1)
    .executeTakeFirst();

/** Whether there is a picture to read, and OCR has not failed to start a short while ago. */
export async function isOcrDue(db: Database, { languages }: Ocr): Promise<boolean> {
  const { tried_at = 0 } = (await ocrFault(db, languages)) ?? {};
  return Date.now() - tried_at > RETRY_MS && Boolean(await nextForOcr(db));
}

interface OcrParts extends Originals {
  ocr: Ocr;
  signal: AbortSignal;
}

/** Changes `message`, and returns whether it has gained any text. */
async function addOcrTexts({ ocr, signal }: OcrParts, message: Message, original: Buffer): Promise<boolean> {
  const { attachments, attachmentTexts: texts } = message;
  const positions = attachments.flatMap((attachment, at) => (needsOcr(attachment) ? [at] : []));
  const files = await attachmentsIn(original, positions).catch(() => []);
  let hasGained = false;
  for (const [index, at] of positions.entries()) {
    const [file, attachment] = [files[index], attachments[at]];
    if (!file || !attachment || !(attachment.unreadable === SCAN || isPicture(file.bytes))) continue;
    const read = await ocr.read(file.bytes, signal).catch((error) => {
      signal.throwIfAborted();
      return { text: "", unreadable: `OCR could not read it: ${rootCause(error).split("\n")[0]?.slice(0, 200)}` };
    });
    const { text, unreadable = read.unreadable } = withinLimits(tidyText(read.text), texts);
    if (!text && !unreadable) continue;
    attachments[at] = { ...attachment, unreadable };
    texts[at] = text;
    hasGained = true;
  }
  return hasGained;
}

/** Works until the queue is empty. */
export async function runOcr(parts: OcrParts): Promise<void> {
  const { db, ocr, signal } = parts;
  await prepareOcr(db, ocr);
  for (let next = await nextForOcr(db); next && !signal.aborted; next = await nextForOcr(db)) {
    const id = next.message_id;
    const row = await findRow(db, "messages", { id });
    const original = row && (await readOriginal(parts, { mailboxIds: [row.mailbox_id] }, id));
    if (!row || !original) continue;
    const message = messageFromRow(row);
    const hasGained = await addOcrTexts(parts, message, original);
    await transact(db, async (db) => {
      // The message may have been deleted meanwhile, and its place in the queue with it.
      const { numDeletedRows } = await db.deleteFrom("ocr_queue").where("message_id", "=", id).executeTakeFirst();
      if (!numDeletedRows || !hasGained) return;
      const attachments = JSON.stringify(message.attachments);
      const attachment_texts = JSON.stringify(message.attachmentTexts);
      await updateRows(db, "messages", { id }, { attachments, attachment_texts });
      await markChanged(db, id);
    });
  }
}
