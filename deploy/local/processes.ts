import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readFileSync, renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";

const GRACE_MS = 10_000;
const POLL_MS = 25;

export interface Command {
  program: string;
  args: string[];
  /** Added to this process's environment. Keys go here, because any user can read a command line. */
  env?: Record<string, string>;
}

/** Process ids are reused, so a process is known by its id and the moment that it started. */
export const Process = z.object({ pid: z.number(), started: z.string() });
export type Process = z.output<typeof Process>;

function startOf(pid: number): string | undefined {
  try {
    if (process.platform !== "linux")
      return execFileSync("ps", ["-o", "lstart=", "-p", `${pid}`], { encoding: "utf8" }).trim();
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    // A zombie has ended, once its other threads have too. In a container nothing may ever collect it.
    const [state, threads, startTicks] = [fields[0], fields[17], fields[19]];
    return state === "Z" && threads === "1" ? undefined : startTicks;
  } catch {
    return undefined;
  }
}

export const thisProcess = (): Process => ({ pid: process.pid, started: startOf(process.pid) ?? "" });

export const isAlive = ({ pid, started }: Process): boolean => startOf(pid) === started;

/** Starts a process that outlives this one and writes to a fresh log. The last log is kept, as it may say why its process ended. */
export async function startDetached({ program, args, env }: Command, folder: string, logPath: string) {
  if (existsSync(logPath)) renameSync(logPath, `${logPath}.old`);
  const log = openSync(logPath, "w", 0o600);
  try {
    const child = spawn(program, args, {
      cwd: folder,
      env: { ...process.env, ...env },
      detached: true,
      stdio: ["ignore", log, log],
    });
    await once(child, "spawn").catch((error) => {
      throw new PostbagError("unavailable", `Cannot run ${program}: ${error.message}`);
    });
    child.unref();
    const pid = child.pid as number;
    return { pid, started: startOf(pid) ?? "" };
  } finally {
    closeSync(log);
  }
}

/** Sends SIGTERM, then SIGKILL if that is not enough, and returns once the process is gone. */
export async function stopProcess(target: Process): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    if (!isAlive(target)) return;
    process.kill(target.pid, signal);
    for (const giveUp = Date.now() + GRACE_MS; isAlive(target) && Date.now() < giveUp; ) await sleep(POLL_MS);
  }
}
