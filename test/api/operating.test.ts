import { sql } from "kysely";
import { afterEach, expect, test, vi } from "vitest";
import { promptFor } from "../../agent/prompt.ts";
import { savePrompt } from "../../models/prompts.ts";
import { NEVER } from "../stand-ins/model.ts";
import { serveApi, startApi } from "../support/api.ts";
import { DEAD_URL } from "../support/cli.ts";

const QUESTION = { question: "How much is the oven deposit?" };
const METRICS_TOKEN = "a-token-for-prometheus-alone";

let api;
afterEach(() => api.stop());

test("past its capacity the API answers 503 with Retry-After, and takes questions again once there is room", async () => {
  api = await startApi({ POSTBAG_MAX_AT_ONCE: "1" });
  api.model.script(NEVER, { answer: "$4,200", sources: [1] });
  const leaving = new AbortController();
  const headers = { authorization: `Bearer ${api.tokens.owen}` };
  fetch(`${api.url}/v1/ask`, { method: "POST", headers, body: JSON.stringify(QUESTION), signal: leaving.signal }).catch(
    () => undefined,
  );
  await vi.waitUntil(() => api.model.requests.length, { timeout: 20_000 });
  expect(await api.presence.count("question")).toBe(1);
  const refused = await api.call("zoe", "POST", "/v1/ask", QUESTION);
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "2"]);

  leaving.abort();
  await vi.waitUntil(async () => (await api.call("owen", "POST", "/v1/ask", QUESTION)).status === 200, {
    timeout: 20_000,
  });
  expect(await api.presence.count("question")).toBe(0);
});

test("with the model hanging, one user's questions leave room for others' questions and for all searches", async () => {
  api = await startApi({ POSTBAG_MAX_AT_ONCE: "8" });
  api.model.script(NEVER);
  const refused = [];
  const ask = (who) =>
    api.call(who, "POST", "/v1/ask", QUESTION).then(
      ({ body }) => refused.push(body.detail),
      () => undefined,
    );
  for (let count = 0; count < 12; count++) ask("owen");
  await vi.waitUntil(() => refused.length === 8 && api.model.requests.length === 4, { timeout: 30_000 });
  expect(refused[0]).toMatch(/^You have 4 questions under way/);
  ask("zoe");
  await vi.waitUntil(() => api.model.requests.length === 5, { timeout: 20_000 });
  for (const who of ["owen", "zoe"]) expect((await api.call(who, "GET", "/v1/search?q=oven")).status).toBe(200);
});

test("two APIs share a person's rate limit, and one without Redis answers all the same", async () => {
  api = await startApi({ POSTBAG_REQUESTS_PER_MINUTE: "2" });
  const second = await serveApi(api, api.models, {});
  const third = await serveApi(
    { ...api, settings: { ...api.settings, REDIS_URL: DEAD_URL.replace("http", "redis") } },
    api.models,
    {},
  );
  const search = (each, who = "owen") => each.call(api.tokens[who], "GET", "/v1/search?q=oven");
  const replies = [
    await search(api),
    await search(second),
    await search(api),
    await search(second, "zoe"),
    await search(third),
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 429, 200, 200]);
  expect(Number(replies[2].headers.get("retry-after"))).toBeGreaterThan(0);
  for (const other of [second, third]) other.stop();
});

test("with the model down, a question gets the closest mails and the reason, and the metrics say so", async () => {
  api = await startApi({ POSTBAG_METRICS_TOKEN: METRICS_TOKEN });
  await api.call("owen", "POST", "/v1/ask", QUESTION);
  api.model.down = true;
  const { body } = await api.call("owen", "POST", "/v1/ask", QUESTION);
  expect([body.status, body.detail, body.sources[0].subject]).toEqual([
    503,
    expect.stringContaining("model server"),
    "Oven deposit",
  ]);

  expect([(await api.call("", "GET", "/metrics")).status, (await api.call("owen", "GET", "/metrics")).status]).toEqual([
    401, 403,
  ]);
  expect((await api.call(METRICS_TOKEN, "GET", "/v1/me")).status).toBe(401);
  expect((await api.call(METRICS_TOKEN, "GET", "/metrics")).body.split("\n")).toEqual(
    expect.arrayContaining([
      'postbag_up{part="model server"} 0',
      'postbag_up{part="job queue"} 1',
      'postbag_up{part="worker"} 0',
      'postbag_answers_total{status="unknown",model="scripted"} 1',
      'postbag_request_seconds_count{method="POST",route="/v1/ask",status="503"} 1',
    ]),
  );
});

test("merged weights are held to the check for a trained model", async () => {
  const reply = { answer: "The oven deposit is a nugatory $4,200", sources: [1] };
  const [prompt, statuses] = [promptFor({}, {}), []];
  for (const POSTBAG_MODEL_MERGED of ["false", "true"]) {
    api?.stop();
    api = await startApi({ POSTBAG_MODEL_MERGED, POSTBAG_MODEL_PROMPT_VERSION: prompt.version });
    await savePrompt(api.db, prompt);
    api.model.script(reply);
    statuses.push((await api.call("owen", "POST", "/v1/ask", QUESTION)).body.status);
  }
  expect(statuses).toEqual(["answered", "unknown"]);
});

test("a full disk is named, loses nothing, and is over once there is room", async () => {
  api = await startApi();
  const { page_count: pages } = (await sql`pragma page_count`.execute(api.db)).rows[0];
  await sql.raw(`pragma max_page_count = ${pages + 10}`).execute(api.db);
  const ask = () => api.call("owen", "POST", "/v1/ask", QUESTION);
  let [answered, reply] = [0, await ask()];
  for (; reply.status === 200; answered++) reply = await ask();
  expect(reply.body).toMatchObject({ status: 503, detail: expect.stringContaining("The disk is full") });
  expect(await api.db.selectFrom("episodes").select("id").execute()).toHaveLength(answered);
  await sql.raw(`pragma max_page_count = ${10 * pages}`).execute(api.db);
  expect((await ask()).status).toBe(200);
});
