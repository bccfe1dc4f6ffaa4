// The whole product as a person runs it: every real service, and a CPU's default model with the starter adapter.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { modelsOf, openContext } from "../../cli/context.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { isAlive, stopProcess } from "../../deploy/local/processes.ts";
import { stopSupervising, withLocalAddresses } from "../../deploy/local/stack.ts";
import { readState } from "../../deploy/local/state.ts";
import { isSmall } from "../../models/client.ts";
import { STARTER } from "../../models/starter.ts";
import { startSlack } from "../stand-ins/slack.ts";
import { settingsWith } from "../support/archive.ts";
import { cliWith, DEAD_URL } from "../support/cli.ts";

const SLOW = { timeout: 300_000 };

let cli;
let slack;
let demo;
beforeAll(async () => {
  slack = await startSlack({ marit: "marit@fennelandrye.example" });
  cli = cliWith({
    POSTBAG_MODEL: STARTER.baseModel,
    POSTBAG_THREADS: "1",
    POSTBAG_DEADLINE_SECONDS: "280",
    ...slack.settings,
  });
  demo = await cli.run(["demo"]);
});
afterAll(async () => {
  await cli.run(["down"]);
  slack.stop();
});

const services = () => readState(cli.home).services;
const alive = (home) =>
  Object.entries(readState(home).services).flatMap(([name, { process }]) => (isAlive(process) ? [name] : []));

test("the demo prints a cited answer and what to do next", () => {
  expect(demo.code, demo.stderr).toBe(0);
  expect(demo.stdout).toMatch(/\$31,900.*\n\nSources?:\n(RE: )?Approval: second forklift\n[\s\S]*Next:/);
});

test(
  "the starter answers, tells its size, and can be rolled back and promoted again",
  async () => {
    const ask = () =>
      cli.json(["ask", "How much did LiftPro quote for the second reach truck?", "--mailbox", "sample"]);
    expect((await ask()).model).toBe(STARTER.name);
    const settings = withLocalAddresses(settingsWith({ POSTBAG_HOME: cli.home, POSTBAG_MODEL: STARTER.baseModel }));
    const context = await openContext(settings, noProgress);
    expect(isSmall(await modelsOf(context).open())).toBe(true);
    await context.db.destroy();

    expect(await cli.json(["models", "rollback"])).toMatchObject({ live: "base" });
    expect((await ask()).model).toBe(STARTER.baseModel);
    expect(await cli.json(["models", "promote", STARTER.name])).toMatchObject({ live: STARTER.name });
  },
  SLOW.timeout,
);

test("a Slack DM is answered by the real model, with the right mail cited", SLOW, async () => {
  await cli.json(["import", packagePath("test/support/bakery.mbox")]);
  await cli.json(["users", "add", "marit@fennelandrye.example"]);
  await cli.json(["users", "grant", "marit@fennelandrye.example", "bakery"]);
  await slack.dm("marit", "How much is the rent for Dock Street?");
  await vi.waitUntil(() => slack.messages[0]?.text.includes("·"), SLOW);
  expect(slack.messages[0].text).toMatch(/^.*\$3,850.*\nLease for Dock Street · Sunniva/);
  expect(slack.violations).toEqual([]);
});

test("console prints a link to the running API", async () => {
  expect((await cli.run(["console"])).stderr).toContain("postbag users add EMAIL --admin");
  await cli.json(["users", "add", "marit@fennelandrye.example", "--admin"]);
  expect(await (await fetch((await cli.json(["console"])).url)).text()).toContain("<title>Postbag</title>");
});

test("the services want their keys", async () => {
  const { search, model, api } = services();
  const statusOf = async ({ port }, path, method = "GET") =>
    (await fetch(`http://127.0.0.1:${port}${path}`, { method })).status;
  expect([
    await statusOf(search, "/indexes"),
    await statusOf(model, "/v1/chat/completions", "POST"),
    await statusOf(api, "/v1/me"),
  ]).toEqual([401, 401, 401]);
});

test("after up, a killed service comes back by itself, at its address", SLOW, async () => {
  const { api } = services();
  process.kill(api.process.pid, "SIGKILL");
  await vi.waitUntil(() => services().api.process.pid !== api.process.pid, SLOW);
  await vi.waitFor(() => fetch(`http://127.0.0.1:${api.port}/healthz`), SLOW);
  expect(readFileSync(join(cli.home, "logs", "supervisor.log"), "utf8")).toContain("The api service has died");
});

test("up leaves running services alone, restarts a dead one, and applies a changed setting", SLOW, async () => {
  const before = services();
  await stopSupervising(cli.home);
  await stopProcess(before.search.process);
  expect((await cli.run(["doctor"])).stdout).toMatch(/FAIL +search +It has stopped/);

  const { apiUrl, messages } = await cli.json(["up"], { POSTBAG_MAX_TURNS: "2" });
  const restarted = Object.keys(before).filter((name) => services()[name].process.pid !== before[name].process.pid);
  expect(restarted).toEqual(["search", "trainer", "api"]);
  expect([messages, (await fetch(`${apiUrl}/readyz`)).status]).toEqual([130, 200]);
  expect((await cli.json(["doctor"])).ok).toBe(true);
});

test("up --watch starts a killed service again at its address, and ends with the stack", SLOW, async () => {
  const watching = cli.run(["up", "--watch"]);
  await vi.waitUntil(() => watching.output().includes("Messages"), SLOW);
  const { queue } = services();
  process.kill(queue.process.pid, "SIGKILL");
  await vi.waitUntil(() => services().queue.process.pid !== queue.process.pid, SLOW);
  expect([services().queue.port, alive(cli.home)]).toEqual([
    queue.port,
    ["search", "queue", "model", "worker", "trainer", "api", "slack"],
  ]);
  await cli.json(["down"]);
  expect(await watching).toMatchObject({ code: 0, stderr: expect.stringContaining("The queue service has died") });
});

test("down leaves no process behind", async () => {
  for (const { port } of Object.values(services())) await expect(fetch(`http://127.0.0.1:${port}`)).rejects.toThrow();
  expect([alive(cli.home), isAlive(readState(cli.home).supervisor)]).toEqual([[], false]);
  expect(await cli.json(["status"])).toMatchObject({ apiUrl: null, messages: 130 });
});

test("an up that fails leaves none either", async () => {
  const other = cliWith({ MODEL_URL: DEAD_URL });
  expect(await other.run(["up"])).toMatchObject({ code: 1, stderr: expect.stringContaining("model server") });
  expect(alive(other.home)).toEqual([]);
});

test("a process that only has a recorded id is not taken for the service", async () => {
  const impostor = { pid: process.pid, started: "long ago" };
  expect(isAlive(impostor)).toBe(false);
});
