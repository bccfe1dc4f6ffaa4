import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../core/package.ts";
import { runningServices } from "../../deploy/local/stack.ts";

export function residentMb(pid) {
  try {
    return Math.round(Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1]) * 0.001024);
  } catch {
    return 0;
  }
}

export const diskMb = (path) =>
  Math.round(Number.parseInt(execFileSync("du", ["-sk", path], { encoding: "utf8" }), 10) * 0.001024);

/** Imports a folder of mailboxes into an empty home. `ownPeakMb` leaves out Meilisearch and Valkey. Linux only. */
export async function timeImport(home, folder, settings = {}) {
  const start = performance.now();
  const command = spawn(process.execPath, [packagePath("dist/cli/main.js"), "import", folder, "--each-folder"], {
    stdio: "inherit",
    env: { ...process.env, ...settings, POSTBAG_HOME: home },
  });
  let [peakMb, ownPeakMb] = [0, 0];
  const watch = setInterval(() => {
    const memory = Object.fromEntries(
      [...runningServices(home)].map(([name, { process }]) => [name, residentMb(process.pid)]),
    );
    const own = residentMb(command.pid) + (memory.worker ?? 0);
    ownPeakMb = Math.max(ownPeakMb, own);
    peakMb = Math.max(peakMb, own + (memory.search ?? 0) + (memory.queue ?? 0));
  }, 250);
  const [code] = await once(command, "exit");
  clearInterval(watch);
  if (code) throw new Error("The import failed.");
  const seconds = Math.round((performance.now() - start) / 100) / 10;
  const [indexMb, databaseMb] = ["search", "postbag.db"].map((name) => diskMb(join(home, name)));
  return { seconds, peakMb, ownPeakMb, indexMb, databaseMb };
}
