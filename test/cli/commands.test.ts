import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { packagePath } from "../../core/package.ts";
import { startScriptedModel } from "../stand-ins/model.ts";
import { cliWith, DEAD_URL } from "../support/cli.ts";
import { eml, folderWith } from "../support/files.ts";

const IN_SAMPLE = ["--mailbox", "sample"];
const QUESTION = "How much is the oven deposit?";
const golden = (id) => ({
  id,
  mailbox: "sample",
  question: QUESTION,
  query_date: "2025-03-01",
  must: [["4200"]],
  sources: [["<3@sample.example>"]],
});

let cli;
let model;
let questions;
beforeAll(async () => {
  model = await startScriptedModel();
  model.script({ answer: "$4,200", sources: [1] });
  cli = cliWith({ ...inject("services"), MODEL_URL: model.url, POSTBAG_RERANKER: "off" });
  questions = join(folderWith({ q: ["a", "b", "c"].map((id) => JSON.stringify(golden(id))).join("\n") }), "q");
  const report = await cli.json(["import", packagePath("test/support/bakery.mbox"), ...IN_SAMPLE]);
  expect(report).toMatchObject({ imported: 11, duplicates: 0, failed: 0 });
});
afterAll(async () => {
  await cli.run(["down"]);
  model.stop();
});

test("search, show and ask print the JSON of the contract", async () => {
  const { results } = await cli.json(["search", QUESTION, ...IN_SAMPLE, "--limit", "1"]);
  const envelope = {
    id: expect.any(String),
    messageId: "<3@sample.example>",
    subject: "Re: Deck oven quote",
    from: "Ines Calloway <ines@hearthworks.example>",
    date: "2025-02-11T10:05:00.000Z",
  };
  expect(results).toEqual([
    {
      ...envelope,
      passage: expect.stringContaining("$4,200"),
      mailbox: "sample",
      to: [expect.stringContaining("marit@")],
      recipients: 1,
      thread: expect.any(String),
    },
  ]);
  expect(await cli.json(["show", results[0].id, ...IN_SAMPLE])).toMatchObject({
    ...envelope,
    to: [expect.stringContaining("marit@")],
    attachments: [],
  });
  expect(await cli.json(["ask", QUESTION, ...IN_SAMPLE])).toMatchObject({
    status: "answered",
    answer: "$4,200",
    sources: [envelope],
    turns: 1,
  });
  expect(await cli.json(["ask", QUESTION, ...IN_SAMPLE, "--as-of", "2025-02-11"])).toMatchObject({ status: "unknown" });
});

test("external servers are used, not started", async () => {
  const { services, messages } = await cli.json(["status"]);
  expect(messages).toBe(11);
  expect(services.slice(0, 3).map(({ state }) => state)).toEqual(["external", "external", "external"]);
});

test("users token prints a token and nothing else", async () => {
  await cli.json(["users", "add", "Marit@x.example", "--admin"]);
  await cli.json(["users", "add", "marit@x.example", "--time-zone", "Europe/Oslo"]);
  await cli.json(["users", "grant", "marit@x.example", "sample"]);
  expect((await cli.run(["users", "token", "marit@x.example"])).stdout).toMatch(/^pb_[\w-]{43}\n$/);
  expect((await cli.json(["users", "list"])).users).toMatchObject([
    { email: "marit@x.example", admin: true, timeZone: "Europe/Oslo", mailboxes: ["sample"] },
  ]);
});

test("mail cannot send escape codes to the terminal", async () => {
  await cli.json(["import", folderWith({ a: eml({ id: "<esc>", text: "red \x1b[31m alert" }) }), "--mailbox", "other"]);
  expect((await cli.run(["show", "<esc>", "--mailbox", "other"])).stdout).toContain("red [31m alert");
});

test("eval goes on after an interruption, and never mixes or overwrites", async () => {
  const out = join(folderWith(), "out.jsonl");
  await cli.json(["eval", questions, "--out", out, "--limit", "2"]);
  writeFileSync(out, readFileSync(out, "utf8").slice(0, -30));
  model.requests.length = 0;
  expect(await cli.json(["eval", questions, "--out", out, "--model", "base"])).toMatchObject({
    questions: 3,
    accuracy: 1,
    sourceCited: 1,
  });
  expect(model.requests).toHaveLength(2);
  const predictions = readFileSync(out, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(predictions).toMatchObject(
    ["a", "b", "c"].map((id) => ({ id, status: "answered", cited: ["<3@sample.example>"], turns: 1 })),
  );

  expect((await cli.run(["eval", questions, "--out", out, "--search-only"])).stderr).toContain("another run");
  const before = readFileSync(questions, "utf8");
  expect((await cli.run(["eval", questions, "--out", questions])).stderr).toContain("something other than predictions");
  expect(readFileSync(questions, "utf8")).toBe(before);
});

test("bench puts models and settings side by side", async () => {
  const liar = await startScriptedModel();
  liar.script({ answer: "$9,999", sources: [1] });
  const rows = [
    { name: "ours", prices: { inputPerMillion: 2 } },
    { name: "liar", settings: { MODEL_URL: liar.url, POSTBAG_MODEL: "other" } },
  ];
  const result = await cli
    .json(["bench", questions, "--rows", join(folderWith({ rows: JSON.stringify(rows) }), "rows")])
    .finally(liar.stop);
  expect(result.rows).toMatchObject([
    { name: "ours", accuracy: 1, fabricatedSaid: 0, costPer1000: 1 },
    { name: "liar", accuracy: 0, unknown: 1, fabricatedSaid: 1, fabricatedDelivered: 0 },
  ]);
  expect(liar.requests[0].model).toBe("other");
});

test("golden questions are generated by the trainer, and scored only by a calibrated judge", {
  timeout: 600_000,
}, async () => {
  const teacher = await startScriptedModel();
  onTestFinished(teacher.stop);
  const draft = { question: "How much is the deposit for the new oven?", answer: "$4,200" };
  const questions = Array.from({ length: 11 }, (_, at) => ({ ...draft, kind: "lookup", sources: [at + 1] }));
  // The teacher is also asked each question again, with only its source in view.
  teacher.script({ questions, answer: draft.answer });
  await cli.json(["mailboxes", "opt-in", "sample"]);
  expect(await cli.json(["golden", "generate"], { TEACHER_URL: teacher.url })).toMatchObject({
    kept: 1,
    stoppedBy: "no more mail",
  });
  expect((await cli.run(["golden", "export"])).stdout).toContain('"sources":[["<3@sample.example>"]]');

  const { split } = (await cli.json(["rewards", "status"])).golden[0];
  const score = ["rewards", "score", "--split", split];
  expect((await cli.run(score)).stderr).toContain("postbag judge calibrate");
  expect((await cli.json(["judge", "calibrate"])).rejectionReasons).toEqual([]);
  // The model's one answer is right for the teacher's question, and wrong for the three that the headers gave.
  expect(await cli.json(score)).toMatchObject({ episodes: 4, terms: { correctness: (1 - 3) / 4 } });
  await expect
    .poll(async () => (await cli.run(["rewards", "tail", "--no-follow"])).stdout, { timeout: 30_000 })
    .toContain("verdict");
});

test.each([
  [["ask", " ", ...IN_SAMPLE], {}, /question: is empty/],
  [["ask", "x".repeat(1001), ...IN_SAMPLE], {}, /longer than 1000/],
  [["ask", "why", "--mailbox", "nope"], {}, /no mailbox named "nope".*mailboxes list/],
  [["ask", "why", ...IN_SAMPLE, "--as-of", "3/4/2025"], {}, /--as-of: .*YYYY-MM-DD/],
  [["ask", "why", ...IN_SAMPLE], { MODEL_URL: DEAD_URL }, /model server at 127.0.0.1:2 .*ECONNREFUSED.*MODEL_URL/],
  [["ask", "why", ...IN_SAMPLE], { POSTBAG_MODEL: "absent" }, /no model "absent". It serves: scripted/],
  [["search", "why", ...IN_SAMPLE], { MEILI_URL: DEAD_URL }, /search engine at 127.0.0.1:2 .*MEILI_URL/],
  [["search", "why", ...IN_SAMPLE], { MEILI_KEY: "wrong" }, /API key is invalid.*MEILI_KEY/],
  [
    ["import", packagePath("test/support/bakery.mbox")],
    { REDIS_URL: "redis://127.0.0.1:2" },
    /job queue at 127.0.0.1:2 .*REDIS_URL/,
  ],
  [["import", "/no/such/path"], {}, /no such file or folder/],
  [["show", "<3@sample.example>", "--mailbox", "other"], {}, /no such mail/],
  [["users", "grant", "nobody@x.example", "sample"], {}, /no user nobody@x.example/],
  [["status"], { POSTBAG_PORT: "x" }, /POSTBAG_PORT/],
])("bad input %# fails with one line that names the cause", async (args, settings, cause) => {
  const { code, stdout, stderr } = await cli.run(args, settings);
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toMatch(/^postbag: .*\n$/);
  expect(stderr).toMatch(cause);
});

test("doctor names the part that is down", async () => {
  const { code, stdout } = await cli.run(["doctor"], { MODEL_URL: DEAD_URL });
  expect(code).toBe(1);
  expect(stdout.match(/^FAIL +\w+/gm)).toEqual(["FAIL  model"]);
});
