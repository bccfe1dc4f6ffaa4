// Lets background work step aside for searches on the same machine. A low priority is not enough, because a busy core
// still slows its neighbours. The sign is a file's time, which a command can set without loading a Redis client.
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** A search is over this long after its last request to the index. */
const SEARCH_MS = 1000;

const markOf = (home: string): string => join(home, "searched");

export function markSearch(home: string): void {
  try {
    writeFileSync(markOf(home), "", { mode: 0o600 });
  } catch {
    // A full disk must not stop a search.
  }
}

export async function untilNoSearch(home: string): Promise<void> {
  const age = (): number => Date.now() - (statSync(markOf(home), { throwIfNoEntry: false })?.mtimeMs ?? 0);
  // After the clock was set back, the mark may lie in the future.
  while (Math.abs(age()) < SEARCH_MS) await sleep(SEARCH_MS / 10);
}
