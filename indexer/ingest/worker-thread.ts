import type Tinypool from "tinypool";
import { packagePath } from "../../core/package.ts";
import { MAX_EXTRACTION_SECONDS } from "./limits.ts";

const IDLE_MS = 5000;

/** Runs the default export of a built module in a worker thread, which is ended if a task passes its limits. */
export function threadFor<Task, Result>(module: string, heapMb?: number): (task: Task) => Promise<Result> {
  let pool: Tinypool | undefined;
  return async (task) => {
    // Loading this library runs a program to count the cores, which most commands can do without.
    const { Tinypool } = await import("tinypool");
    pool ??= new Tinypool({
      filename: packagePath(module),
      minThreads: 0,
      maxThreads: 1,
      idleTimeout: IDLE_MS,
      resourceLimits: heapMb ? { maxOldGenerationSizeMb: heapMb } : {},
    });
    const signal = AbortSignal.timeout(1000 * MAX_EXTRACTION_SECONDS);
    return pool.run(task, { signal }).catch((error) => {
      throw signal.aborted ? new Error(`it took longer than the limit of ${MAX_EXTRACTION_SECONDS} s to read`) : error;
    });
  };
}
