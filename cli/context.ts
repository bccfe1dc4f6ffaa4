// Wires the parts together for one command.

import { PROMPT_VERSION } from "../agent/prompt.ts";
import { type Database, installName, openDatabase } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import type { Progress } from "../core/log.ts";
import { type JobQueue, type Jobs, openQueue } from "../core/queues.ts";
import { connectRedis } from "../core/redis.ts";
import type { Settings } from "../core/settings.ts";
import type { ServiceName } from "../deploy/local/services.ts";
import { startStack } from "../deploy/local/stack.ts";
import { countUnindexed, INDEXING, type IndexingJob, staleMailboxes } from "../indexer/indexing.ts";
import { SearchEngine } from "../indexer/search/engine.ts";
import type { Reranker } from "../indexer/search/rank.ts";
import type { Archive } from "../indexer/search/search.ts";
import type { ChatModel } from "../models/client.ts";
import { loadReranker } from "../models/encoder/cross-encoder.ts";
import { Models } from "../models/serving.ts";
import { modelStore } from "../models/store.ts";

export interface Context {
  settings: Settings;
  db: Database;
  progress: Progress;
}

export async function openContext(settings: Settings, progress: Progress): Promise<Context> {
  return { settings, progress, db: await openDatabase(settings.POSTBAG_HOME) };
}

/** The same context, with these services running and their addresses in its settings. */
export async function withServices(context: Context, names: readonly ServiceName[], refresh = false): Promise<Context> {
  return { ...context, settings: await startStack(names, { ...context, refresh }) };
}

export function required<Name extends keyof Settings>(settings: Settings, name: Name): NonNullable<Settings[Name]> {
  const value = settings[name];
  if (value === undefined)
    throw new PostbagError("invalid", `${name} is not set. Set it, or let \`postbag up\` start everything.`);
  return value;
}

export async function engineOf({ settings, db }: Context): Promise<SearchEngine> {
  return new SearchEngine({
    url: required(settings, "MEILI_URL"),
    key: settings.MEILI_KEY,
    index: await installName(db),
  });
}

export async function jobsOf({ settings, db }: Context): Promise<Jobs> {
  return { redis: await connectRedis(required(settings, "REDIS_URL")), prefix: await installName(db) };
}

export const modelsOf = ({ settings, db }: Context): Models =>
  new Models(db, { ...settings, MODEL_URL: required(settings, "MODEL_URL") }, PROMPT_VERSION);

/** Without a name, the live model. "base" is the untrained one. */
export const modelOf = (context: Context, name?: string): Promise<ChatModel> => modelsOf(context).open(name);

/** Search is a little worse without the reranker, which is no reason to stop where it cannot be downloaded. */
export async function rerankerOf({ settings, progress }: Context): Promise<Reranker | undefined> {
  if (settings.POSTBAG_RERANKER === "off") return undefined;
  return loadReranker(modelStore(settings, progress), settings.POSTBAG_RERANKER, settings.POSTBAG_THREADS).catch(
    (error) => {
      if (!(error instanceof PostbagError && error.code === "unavailable")) throw error;
      progress.note(`${error.message} Ranking by keywords alone. POSTBAG_RERANKER takes a folder, or "off".`);
      return undefined;
    },
  );
}

/** Starts the worker and what it needs. Their addresses are checked first, so that a wrong one is named at once. */
export async function indexingQueue(given: Context): Promise<JobQueue<IndexingJob, void>> {
  const context = await withServices(given, ["search", "queue"]);
  await (await engineOf(context)).exists();
  const jobs = await jobsOf(context);
  await withServices(given, ["worker"]);
  return openQueue(INDEXING, jobs);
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

export async function openArchive(given: Context): Promise<Archive> {
  const engine = await engineOf(await withServices(given, ["search"]));
  if (!(await engine.exists())) await catchUp(given);
  return { db: given.db, engine, reranker: await rerankerOf(given) };
}

export const openModel = async (context: Context, name?: string): Promise<ChatModel> =>
  modelOf(await withServices(context, ["model"]), name);
