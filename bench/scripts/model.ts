// Times the local model server from prompt to reply, on the same model and prompts as an earlier release's server and
// as llama-bench.
// Usage: npm run bench -- model [--model NAME] [--release FOLDER] [--llama-bench PATH] [--prompts N]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { terminalProgress as progress } from "../../cli/output.ts";
import { packagePath } from "../../core/package.ts";
import { readSettings } from "../../core/settings.ts";
import { obtainBaseModel } from "../../deploy/local/llama-cpp.ts";
import { SMALLEST_MODEL } from "../../test/support/smallest-model.ts";
import { PROMPTS, SCHEMA } from "./model-prompts.ts";

const text = { type: "string" };
const { values: options } = parseArgs({ options: { model: text, release: text, "llama-bench": text, prompts: text } });
const prompts = PROMPTS.slice(0, Number(options.prompts ?? PROMPTS.length));
const settings = readSettings({ ...process.env, POSTBAG_MODEL: options.model ?? SMALLEST_MODEL }, process.cwd());
const { path: gguf } = await obtainBaseModel(settings, progress);
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** Starts the model server of the built package in `folder`, and asks it through that package's own client. */
async function startServer(name, folder) {
  const [{ startStack, stopStack }, { chatModel }] = await Promise.all(
    ["deploy/local/stack.js", "models/client.js"].map((file) => import(resolve(folder, "dist", file))),
  );
  const home = mkdtempSync(join(tmpdir(), "postbag-bench-"));
  const given = { ...settings, POSTBAG_HOME: home, POSTBAG_MODEL: gguf, MODEL_URL: undefined };
  const { MODEL_URL, MODEL_API_KEY } = await startStack(["model"], { settings: given, progress, refresh: false });
  const model = chatModel({ url: MODEL_URL, key: MODEL_API_KEY, kind: "llama.cpp" }, "base");
  async function ask(messages) {
    const start = performance.now();
    const reply = await model.complete({
      messages,
      schema: SCHEMA,
      maxTokens: 120,
      signal: AbortSignal.timeout(600_000),
    });
    return { ...reply, seconds: (performance.now() - start) / 1000 };
  }
  return { name, ask, replies: [], stop: () => stopStack(home).then(() => rmSync(home, { recursive: true })) };
}

function rowOf({ name, replies }) {
  const each = (pick) => mean(replies.map(pick));
  return {
    name,
    seconds: each(({ seconds }) => seconds),
    cached: Math.round(each(({ cachedTokens }) => cachedTokens)),
    read: Math.round(each(({ promptTokens, cachedTokens }) => promptTokens - cachedTokens)),
    written: Math.round(each(({ completionTokens }) => completionTokens)),
  };
}

/** The same numbers of tokens, at the same depths of context, with no HTTP, template, grammar or sampling. */
function llamaBenchRow(program, { cached, read, written }) {
  function seconds(...args) {
    const common = ["-m", gguf, "-t", settings.POSTBAG_THREADS, "-fa", 1, "-r", 3, "-o", "json"];
    return JSON.parse(execFileSync(program, [...common, ...args].map(String), { stdio: "pipe" }))[0].avg_ns / 1e9;
  }
  const total = seconds("-d", cached, "-p", read, "-n", 0) + seconds("-d", cached + read, "-p", 0, "-n", written);
  return { name: "llama-bench", seconds: total, cached, read, written };
}

const servers = [];
try {
  servers.push(await startServer("this version", packagePath(".")));
  if (options.release) servers.push(await startServer("the release", options.release));
  // The first request fills the cache with the fixed part.
  for (const server of servers) await server.ask([...PROMPTS[0].slice(0, -1), { role: "user", content: "Ready?" }]);
  // The servers take turns, so that whatever else the machine does falls on both.
  for (const messages of prompts) for (const server of servers) server.replies.push(await server.ask(messages));
} finally {
  for (const server of servers) await server.stop();
}

const rows = servers.map(rowOf);
if (options["llama-bench"]) rows.push(llamaBenchRow(options["llama-bench"], rows[0]));
console.log(`${settings.POSTBAG_MODEL}, ${settings.POSTBAG_THREADS} threads, means over ${prompts.length} prompts`);
console.table(
  rows.map(({ seconds, ...row }) => ({
    ...row,
    seconds: +seconds.toFixed(2),
    "times as long as this version": +(seconds / rows[0].seconds).toFixed(2),
  })),
);
if (options.release) {
  const same = servers[0].replies.filter(({ text }, at) => text === servers[1].replies[at].text).length;
  console.log(`${same} of ${prompts.length} replies are the same from both servers.`);
}
