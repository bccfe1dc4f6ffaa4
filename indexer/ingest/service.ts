import type { Database } from "../../core/database.ts";
import type { Logger } from "../../core/log.ts";
import { type Jobs, openQueue, startWorker } from "../../core/queues.ts";
import { type Chore, repeat } from "../../core/repeat.ts";
import type { Vault } from "../../core/secrets.ts";
import { findRow } from "../../core/statements.ts";
import type { SearchEngine } from "../retrieval/search/engine.ts";
import type { Ocr } from "./attachments/ocr.ts";
import { isOcrDue, OCR_JOBS, runOcr } from "./attachments/ocr-queue.ts";
import { dueParts } from "./imports/parts.ts";
import { IMPORTS, takeUpPart } from "./imports/run.ts";
import { BATCH_MAILS, countUnindexed, INDEXING, runIndexing, staleMailboxes } from "./indexing.ts";
import type { OriginalStore } from "./originals/store.ts";
import { needsSweep, SWEEP, sweepOriginals } from "./originals/sweep.ts";
import { isPurgeDue } from "./purge.ts";
import { dueRereads, REREADS, rereadMail } from "./reread.ts";
import type { Tenancy } from "./tenants/directory.ts";

const TEND_MS = 250;
const TEND_ORIGINALS_MS = 3000;
const CHECK_INDEX_MS = 15_000;
/** While an import runs, or stored mail is read again, mail waits this long at most for a full batch. */
const MAX_LAG_MS = 20_000;
/** Several parts run at once, so that a source's turn never waits for a large file to end. */
const PARTS_AT_ONCE = 3;
const MAX_QUEUED_PARTS = 50;

export interface IndexerParts {
  db: Database;
  engine: SearchEngine;
  jobs: Jobs;
  vault: Vault;
  originals: OriginalStore;
  /** Without OCR, pictures and scans wait in their queue. */
  ocr?: Ocr | undefined;
  tenancy?: Tenancy;
  log: Logger;
  /** More to do now and then, from the layers above. */
  chores?: Chore[];
}

/** Runs imports and indexing, and returns the function that stops them. Any number may run at once. */
export async function startIndexer(parts: IndexerParts): Promise<() => Promise<unknown>> {
  const { db, engine, jobs, ocr, log, chores = [] } = parts;
  const shutdown = new AbortController();
  const { signal } = shutdown;
  const worker = { ...parts, signal };
  const stopWorkers = [
    await startWorker(INDEXING, jobs, log, (job, report) => runIndexing(db, engine, job, report)),
    await startWorker({ ...IMPORTS, atOnce: PARTS_AT_ONCE }, jobs, log, async () => void (await takeUpPart(worker))),
    await startWorker(SWEEP, jobs, log, () => sweepOriginals(parts)),
    await startWorker(REREADS, jobs, log, () => rereadMail(parts, log, signal)),
    ...(ocr ? [await startWorker(OCR_JOBS, jobs, log, () => runOcr({ ...worker, ocr }))] : []),
  ];
  const [sweeps, ocrJobs] = [await openQueue(SWEEP, jobs), await openQueue(OCR_JOBS, jobs)];
  const [imports, indexing] = [await openQueue(IMPORTS, jobs), await openQueue(INDEXING, jobs)];
  const rereads = await openQueue(REREADS, jobs);
  const startedAt = Date.now();
  let caughtUpAt = startedAt;

  /** The database says what is due, so work is taken up again after a kill or the loss of Redis. */
  async function tendImports(): Promise<void> {
    const due = await dueParts(db).select(["import_parts.id", "due_at"]).limit(MAX_QUEUED_PARTS).execute();
    for (const { id, due_at } of due) await imports.nudge(null, `${id}-${due_at}-${startedAt}`);
  }

  async function tendIndex(): Promise<void> {
    const waiting = await countUnindexed(db);
    const held = await db.selectFrom("import_parts").select("id").where("holder", "is not", null).executeTakeFirst();
    const isImporting = !!held || (await dueRereads(db, 1)).length > 0;
    if (!waiting) caughtUpAt = Date.now();
    if (isImporting && waiting < BATCH_MAILS && Date.now() - caughtUpAt < MAX_LAG_MS) return;
    const mailboxIds = isImporting ? [] : await staleMailboxes(db);
    if (!waiting && !mailboxIds.length && !(await findRow(db, "unindexing"))) return;
    await indexing.nudge({ mailboxIds });
    caughtUpAt = Date.now();
  }

  async function checkIndex(): Promise<void> {
    if ((await engine.state()) !== "current" || (await isPurgeDue(db))) await indexing.nudge({ mailboxIds: [] });
  }

  async function tendOriginals(): Promise<void> {
    if ((await dueRereads(db, 1)).length) await rereads.nudge(null);
    if (await needsSweep(db)) await sweeps.nudge(null);
    if (ocr && (await isOcrDue(db, ocr))) await ocrJobs.nudge(null);
  }

  const own = [
    { name: "tending originals", work: tendOriginals, idleMs: TEND_ORIGINALS_MS },
    { name: "tending imports", work: tendImports, idleMs: TEND_MS },
    { name: "tending the index", work: tendIndex, idleMs: 4 * TEND_MS },
    { name: "checking the index", work: checkIndex, idleMs: CHECK_INDEX_MS },
  ];
  const loops = repeat([...own, ...chores], log, signal);
  return () => {
    shutdown.abort();
    return Promise.all([loops, ...stopWorkers.map((stop) => stop())]);
  };
}
