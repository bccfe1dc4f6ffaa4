// Queues what people send before any work is done, and takes over the jobs whose lease has run out.
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import { Admission, ChatJob } from "../../core/chat-schemas.ts";
import { rootCause } from "../../core/errors.ts";
import type { Logger } from "../../core/log.ts";
import { MAX_QUESTION_CHARACTERS } from "../../core/schemas.ts";
import { type ApiAddress, Connection, path } from "../api/connection.ts";
import type { Platform } from "../platform.ts";
import { carryOut, privateOrigin } from "./conversation.ts";
import { Job, type PersonJob } from "./jobs.ts";

const RENEW_MS = 500;
/** Nobody would ask again for a brief or a notice, so those outlast some minutes of a platform's outage. */
const MAX_ATTEMPTS = { asked: 5, unasked: 60 };
const SHUTDOWN_MS = 2000;
const LIMITED = "That is more than I can take from one person. Try again in a minute.";

export interface Inbox {
  /** Returns once the job is safely queued, which is when a platform may be told that it has arrived. Never throws. */
  receive(key: string, job: PersonJob): Promise<void>;
  stop(): Promise<void>;
}

/** Whether a job has mail searched or read. Such jobs count towards a person's rate limit, and may take long. */
const isAsking = (job: Job): boolean =>
  (job.kind === "message" && !job.origin.home) ||
  job.kind === "hint" ||
  (job.kind === "press" && /^(open|whole|download|retry|ask|brief)\b/.test(job.action));

/** One account's other jobs keep their order: a change of mind is two events, and so is a double click. */
const laneOf = (job: Job): string | undefined =>
  "origin" in job && ["reaction", "press", "form"].includes(job.kind) && !isAsking(job)
    ? job.origin.account
    : undefined;

function inLane(lanes: Map<string, Promise<void>>, lane: string | undefined, work: () => Promise<void>): Promise<void> {
  if (lane === undefined) return work();
  const last = (lanes.get(lane) ?? Promise.resolve()).then(work, work).finally(() => {
    if (lanes.get(lane) === last) lanes.delete(lane);
  });
  lanes.set(lane, last);
  return last;
}

export function openInbox(platform: Platform, address: ApiAddress, log: Logger): Inbox {
  const api = new Connection(address);
  const shutdown = new AbortController();
  const { signal } = shutdown;
  const working = new Map<string, Promise<void>>();
  const [arriving, doing] = [new Map<string, Promise<void>>(), new Map<string, Promise<void>>()];
  // The API recognises repeated deliveries. This cache covers those that came while the API was down.
  const turnedAway = new LRUCache<string, true>({ max: 10_000 });
  const warn = (what: string) => (error: unknown) => log.warn({ cause: rootCause(error) }, what);

  function start(key: string, job: Job, attempts: number): void {
    const save = async (payload: Job): Promise<void> =>
      void (await api.send(path`PUT /v1/bot/jobs/${key}`, { payload }));
    const work = async (): Promise<void> => {
      await carryOut({ key, isRetry: attempts > 1, platform, signal, address, log, save, follow: queue }, job).catch(
        (error) => {
          // A job may outlive any number of restarts, but one that keeps failing is given up.
          if (attempts < MAX_ATTEMPTS["origin" in job ? "asked" : "unasked"] || signal.aborted) throw error;
          warn("job given up")(error);
        },
      );
      await api.send(path`DELETE /v1/bot/jobs/${key}`);
    };
    const done = inLane(doing, laneOf(job), work).catch(warn("job left for another try"));
    working.set(
      key,
      done.finally(() => working.delete(key)),
    );
  }

  async function turnAway(key: string, job: PersonJob, text: string): Promise<void> {
    if (turnedAway.has(key)) return;
    turnedAway.set(key, true);
    await platform.show(await privateOrigin(platform, job), { text }, { key });
  }

  async function queue(key: string, job: Job): Promise<void> {
    const account = "origin" in job && isAsking(job) ? `${platform.name}:${job.origin.account}` : undefined;
    const { admission } = await api.read(Admission, "POST /v1/bot/jobs", {
      key,
      platform: platform.name,
      account,
      payload: job,
    });
    if (admission === "taken") start(key, job, 1);
    if (admission === "limited" && "origin" in job) turnAway(key, job, LIMITED).catch(warn("person not reached"));
  }

  const renewing = (async () => {
    for (let wasDown = false; !signal.aborted; await sleep(RENEW_MS, undefined, { signal }).catch(() => undefined)) {
      try {
        const taking = { platform: platform.name, working: [...working.keys()] };
        const { jobs } = await api.read(z.object({ jobs: z.array(ChatJob) }), "POST /v1/bot/jobs/take", taking);
        for (const { key, payload, attempts } of jobs) if (!working.has(key)) start(key, Job.parse(payload), attempts);
        wasDown = false;
      } catch (error) {
        if (!wasDown) warn("cannot take jobs")(error);
        wasDown = true;
      }
    }
  })();

  return {
    receive(key, given) {
      // Twice the limit is enough to be refused as too long, and keeps the request within the API's.
      const job =
        given.kind === "message" ? { ...given, text: given.text.trim().slice(0, 2 * MAX_QUESTION_CHARACTERS) } : given;
      return inLane(arriving, laneOf(job), () =>
        queue(key, job).catch((error) => void turnAway(key, job, rootCause(error)).catch(warn("person not reached"))),
      );
    },
    async stop() {
      shutdown.abort();
      await Promise.race([Promise.all([renewing, ...working.values()]), sleep(SHUTDOWN_MS, undefined, { ref: false })]);
    },
  };
}
