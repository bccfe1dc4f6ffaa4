// A scratch home for a benchmark, in which the built command runs as it does for a user.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { packagePath } from "../../core/package.ts";
import { stopStack } from "../../deploy/local/stack.ts";
import { quantile } from "../../trainer/statistics.ts";

/** Stores of the caller's own install, which a benchmark must not fill, and its bots, which it must not start. */
const OWN_INSTALL = /^(DATABASE|MEILI|REDIS|S3|SLACK|DISCORD)_|^POSTBAG_(API_URL|PORT|ORIGINALS_FOLDER)/;

export const MODERN_OWNERS = {
  warehouse: "maya.lindqvist@brightfield.example",
  agency: "harriet@ferrow.example",
  finance: "noor.castellijn@brakelstoop.example",
  clinic: "imani@larkhollow.example",
};

/** The arguments of `postbag import` that name a modern mailbox's mail and its owner. */
export const modernMail = (name: string): string[] => [
  packagePath(`bench/modern/${name}.mbox`),
  "--owner",
  MODERN_OWNERS[name],
];

/** Reads the whole reply, and throws if it is an error. With a body, the request is a POST. */
export async function callApi({ apiUrl, token }, path: string, body?: object): Promise<void> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(apiUrl + path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  const reply = await response.text();
  if (!response.ok) throw new Error(`${path} answered ${reply}`);
}

/** Returns what the program printed, and throws if it failed. */
export async function run(program: string, args: string[], options = {}): Promise<string> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"], ...options });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, "exit")]);
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} failed.`);
  return output;
}

/** `work` gets the home and the command. With `kept`, the home is that folder, and stays for the next run. */
export async function inHome(work, { settings = {}, kept = "" } = {}) {
  const home = kept || mkdtempSync(join(tmpdir(), "postbag-bench-"));
  const inherited = Object.entries(process.env).filter(([name]) => !OWN_INSTALL.test(name));
  const env = { ...Object.fromEntries(inherited), ...settings, POSTBAG_HOME: home };
  const postbag = (...args) => run(process.execPath, [packagePath("dist/bin/main.js"), ...args], { env, cwd: home });
  const cleanUp = () => stopStack(home).then(() => kept || rmSync(home, { recursive: true }));
  const interrupt = () => cleanUp().then(() => process.exit(130));
  process.once("SIGINT", interrupt);
  try {
    return await work(home, postbag);
  } finally {
    process.off("SIGINT", interrupt);
    await cleanUp();
  }
}

export async function medianMs(times: number, work: () => Promise<unknown>): Promise<number> {
  const taken = [];
  while (taken.length < times) {
    const start = performance.now();
    await work();
    taken.push(performance.now() - start);
  }
  return Math.round(quantile(taken, 0.5));
}
