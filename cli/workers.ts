// Commands hand long work to a worker or a trainer. They start the local one, unless something else runs some.
import { DISK_FULL, PostbagError } from "../core/errors.ts";
import { type JobKind, type JobQueue, openQueue } from "../core/queues.ts";
import { runningServices } from "../deploy/local/stack.ts";
import { type Context, jobsOf, withServices } from "./context.ts";

/** A supervisor has a dead service back within this time. */
const COMEBACK_MS = 10_000;

/** With `refresh`, a local service whose settings have changed is restarted. */
export async function queueWorkedBy<Data, Result>(
  given: Context,
  service: "worker" | "trainer",
  kind: JobKind<Data, Result>,
  refresh = false,
): Promise<JobQueue<Data, Result>> {
  const queue = await openQueue(kind, await jobsOf(await withServices(given, ["search", "queue"])));
  if (runningServices(given.settings.POSTBAG_HOME).has(service) || !(await queue.hasWorkers()))
    await withServices(given, [service], refresh);
  return queue;
}

/**
 * Returns a check for someone who waits on the database. It throws on what a worker cannot write there: that it has been
 * gone for a while, or that the disk is full.
 */
export function watchWorkers(
  queue: Pick<JobQueue<unknown, unknown>, "hasWorkers" | "failureSince">,
  message: string,
): () => Promise<void> {
  const startedAt = Date.now();
  let seenAt = startedAt;
  return async () => {
    const failure = await queue.failureSince(startedAt).catch(() => undefined);
    if (failure === DISK_FULL) throw new PostbagError("unavailable", failure);
    if (await queue.hasWorkers().catch(() => false)) seenAt = Date.now();
    else if (Date.now() - seenAt > COMEBACK_MS) throw new PostbagError("unavailable", message);
  };
}
