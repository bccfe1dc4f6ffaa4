import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "bullmq";
import type { Redis } from "ioredis";
import { PostbagError, withDiskExplained } from "./errors.ts";
import type { Logger } from "./log.ts";

const POLL_MS = 100;
const PATIENCE_MS = 15_000;
const UNREAD_SECONDS = 60;

export interface Jobs {
  redis: Redis;
  /** Keeps installs apart that share a Redis. */
  prefix: string;
}

/** A queue, with the types of its jobs. Every job must be safe to repeat, because Redis may be lost at any time. */
export interface JobKind<Data, Result> {
  queue: string;
  /** What to tell someone whose job did not finish. */
  cure: string;
  /** Across all workers. */
  oneAtATime?: boolean;
  /** In one worker. The standard is 1. */
  atOnce?: number;
  /** Its jobs are removed as soon as their result has been read. */
  holdsMail?: boolean;
  types?: [Data, Result];
}

export interface JobQueue<Data, Result> {
  /** Adds a job, unless one that was added this way, with this key, is still under way. */
  nudge(data: Data, key?: string): Promise<void>;
  hasWorkers(): Promise<boolean>;
  /** Why the latest job to fail did so, if that was after this moment. */
  failureSince(moment: number): Promise<string | undefined>;
  /** Adds a job and waits for it. `onPoll` is given the job's own count of its progress. */
  run(data: Data, onPoll: (done: number) => unknown): Promise<Result>;
}

// BullMQ takes a while to load, and most commands never need it.
const bullmq = () => import("bullmq");

export async function openQueue<Data, Result>(
  kind: JobKind<Data, Result>,
  { redis, prefix }: Jobs,
): Promise<JobQueue<Data, Result>> {
  const kept = kind.holdsMail ? { age: UNREAD_SECONDS } : 100;
  const defaultJobOptions = { removeOnComplete: kept, removeOnFail: kept };
  const queue = new (await bullmq()).Queue(kind.queue, { connection: redis, prefix, defaultJobOptions });
  // Connection errors surface where a command fails.
  queue.on("error", () => undefined);
  const stopped = (cause: string) =>
    new PostbagError("unavailable", `The ${kind.queue} job stopped. ${cause} ${kind.cure}`);

  /** BullMQ waits for a lost Redis without end, and a person at the terminal should not. */
  const inTime = <Value>(command: Promise<Value>): Promise<Value> =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(stopped("The job queue does not answer.")), PATIENCE_MS);
      command.then(resolve, reject).finally(() => clearTimeout(timer));
    });

  /** The limit lives in Redis, which may have lost it since the last job. */
  async function add(...job: Parameters<typeof queue.add>): Promise<string> {
    if (kind.oneAtATime) await inTime(queue.setGlobalConcurrency(1));
    return (await inTime(queue.add(...job))).id ?? "";
  }

  const hasWorkers = async (): Promise<boolean> => (await inTime(queue.getWorkersCount())) > 0;

  return {
    hasWorkers,
    async failureSince(moment) {
      const [job] = await inTime(queue.getFailed(0, 0));
      return job?.finishedOn && job.finishedOn >= moment ? job.failedReason : undefined;
    },
    async nudge(data, key = "nudge") {
      await add("nudge", data, { deduplication: { id: key } });
    },
    async run(data, onPoll) {
      const id = await add("run", data);
      for (let workerSeen = Date.now(); Date.now() - workerSeen < PATIENCE_MS; await sleep(POLL_MS)) {
        const job = await inTime(queue.getJob(id));
        if (!job) throw stopped("The job queue lost it.");
        await onPoll(Number(job.progress));
        if (job.finishedOn && kind.holdsMail) await inTime(queue.remove(id));
        if (job.failedReason) throw stopped(job.failedReason);
        if (job.finishedOn) return job.returnvalue;
        if (await hasWorkers()) workerSeen = Date.now();
      }
      throw stopped("No worker is running.");
    },
  };
}

/** Works on jobs, and returns the function that stops it. */
export async function startWorker<Data, Result>(
  { queue, atOnce = 1 }: JobKind<Data, Result>,
  { redis, prefix }: Jobs,
  log: Logger,
  work: (data: Data, report: (done: number) => Promise<void>) => Promise<Result>,
): Promise<() => Promise<void>> {
  const workOn = (job: Job<Data>): Promise<Result> =>
    work(job.data, (done) => job.updateProgress(done)).catch((error) => Promise.reject(withDiskExplained(error)));
  const worker = new (await bullmq()).Worker<Data>(queue, workOn, { connection: redis, prefix, concurrency: atOnce })
    .on("completed", (job) => log.debug({ queue, job: job.id }, "job done"))
    .on("failed", (job, error) => log.error({ queue, job: job?.id, cause: error.message }, "job failed"))
    .on("error", (error) => log.error({ queue, cause: error.message }, "job queue failed"));
  await worker.waitUntilReady();
  return () => worker.close();
}
