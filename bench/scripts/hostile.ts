// Hostile mail and requests, each beside a bystander who polls /healthz and searches. Linux only.
// Usage: npm run bench -- hostile [SCALE] [CASE]
// At scale 1 the inputs have their full size. Each mail is also tried at a tenth of its size.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { packagePath } from "../../core/package.ts";
import { runningServices } from "../../deploy/local/stack.ts";
import { NEVER, startScriptedModel } from "../../test/stand-ins/model.ts";
import { DEPOTS, depotMail } from "../../test/support/depots.ts";
import { MAILS, QUESTION, writeMails } from "./hostile-mail.ts";
import { residentMb } from "./timed-import.ts";

const [scale = "1", only = ""] = process.argv.slice(2);
/** For each of Postbag's processes. Node's heap is held to it, and resident memory is checked against it. */
const MEMORY_CAP_MB = 1500;
const [POLL_MS, IDLE_MS, HANG_MS, LEAST_ALLOWED_MS] = [50, 5000, 5000, 250];
/** "About ten times" the time, for ten times the input. */
const MAX_GROWTH = 12;

const home = mkdtempSync(join(tmpdir(), "postbag-bench-"));
const model = await startScriptedModel();
const env = {
  ...process.env,
  POSTBAG_HOME: home,
  MODEL_URL: model.url,
  NODE_OPTIONS: `--max-old-space-size=${MEMORY_CAP_MB}`,
};
const commands = new Set();

async function postbag(...args) {
  const running = promisify(execFile)(process.execPath, [packagePath("dist/cli/main.js"), ...args, "--json"], {
    env,
    cwd: home,
  });
  commands.add(running.child.pid);
  return JSON.parse((await running.finally(() => commands.delete(running.child.pid))).stdout);
}

async function userWith(name, mailbox) {
  await postbag("users", "add", `${name}@corp.example`);
  await postbag("users", "grant", `${name}@corp.example`, mailbox);
  return (await postbag("users", "token", `${name}@corp.example`)).token;
}

let apiUrl;
async function call(token, path, body, { expected = 200, signal } = {}) {
  const response = await fetch(apiUrl + path, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}` },
    body,
    signal,
  });
  // Not parsed, because the bystander shares this process.
  for await (const _ of response.body);
  if (response.status !== expected) throw new Error(`${path.slice(0, 30)} answered ${response.status}`);
}

async function timed(work) {
  const start = performance.now();
  await work();
  return Math.round(performance.now() - start);
}

const ownPids = () => ["api", "worker"].map((name) => runningServices(home).get(name)?.process.pid);

/** Runs `work` beside the bystander. Returns the bystander's waits, the peak of memory, and all that went wrong. */
async function beside(bystander, work) {
  const [seen, pids] = [{ health: [], search: [], peakMb: 0, faults: [] }, ownPids()];
  let isDone = false;
  async function poll(waits, path) {
    for (; !isDone; await sleep(POLL_MS)) {
      waits.push(
        await timed(() => call(bystander, path).catch(({ message }) => seen.faults.push(`bystander: ${message}`))),
      );
      seen.peakMb = Math.max(seen.peakMb, ...[...pids, ...commands].map(residentMb));
    }
  }
  const polling = [poll(seen.health, "/healthz"), poll(seen.search, "/v1/search?q=spare+van+for+the+timber+run")];
  const ms = await timed(() => work().catch(({ message }) => seen.faults.push(message.slice(0, 200))));
  isDone = true;
  await Promise.all(polling);
  if (`${ownPids()}` !== `${pids}`) seen.faults.push("a service died");
  return { ...seen, ms };
}

async function hangModel(token) {
  model.script(NEVER);
  const signal = AbortSignal.timeout(HANG_MS);
  await Promise.allSettled(Array.from({ length: 64 }, () => call(token, "/v1/ask", QUESTION, { signal })));
  model.script({ answer: "I don't know", sources: [] });
}

const rows = [];
try {
  await postbag(
    "import",
    writeMails(
      join(home, "calm"),
      depotMail(DEPOTS[0]).map(({ mail }) => mail),
    ),
    "--mailbox",
    "calm",
  );
  ({ apiUrl } = await postbag("up"));
  const [bystander, attacker] = [await userWith("calm", "calm"), await userWith("eve", "calm")];
  await beside(bystander, () => call(attacker, "/v1/ask", QUESTION));
  const idle = await beside(bystander, () => sleep(IDLE_MS));
  const p95 = (waits) => waits.toSorted((a, b) => a - b)[Math.floor(0.95 * waits.length)];
  const allowed = Object.fromEntries(
    ["health", "search"].map((kind) => [kind, Math.max(LEAST_ALLOWED_MS, 5 * p95(idle[kind]))]),
  );
  console.log({ idleP95Ms: { health: p95(idle.health), search: p95(idle.search) }, allowedMs: allowed });

  async function measure(input, work, tenthMs) {
    const { health, search, peakMb, faults, ms } = await beside(bystander, work);
    const [worstHealthMs, worstSearchMs] = [Math.max(...health), Math.max(...search)];
    const growth = tenthMs && Number((ms / tenthMs).toFixed(1));
    if (worstHealthMs > allowed.health || worstSearchMs > allowed.search) faults.push("the bystander waited");
    if (peakMb > MEMORY_CAP_MB) faults.push("over the memory cap");
    if (growth > MAX_GROWTH) faults.push("worse than linear");
    rows.push({ input, ms, growth, worstHealthMs, worstSearchMs, peakMb, faults: [...new Set(faults)].join("; ") });
    return ms;
  }

  for (const [name, { size, unit, make }] of Object.entries(MAILS).filter(([name]) => name.includes(only))) {
    const tenth = {};
    for (const amount of [(size * scale) / 10, size * scale]) {
      const mailbox = `${name}-${amount}`;
      const folder = writeMails(join(home, mailbox), make(amount));
      const step = async (what, work) => {
        tenth[what] = await measure(`${name}, ${amount} ${unit}: ${what}`, work, tenth[what]);
      };
      await step("import", () => postbag("import", folder, "--mailbox", mailbox));
      const token = await userWith(mailbox, mailbox);
      await step("ask", () => call(token, "/v1/ask", QUESTION));
      await step("search and read", async () => {
        await call(token, "/v1/search?q=kiln");
        await call(token, `/v1/messages/${encodeURIComponent("<0@hostile.example>")}`);
      });
    }
  }
  const requests = {
    "64 questions to a hanging model": () => hangModel(attacker),
    "15,000 nested brackets": () =>
      call(attacker, "/v1/ask", "[".repeat(15_000) + "]".repeat(15_000), { expected: 400 }),
    "a search of 5,000 words": () =>
      call(attacker, `/v1/search?q=${"word+".repeat(5000)}`, undefined, { expected: 400 }),
  };
  for (const [name, work] of Object.entries(requests)) if (name.includes(only)) await measure(name, work);
} finally {
  console.table(rows);
  await postbag("down");
  model.stop();
  rmSync(home, { recursive: true });
}
process.exit(rows.some(({ faults }) => faults) ? 1 : 0);
