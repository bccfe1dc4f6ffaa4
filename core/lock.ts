import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";

/** Another command may be downloading a model, so the wait is long. A dead command's lock goes stale in seconds. */
const PATIENCE_MS = 3_600_000;
const POLL_MS = 250;

/** The library's own retries would also wait out a full disk or a missing folder. */
async function acquire(path: string): Promise<() => Promise<void>> {
  for (const giveUp = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
    try {
      return await lockfile.lock(path, { realpath: false, stale: 15_000, update: 2000 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED" || Date.now() > giveUp) throw error;
    }
  }
}

/** Runs `work` while no other process holds the lock of this path. */
export async function withLock<Result>(path: string, work: () => Promise<Result>): Promise<Result> {
  const release = await acquire(path);
  try {
    return await work();
  } finally {
    await release();
  }
}
