// Imports a folder of mailboxes into the empty POSTBAG_HOME, and reports time, peak memory and size. Linux only.
// Usage: npm run bench:import -- FOLDER
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../core/package.ts";
import { readSettings } from "../../core/settings.ts";
import { runningServices } from "../../deploy/local/stack.ts";

const home = readSettings(process.env, process.cwd()).POSTBAG_HOME;

function residentMb(pid) {
  try {
    return Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1]) * 0.001024;
  } catch {
    return 0;
  }
}
const diskMb = (path) =>
  Math.round(Number.parseInt(execFileSync("du", ["-sk", join(home, path)], { encoding: "utf8" }), 10) * 0.001024);

const start = performance.now();
const command = spawn(process.execPath, [packagePath("dist/cli/main.js"), "import", process.argv[2], "--each-folder"], {
  stdio: "inherit",
});
let peak = { total: 0 };
const watch = setInterval(() => {
  const pids = [
    ["import", command.pid],
    ...[...runningServices(home)].map(([name, service]) => [name, service.process.pid]),
  ];
  const memory = pids.map(([name, pid]) => [name, Math.round(residentMb(pid))]);
  const total = memory.reduce((sum, [, megabytes]) => sum + megabytes, 0);
  if (total > peak.total) peak = { total, ...Object.fromEntries(memory) };
}, 250);
[process.exitCode] = await once(command, "exit");
clearInterval(watch);
console.log({
  seconds: Math.round((performance.now() - start) / 1000),
  peakMb: peak,
  indexMb: diskMb("search"),
  databaseMb: diskMb("postbag.db"),
});
