import { setTimeout as sleep } from "node:timers/promises";
import { rootCause } from "../core/errors.ts";
import type { Logger } from "../core/log.ts";
import { type Jobs, openQueue, startWorker } from "../core/queues.ts";
import type { Archive } from "../indexer/search/search.ts";
import { GENERATION, generateGolden } from "./golden/generate.ts";
import type { Teacher } from "./golden/teacher.ts";
import { rewardConsumer } from "./stream/consumer.ts";
import { publishEvents } from "./stream/events.ts";
import { CORRECTIONS, checkCorrections, nextUnchecked } from "./stream/tasks.ts";

const IDLE_MS = 250;

export interface TrainerParts {
  archive: Archive;
  jobs: Jobs;
  connectTeacher(): Promise<Teacher>;
  log: Logger;
}

/** Runs the reward stream and the trainer's jobs, and returns the function that stops them. Several may run at once. */
export async function startTrainer({
  archive,
  jobs,
  connectTeacher,
  log,
}: TrainerParts): Promise<() => Promise<unknown>> {
  const { db } = archive;
  const stopWorkers = [
    await startWorker(GENERATION, jobs, log, async (budget, report) =>
      generateGolden(archive, await connectTeacher(), budget, report),
    ),
    await startWorker(CORRECTIONS, jobs, log, () => checkCorrections(archive)),
  ];
  const [consume, corrections] = [rewardConsumer(db, jobs), await openQueue(CORRECTIONS, jobs)];

  /** Returns whether there was anything to do. */
  async function pump(): Promise<boolean> {
    const moved = (await publishEvents(db, jobs)) + (await consume());
    // Checking takes a search, which the stream should not wait for.
    if (await nextUnchecked(db)) await corrections.nudge(null);
    return moved > 0;
  }

  let running = true;
  const stream = (async () => {
    while (running) {
      const busy = await pump().catch((error) => log.error({ cause: rootCause(error) }, "reward stream failed"));
      if (!busy) await sleep(IDLE_MS);
    }
  })();
  return () => {
    running = false;
    return Promise.all([stream, ...stopWorkers.map((stop) => stop())]);
  };
}
