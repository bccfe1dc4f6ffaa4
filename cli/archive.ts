// Makes stored mail searchable, and opens it for searching.
import pLimit from "p-limit";
import type { JobQueue } from "../core/queues.ts";
import { untilNoSearch } from "../core/searching.ts";
import { countUnindexed, INDEXING, type IndexingJob, staleMailboxes } from "../indexer/ingest/indexing.ts";
import { embedBatch, embeddingProgress, requestEmbeddings } from "../indexer/retrieval/embeddings/compute.ts";
import type { Embedder } from "../indexer/retrieval/encoders.ts";
import type { Archive } from "../indexer/retrieval/search/search.ts";
import { archiveOf, type Context, engineOf, optionalEncoder, withServices } from "./context.ts";
import { queueWorkedBy } from "./workers.ts";

/** Starts the worker and what it needs. Their addresses are checked first, so that a wrong one is named at once. */
export async function indexingQueue(given: Context): Promise<JobQueue<IndexingJob, void>> {
  await (await engineOf(await withServices(given, ["search"]))).exists();
  return queueWorkedBy(given, "worker", INDEXING);
}

/** Returns when all stored mail is searchable, and the contacts that it has changed are rebuilt. */
export async function finishIndexing({ db, progress }: Context, queue: JobQueue<IndexingJob, void>): Promise<void> {
  const mailboxIds = await staleMailboxes(db);
  const total = await countUnindexed(db);
  const bar = progress.start("Indexing", total);
  await queue
    .run({ mailboxIds }, async () => bar.update(Math.max(0, total - (await countUnindexed(db)))))
    .finally(bar.stop);
}

/** Indexes whatever waits, or everything if the index is gone. */
export const catchUp = async (context: Context): Promise<void> => finishIndexing(context, await indexingQueue(context));

export async function openArchive(given: Context, { searchesNow = false } = {}): Promise<Archive> {
  const archive = await archiveOf(await withServices(given, ["search"]), { searchesNow });
  const state = await archive.engine.state();
  if (state === "missing") await catchUp(given);
  // The worker rebuilds an outdated index by itself, while this one still answers.
  else if (state === "outdated") await indexingQueue(given);
  return archive;
}

/** Returns when these mailboxes are embedded. It does that itself, because the worker does it only on an idle processor. */
export async function finishEmbedding({ db, progress }: Context, { embedder }: Archive, mailboxIds: readonly number[]) {
  if (!embedder) return;
  for (const id of new Set(mailboxIds)) await requestEmbeddings(db, embedder.name, id);
  const all = await embeddingProgress(db);
  const behind = all.filter(({ mailboxId, waiting }) => waiting && mailboxIds.includes(mailboxId));
  if (!behind.length) return;
  const total = behind.reduce((sum, { waiting }) => sum + waiting, 0);
  const bar = progress.start("Embedding", total);
  let done = 0;
  try {
    for (const { mailboxId } of behind) {
      for (let mails = 1; mails > 0; done += mails) {
        bar.update(done);
        mails = await embedBatch(db, embedder, mailboxId);
      }
    }
  } finally {
    bar.stop();
  }
}

/** The worker's embedder, which runs at a low priority on half the cores, and waits before each passage while people search. */
export const backgroundEmbedderOf = (context: Context): Promise<Embedder | undefined> =>
  optionalEncoder(context, "POSTBAG_EMBEDDER", async (store, path, threads) => {
    const { loadEmbedder } = await import("../models/encoder/embedder.ts");
    const inTurn = pLimit(Math.ceil(threads / 2));
    const { name, embed } = await loadEmbedder(store, path, inTurn.concurrency, "low");
    const whenQuiet: Embedder["embed"] = (kind, text) =>
      inTurn(() => untilNoSearch(context.settings.POSTBAG_HOME).then(() => embed(kind, text)));
    return { name, embed: whenQuiet };
  });
