// The images' commands as plain processes: two APIs, two workers and two bots on one PostgreSQL.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import getPort from "get-port";
import { afterAll, beforeAll, expect, inject, test, vi } from "vitest";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { findProgram } from "../../deploy/local/programs.ts";
import { startSlack } from "../stand-ins/slack.ts";
import { BASE_MODEL, startVllm } from "../stand-ins/vllm.ts";
import { cliWith, DEAD_URL } from "../support/cli.ts";
import { composeServices, SECRETS } from "../support/compose.ts";
import { folderWith } from "../support/files.ts";
import { newDatabase } from "../support/postgres.ts";

const PATIENCE = { timeout: 120_000, interval: 200 };
const QUESTION = "How much is the oven deposit?";
const ANSWER = { answer: "$4,200", sources: [1] };
const dockerfile = readFileSync(packagePath("deploy/Dockerfile"), "utf8");
const inImage = (pattern) =>
  JSON.parse(dockerfile.match(pattern)[1]).map((part) => part.replace("/app", packagePath(".")));
const [ENTRYPOINT, HEALTHCHECK] = [inImage(/^ENTRYPOINT (.*)/m), inImage(/^HEALTHCHECK .*? CMD (.*)/m)];
const freePort = () => getPort({ host: "127.0.0.1" });

let services;
let outside;
let vllm;
let slack;
let cli;
let token;
const started = [];

function launch([program, ...args], env) {
  const child = spawn(program, args, { cwd: folderWith(), env });
  const running = { child, log: "", exited: once(child, "exit") };
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => {
      running.log += text;
    });
  started.push(running);
  return running;
}

/** Only addresses differ from Compose's: they are on loopback. */
async function start(name, more = {}) {
  const { command, environment } = services[name];
  const addresses = Object.entries(outside).filter(([key]) => key in environment);
  const env = {
    PATH: process.env.PATH,
    ...environment,
    ...Object.fromEntries(addresses),
    POSTBAG_HOME: folderWith(),
    POSTBAG_CACHE: inject("services").POSTBAG_CACHE,
    POSTBAG_PORT: await freePort(),
    POSTBAG_HEALTH_PORT: await freePort(),
    POSTBAG_RERANKER: "off",
    // No cache holds this model, so each service that wants it has a failed download to report.
    POSTBAG_EMBEDDER: "corp/absent",
    HF_ENDPOINT: DEAD_URL,
    JUDGE_MODEL: "base",
    ...more,
  };
  const running = launch([...ENTRYPOINT, ...command], env);
  const [check, ...args] = HEALTHCHECK;
  const isHealthy = () =>
    promisify(execFile)(check, args, { env }).then(
      () => true,
      () => false,
    );
  const isSettled = async () => running.child.exitCode !== null || isHealthy();
  await vi.waitFor(async () => expect(await isSettled(), `${name} is not ready. ${running.log}`).toBe(true), {
    ...PATIENCE,
    interval: 1000,
  });
  expect(running.child.exitCode, running.log).toBeNull();
  return Object.assign(running, { isHealthy, url: `http://127.0.0.1:${env.POSTBAG_PORT}` });
}

let apis;
beforeAll(async () => {
  [vllm, slack] = [await startVllm(() => ANSWER), await startSlack({ ann: "ann@corp.example" }, { pace: 1e6 })];
  services = await composeServices(slack.settings);
  const [queuePort, { POSTBAG_CACHE, MEILI_URL, MEILI_KEY }] = [await freePort(), inject("services")];
  const script = services.queue.command.map((part) =>
    part.replaceAll("$$", "$").replace(/^END/m, `bind 127.0.0.1\nport ${queuePort}\nEND`),
  );
  const valkey = dirname(await findProgram(POSTBAG_CACHE, "valkey-server", noProgress));
  const queue = launch(script, { ...services.queue.environment, PATH: `${valkey}:${process.env.PATH}` });
  await vi.waitUntil(() => queue.log.includes("Ready to accept"), PATIENCE);

  outside = {
    DATABASE_URL: await newDatabase(inject("postgres")),
    REDIS_URL: services.api.environment.REDIS_URL.replace("queue:6379", `127.0.0.1:${queuePort}`),
    MEILI_URL,
    MEILI_KEY,
    MODEL_URL: vllm.settings.MODEL_URL,
    POSTBAG_MODEL: BASE_MODEL,
  };
  // At once, so that they also race to make the tables.
  apis = (await Promise.all(["api", "api", "worker", "worker"].map((name) => start(name)))).slice(0, 2);
  await Promise.all([
    start("trainer"),
    start("sampler"),
    ...apis.map(({ url }) => start("slack", { POSTBAG_API_URL: url, SLACK_API_URL: slack.settings.SLACK_API_URL })),
  ]);
  cli = cliWith(outside);
});
afterAll(async () => {
  for (const { child } of started) child.kill("SIGKILL");
  await cli?.run(["down"]);
  vllm.stop();
  slack.stop();
});

const linesOf = ({ log }) =>
  log
    .replace("Ready.\n", "")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

const ask = ({ url }, headers = {}) =>
  fetch(`${url}/v1/ask`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, ...headers },
    body: JSON.stringify({ question: QUESTION }),
  });

test("the running workers do an import, and each API sees every part", PATIENCE, async () => {
  expect(await cli.json(["import", packagePath("test/support/bakery.mbox"), "--mailbox", "sample"])).toMatchObject({
    imported: 11,
  });
  expect((await cli.json(["status"])).services.filter(({ pid }) => pid)).toEqual([]);
  await cli.json(["users", "add", "ann@corp.example"]);
  await cli.json(["users", "grant", "ann@corp.example", "sample"]);
  ({ token } = await cli.json(["users", "token", "ann@corp.example"]));
  for (const api of apis) {
    expect(await (await ask(api)).json()).toMatchObject({ answer: "$4,200" });
    const metrics = await fetch(`${api.url}/metrics`, {
      headers: { authorization: `Bearer ${SECRETS.POSTBAG_METRICS_TOKEN}` },
    });
    expect(
      (await metrics.text())
        .match(/^postbag_up.*/gm)
        .map((line) => line.at(-1))
        .join(""),
    ).toBe("1111111");
  }
});

test("a service logs a failed download as a JSON line", () => {
  expect(linesOf(apis[0])).toContainEqual(
    expect.objectContaining({ name: "api", msg: expect.stringMatching(/^Cannot download corp\/absent/) }),
  );
});

test("two bots answer each question once, although it is delivered to both", PATIENCE, async () => {
  for (let count = 0; count < 6; count++) await (await slack.dm("ann", QUESTION)).again();
  await vi.waitUntil(() => slack.messages.filter(({ text }) => text.startsWith("$4,200")).length === 6, PATIENCE);
  expect([slack.messages.length, slack.violations]).toEqual([6, []]);
  await vi.waitUntil(() => apis.every(({ log }) => log.includes('"route":"/v1/bot/jobs"')), PATIENCE);
});

test("an API that is told to stop finishes its question first", PATIENCE, async () => {
  const [api] = apis;
  vllm.policy = async () => {
    api.child.kill("SIGTERM");
    await vi.waitUntil(() => api.log.includes("Stopping."), PATIENCE);
    return ANSWER;
  };
  const response = await ask(api, { "x-request-id": "last-one" });
  expect([response.headers.get("x-request-id"), (await response.json()).answer]).toEqual(["last-one", "$4,200"]);
  expect([await api.exited, await api.isHealthy()]).toEqual([[0, null], false]);
  await vi.waitUntil(() => api.log.includes("last-one"));
  expect(linesOf(api)).toContainEqual(
    expect.objectContaining({ requestId: "last-one", route: "/v1/ask", status: 200 }),
  );
});

test("no log holds mail, a question, an address or a secret", () => {
  const logs = started.map(({ log }) => log).join();
  for (const text of ["oven", "4,200", "ann@", token, ...Object.values(SECRETS)]) expect(logs).not.toContain(text);
});
