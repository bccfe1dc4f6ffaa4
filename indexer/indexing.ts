import { setTimeout as sleep } from "node:timers/promises";
import { Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import { sql } from "kysely";
import { type Database, inStatements } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import type { Logger, Progress } from "../core/log.ts";
import { INDEXING_QUEUE } from "../core/queues.ts";
import { rebuildContacts } from "./directory/contacts.ts";
import { type Message, messageFromRow } from "./message.ts";
import type { SearchEngine } from "./search/engine.ts";

/** Meilisearch rewrites much of its index for each batch, so few large batches are far quicker than many small ones. */
export const BATCH_MAILS = 5000;
const BATCH_CHARACTERS = 12_000_000;
const POLL_MS = 100;
const PATIENCE_MS = 15_000;

/** A job indexes whatever is waiting, and then rebuilds the contacts of these mailboxes. */
interface IndexingJob {
  mailboxIds: number[];
}

export interface Jobs {
  redis: Redis;
  prefix: string;
}

export async function countUnindexed(db: Database): Promise<number> {
  const row = await db.selectFrom("unindexed").select(db.fn.countAll<number>().as("count")).executeTakeFirstOrThrow();
  return row.count;
}

/** The database is the truth: if the index is gone, it is made again and every message waits for it. */
export async function ensureIndex(db: Database, engine: SearchEngine): Promise<void> {
  if (await engine.exists()) return;
  await sql`insert into unindexed (message_id) select id from messages where true on conflict do nothing`.execute(db);
  await engine.create();
}

async function nextBatch(db: Database): Promise<Message[]> {
  const rows = db.selectFrom("unindexed").innerJoin("messages", "messages.id", "message_id").selectAll("messages");
  const batch: Message[] = [];
  let characters = 0;
  for await (const row of rows.limit(BATCH_MAILS).stream()) {
    batch.push(messageFromRow(row));
    characters += row.text.length;
    if (characters >= BATCH_CHARACTERS) break;
  }
  return batch;
}

/** Safe to repeat or to kill at any point: a message leaves `unindexed` only once Meilisearch has it. */
export async function runIndexing(db: Database, engine: SearchEngine, { mailboxIds }: IndexingJob): Promise<void> {
  await ensureIndex(db, engine);
  for (let left = await countUnindexed(db); left > 0; ) {
    const batch = await nextBatch(db);
    if (!batch.length) break;
    await engine.add(batch);
    for (const ids of inStatements(batch.map(({ id }) => id))) {
      await db.deleteFrom("unindexed").where("message_id", "in", ids).execute();
    }
    left -= batch.length;
  }
  for (const mailboxId of mailboxIds) await rebuildContacts(db, mailboxId);
}

export function startIndexingWorker(parts: { db: Database; engine: SearchEngine; jobs: Jobs; log: Logger }): Worker {
  const { db, engine, jobs, log } = parts;
  const options = { connection: jobs.redis, prefix: jobs.prefix };
  return new Worker<IndexingJob>(INDEXING_QUEUE, ({ data }) => runIndexing(db, engine, data), options)
    .on("completed", (job) => log.info({ job: job.id }, "indexed"))
    .on("failed", (job, error) => log.error({ job: job?.id, cause: error.message }, "indexing failed"))
    .on("error", (error) => log.error({ cause: error.message }, "job queue failed"));
}

export class IndexingQueue {
  private readonly queue: Queue<IndexingJob>;

  constructor({ redis, prefix }: Jobs) {
    const defaultJobOptions = { removeOnComplete: 100, removeOnFail: 100 };
    // Connection errors surface where a command fails.
    this.queue = new Queue<IndexingJob>(INDEXING_QUEUE, { connection: redis, prefix, defaultJobOptions });
    this.queue.on("error", () => undefined);
  }

  /** Starts on what is stored so far, unless that is under way. */
  async nudge(): Promise<void> {
    await this.ask(() => this.queue.add("index", { mailboxIds: [] }, { deduplication: { id: "nudge" } }));
  }

  /** Returns when everything stored is searchable. */
  async finish(db: Database, mailboxIds: number[], progress: Progress): Promise<void> {
    const total = await countUnindexed(db);
    const { id = "" } = await this.ask(() => this.queue.add("index", { mailboxIds }));
    const bar = progress.start("Indexing", total);
    try {
      for (let workerSeen = Date.now(); ; await sleep(POLL_MS)) {
        const state = await this.ask(() => this.queue.getJobState(id));
        bar.update(Math.max(0, total - (await countUnindexed(db))));
        if (state === "completed") return;
        if (state === "failed") throw stopped((await this.ask(() => this.queue.getJob(id)))?.failedReason);
        if (state === "unknown") throw stopped("The job queue lost the job.");
        if (await this.ask(() => this.queue.getWorkersCount())) workerSeen = Date.now();
        if (Date.now() - workerSeen > PATIENCE_MS) throw stopped("No worker is running.");
      }
    } finally {
      bar.stop();
    }
  }

  /** BullMQ waits for a lost Redis without end, and a person at the terminal should not. */
  private ask<Result>(command: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(stopped("The job queue does not answer.")), PATIENCE_MS);
      command()
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  }
}

const stopped = (cause = "The cause is in the worker's log."): PostbagError =>
  new PostbagError("unavailable", `Indexing stopped. ${cause} The mail is stored; \`postbag up\` indexes the rest.`);
