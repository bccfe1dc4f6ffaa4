// OCR that cannot start, as with a wrong language. Admins are told once, and the pictures wait in their queue.
import { raiseAlert } from "../../../core/alerts.ts";
import type { Database } from "../../../core/database.ts";
import { rootCause } from "../../../core/errors.ts";
import { findRow, upsert } from "../../../core/statements.ts";
import type { Ocr } from "./ocr.ts";

export const ocrFault = (db: Database, languages: string) => findRow(db, "ocr_faults", { languages });

/** Throws, and records why, if OCR cannot start. */
export async function prepareOcr(db: Database, { languages, prepare }: Ocr): Promise<void> {
  try {
    await prepare();
  } catch (error) {
    const fault = { languages, cause: rootCause(error), tried_at: Date.now() };
    if (!(await ocrFault(db, languages))) await raiseAlert(db, `Pictures and scans are not being read. ${fault.cause}`);
    await upsert(db, "ocr_faults", ["languages"], fault);
    throw error;
  }
  await db.deleteFrom("ocr_faults").execute();
}
