import lockfile from "proper-lockfile";

/** Another command may be downloading a model, so the wait is long. A dead command's lock goes stale in seconds. */
const WAIT = { retries: 14_400, factor: 1, minTimeout: 250 };

/** Runs `work` while no other process holds the lock of this path. */
export async function withLock<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  const release = await lockfile.lock(path, { realpath: false, retries: WAIT, stale: 15_000, update: 2000 });
  try {
    return await work();
  } finally {
    await release();
  }
}
