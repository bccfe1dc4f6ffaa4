import { setTimeout as sleep } from "node:timers/promises";
import { rootCause } from "./errors.ts";
import type { Logger } from "./log.ts";

export interface Chore {
  name: string;
  /** Returns something true if there may be more to do at once. */
  work(): Promise<unknown>;
  idleMs: number;
}

/** Does each chore over and over until the signal fires. A failure is logged, and the chore tried again. */
export function repeat(chores: Chore[], log: Logger, signal: AbortSignal): Promise<unknown> {
  return Promise.all(
    chores.map(async ({ name, work, idleMs }) => {
      while (!signal.aborted) {
        const busy = await work().catch((error) => log.error({ cause: rootCause(error) }, `${name} failed`));
        if (!busy) await sleep(idleMs, undefined, { signal }).catch(() => undefined);
      }
    }),
  );
}
