import { expect, test } from "vitest";
import { noProgress } from "../../core/log.ts";
import { ocrOf } from "../../deploy/ocr.ts";
import { ocrFault } from "../../indexer/ingest/attachments/ocr-faults.ts";
import { isOcrDue, runOcr } from "../../indexer/ingest/attachments/ocr-queue.ts";
import { mailWith, pdfOf } from "../support/documents.ts";
import { imported } from "../support/imported.ts";

test("a wrong OCR language is told once and not tried over and over, and the right one goes on at once", async () => {
  const { db, importer, settings } = await imported({ mail: mailWith({ "scan.pdf": pdfOf("") }) });
  const [wrong, right] = ["german", "eng"].map((POSTBAG_OCR) => ocrOf({ ...settings, POSTBAG_OCR }, noProgress));
  expect(await isOcrDue(db, wrong)).toBe(true);
  for (const _ of [1, 2]) await expect(runOcr({ ...importer, ocr: wrong })).rejects.toThrow(/no language "german"/);
  expect(await db.selectFrom("alerts").select("text").execute()).toEqual([
    { text: expect.stringMatching(/not being read.*"german"/) },
  ]);
  expect([await isOcrDue(db, wrong), await isOcrDue(db, right)]).toEqual([false, true]);
  await runOcr({ ...importer, ocr: right });
  expect([await ocrFault(db, "german"), await isOcrDue(db, right)]).toEqual([undefined, false]);
}, 600_000);
