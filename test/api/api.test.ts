import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { MessageView } from "../../core/mail-schemas.ts";
import { Answer } from "../../core/schemas.ts";
import { NEVER } from "../stand-ins/model.ts";
import { SERVICE_TOKEN, startApi } from "../support/api.ts";

const QUESTION = { question: "How much is the oven deposit?" };

let api;
beforeAll(async () => {
  api = await startApi({ POSTBAG_CORS_ORIGINS: "https://intranet.example/" });
});
afterAll(() => api.stop());
beforeEach(() => {
  api.model.down = false;
  api.model.script({ answer: "$4,200", sources: [1] });
});

const statusOf = async (...args) => (await api.call(...args)).status;
const found = async (who, query) => (await api.call(who, "GET", `/v1/search?${query}`)).body;
const subjects = async (who, query) => (await found(who, query)).results.map(({ subject }) => subject);
const votes = () => api.db.selectFrom("votes").select(["vote", "correction"]).execute();

test("ask answers with a source that can be opened", async () => {
  const answer = Answer.strict().parse((await api.call("owen", "POST", "/v1/ask", QUESTION)).body);
  expect(answer).toMatchObject({ status: "answered", answer: "$4,200", turns: 1, model: "scripted" });
  const message = MessageView.strict().parse(
    (await api.call("owen", "GET", `/v1/messages/${answer.sources[0].id}`)).body,
  );
  expect(message).toMatchObject({
    from: "Ann Lee <ann@corp.example>",
    to: ["Owen Hart <owen@corp.example>"],
    date: "2024-03-05T10:00:00.000Z",
  });
});

test("search filters and pages", async () => {
  const all = await subjects("owen", "q=oven");
  expect(all).toHaveLength(3);
  expect(await found("owen", "q=oven&limit=2")).toMatchObject({ nextOffset: 2, results: { length: 2 } });
  expect(await found("owen", "q=oven&limit=2&offset=2")).toMatchObject({
    nextOffset: null,
    results: [{ subject: all[2] }],
  });
  expect(await subjects("owen", "q=oven&from=Bo")).toEqual(["Oven delivery"]);
  expect(await subjects("owen", "q=oven&after=2024-04-02")).toEqual(["Oven delivery"]);
  expect(await subjects("owen", "q=oven&before=2024-04-02")).not.toContain("Oven delivery");
});

test("a vote can be cast, changed and taken back", async () => {
  const path = `/v1/answers/${(await api.call("owen", "POST", "/v1/ask", QUESTION)).body.id}/feedback`;
  expect(await statusOf("owen", "PUT", path, { vote: "up" })).toBe(204);
  await api.call("owen", "PUT", path, { vote: "down", correction: "$4,300" });
  expect(await votes()).toEqual([{ vote: "down", correction: "$4,300" }]);
  expect(await statusOf("owen", "DELETE", path)).toBe(204);
  expect(await votes()).toEqual([]);
});

describe("scope", () => {
  test("another person's mail and answers look as if they did not exist, to an admin too", async () => {
    const { id, sources } = (await api.call("owen", "POST", "/v1/ask", QUESTION)).body;
    for (const who of ["zoe", "admin"]) {
      expect(await subjects(who, "q=deposit")).toEqual([]);
      const missing = await api.call(who, "GET", "/v1/messages/nothing");
      expect(missing.status).toBe(404);
      expect((await api.call(who, "GET", `/v1/messages/${sources[0].id}`)).body).toEqual(missing.body);
      expect(await statusOf(who, "GET", `/v1/messages/${encodeURIComponent(sources[0].messageId)}`)).toBe(404);
      expect(await statusOf(who, "GET", "/v1/search?q=deposit&mailbox=owen")).toBe(404);
      expect(await statusOf(who, "PUT", `/v1/answers/${id}/feedback`, { vote: "up" })).toBe(404);
      expect(await statusOf(who, "DELETE", `/v1/answers/${id}/feedback`)).toBe(404);
    }
    expect(await statusOf("zoe", "POST", "/v1/ask", { question: "and who?", follows: id })).toBe(404);
    expect(await statusOf("admin", "POST", "/v1/ask", QUESTION)).toBe(403);
  });

  test("a grant and its revocation take effect at once, also on old answers", async () => {
    const grant = "/v1/admin/users/zoe@corp.example/grants/owen";
    await api.call("admin", "PUT", grant);
    const { id, sources } = (await api.call("zoe", "POST", "/v1/ask", QUESTION)).body;
    expect(sources[0].subject).toBe("Oven deposit");
    await api.call("admin", "DELETE", grant);
    expect(await statusOf("zoe", "GET", `/v1/messages/${sources[0].id}`)).toBe(404);
    expect(await statusOf("zoe", "PUT", `/v1/answers/${id}/feedback`, { vote: "up" })).toBe(404);
  });

  test("every documented route but the probes needs a token, and the admin's routes an admin's", async () => {
    const { paths } = (await api.call("", "GET", "/openapi.json")).body;
    expect(Object.keys(paths)).toEqual(
      expect.arrayContaining(["/v1/ask", "/v1/search", "/v1/messages/{id}", "/v1/answers/{id}/feedback"]),
    );
    for (const [path, operations] of Object.entries(paths)) {
      for (const [method, { security, tags }] of Object.entries(operations)) {
        const call = (who, headers) =>
          statusOf(who, method.toUpperCase(), path.replace(/[{}]/g, ""), undefined, headers);
        expect(await call("pb_wrong"), path).toBe(security ? 200 : 401);
        if (path.includes("/admin/") || tags?.[0] === "bot") expect(await call("owen"), path).toBe(403);
        if (path.includes("/admin/") && tags[0] !== "operator")
          expect(await call(SERVICE_TOKEN, { "postbag-acting-for": "admin@corp.example" })).toBe(403);
      }
    }
  });

  test("only the service token can act for someone, and only for a user", async () => {
    const me = (who, email) => api.call(who, "GET", "/v1/me", undefined, { "postbag-acting-for": email });
    expect((await me(SERVICE_TOKEN, "Zoe%40corp.example")).body.mailboxes).toEqual(["zoe"]);
    expect((await me("owen", "zoe@corp.example")).body.mailboxes).toEqual(["owen"]);
    expect((await me(SERVICE_TOKEN, "nobody@corp.example")).status).toBe(403);
  });

  test("tokens are stored hashed, and can be ended", async () => {
    await api.call("admin", "POST", "/v1/admin/users", { email: "New@corp.example" });
    const path = "/v1/admin/users/new@corp.example/tokens";
    const { token } = (await api.call("admin", "POST", path)).body;
    expect(JSON.stringify(await api.db.selectFrom("tokens").selectAll().execute())).not.toContain(token);
    expect(await statusOf(token, "GET", "/v1/me")).toBe(200);
    await api.call("admin", "DELETE", path);
    expect(await statusOf(token, "GET", "/v1/me")).toBe(401);
  });
});

test("an admin edits the glossary", async () => {
  await api.call("admin", "PUT", "/v1/admin/glossary/BBQ", { meaning: "oven" });
  expect((await api.call("admin", "GET", "/v1/admin/glossary")).body).toEqual({
    terms: [{ term: "BBQ", meaning: "oven" }],
  });
  expect(await subjects("owen", "q=BBQ")).toHaveLength(3);
  expect(await statusOf("admin", "DELETE", "/v1/admin/glossary/bbq")).toBe(204);
});

test.each([
  ["POST", "/v1/ask", { question: "  " }, 400, /question: is empty/],
  ["POST", "/v1/ask", { question: "x".repeat(1001) }, 400, /longer than 1000/],
  ["POST", "/v1/ask", { question: "x".repeat(100_000) }, 413, /too large/],
  ["POST", "/v1/ask", "{broken", 400, /cannot be read/],
  ["POST", "/v1/admin/users", `{"a":${"[".repeat(15_000)}${"]".repeat(15_000)}}`, 400, /nested more than 32/],
  ["POST", "/mcp", "[".repeat(15_000) + "]".repeat(15_000), 400, /nested more than 32/],
  ["POST", "/v1/ask", "[".repeat(15_000), 400, /cannot be read/],
  ["GET", `/v1/search?q=${"word+".repeat(5000)}`, undefined, 400, /longer than 1000/],
  ["GET", `/v1/search?q=${"word+".repeat(50_000)}`, undefined, 431, /over 64 KB/],
  ["POST", "/v1/ask", undefined, 400, /question/],
  ["GET", "/v1/search?q=a&q=b", undefined, 400, /q: must be text/],
  ["GET", "/v1/search?q=a&after=01/02/2024", undefined, 400, /after: .*YYYY-MM-DD/],
  ["GET", "/v1/search?q=a&limit=0", undefined, 400, /limit/],
  ["GET", "/v1/messages/%E0", undefined, 400, /cannot be read/],
  ["PUT", "/v1/answers/a/feedback", { vote: "maybe" }, 400, /vote/],
  ["GET", "/nowhere", undefined, 404, /openapi/],
])("bad input %# gets a problem that names the cause", async (method, path, body, status, detail) => {
  const response = await api.call("owen", method, path, body);
  expect(response.headers.get("content-type")).toContain("application/problem+json");
  expect(response.body).toMatchObject({ status, detail: expect.stringMatching(detail) });
});

test("with the model down, ask says so, the API is not ready, and search goes on", async () => {
  api.model.down = true;
  expect((await api.call("owen", "POST", "/v1/ask", QUESTION)).body).toMatchObject({
    status: 503,
    detail: expect.stringMatching(/model server.*postbag up/),
  });
  expect([await statusOf("", "GET", "/healthz"), await statusOf("", "GET", "/readyz")]).toEqual([200, 503]);
  expect(await subjects("owen", "q=deposit")).toEqual(["Oven deposit"]);
});

test("CORS is open to the configured origins only", async () => {
  const allowed = async (origin) => {
    const { headers } = await api.call("", "OPTIONS", "/v1/search", undefined, {
      origin,
      "access-control-request-method": "GET",
    });
    return headers.get("access-control-allow-origin");
  };
  expect([await allowed("https://intranet.example"), await allowed("https://evil.example")]).toEqual([
    "https://intranet.example",
    null,
  ]);
});

describe("server-sent events", () => {
  const accept = "text/event-stream";

  test("tell each step and then the answer", async () => {
    const { body } = await api.call("owen", "POST", "/v1/ask", QUESTION, { accept });
    const events = [...body.matchAll(/event: (\w+)\ndata: (.*)\n\n/g)].map(([, name, data]) => ({
      name,
      ...JSON.parse(data),
    }));
    expect(events).toMatchObject([
      { name: "step", doing: "searching" },
      { name: "step", doing: "reading", detail: "Oven deposit" },
      { name: "step", doing: "thinking" },
      { name: "answer", answer: "$4,200" },
    ]);
  });

  test("the model's work stops when the client leaves", async () => {
    api.model.script(NEVER);
    const leave = new AbortController();
    const headers = { authorization: `Bearer ${api.tokens.owen}`, accept };
    await fetch(`${api.url}/v1/ask`, { method: "POST", headers, body: JSON.stringify(QUESTION), signal: leave.signal });
    await vi.waitUntil(() => api.model.requests.length, { timeout: 20_000 });
    leave.abort();
    await expect.poll(() => api.model.abandoned, { timeout: 20_000 }).toBe(1);
  });
});
