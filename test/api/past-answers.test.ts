import { afterAll, beforeAll, expect, test } from "vitest";
import { grant, revoke } from "../../accounts/grants.ts";
import { MIGRATIONS } from "../../core/database.ts";
import { startApi } from "../support/api.ts";

let api;
beforeAll(async () => {
  api = await startApi();
});
afterAll(() => api.stop());

async function ask(answer, request) {
  api.model.script({ answer, sources: [1] });
  return (await api.call("owen", "POST", "/v1/ask", request)).body.id;
}
const get = async (path, who = "owen") => (await api.call(who, "GET", path)).body;

test("past answers and a conversation's earlier ones are read again by their asker", async () => {
  await grant(api.db, "owen@corp.example", "zoe");
  const first = await ask("$4,200", { question: "How much is the oven deposit?", mailbox: "owen" });
  const second = await ask("Colm Whitaker", { question: "And who signed it?", follows: first });
  await api.call("owen", "PUT", `/v1/answers/${first}/feedback`, { vote: "down", correction: "$4,000" });

  expect(await get(`/v1/answers/${first}`)).toMatchObject({ mailbox: "owen", correction: "$4,000", earlier: [] });
  expect(await get(`/v1/answers/${second}`)).toMatchObject({
    mailbox: null,
    earlier: [{ id: first, answer: "$4,200" }],
  });
  expect((await get("/v1/answers?limit=1&offset=1")).rows).toMatchObject([{ id: first, vote: "down" }]);
  expect((await get("/v1/answers", "zoe")).rows).toEqual([]);
});

test("a question joins the conversation of the answer that it follows, and conversations are one's own", async () => {
  const [{ id, title }] = (await get("/v1/conversations")).rows;
  expect(title).toBe("How much is the oven deposit?");
  expect((await get(`/v1/conversations/${id}`)).turns).toMatchObject([
    { id, answer: "$4,200", correction: "$4,000" },
    { follows: id, answer: "Colm Whitaker", conversation: id },
  ]);
  expect(await get(`/v1/conversations/${id}`, "zoe")).toEqual({ turns: [] });
  expect(await get("/v1/conversations", "zoe")).toEqual({ rows: [] });
});

test("losing a mailbox hides the answers that rest on its mail, and no others", async () => {
  const lorry = await ask("By lorry", { question: "How does the oven delivery come?" });
  const salary = await ask("$91,000", { question: "What is the salary?", follows: lorry });
  const carrying = await ask("Green", { question: "Which colour is the oven?", follows: salary });
  const unknown = await ask("I don't know", { question: "Who sets the salary?" });
  await revoke(api.db, "owen@corp.example", "zoe");

  const hidden = [unknown, carrying, salary];
  expect(await get("/v1/answers?limit=4")).toMatchObject({
    rows: [...hidden.map((id) => ({ id, question: null, answer: null })), { id: lorry, answer: "By lorry" }],
    total: 6,
  });
  for (const id of hidden) expect(await get(`/v1/answers/${id}`)).toMatchObject({ status: 404 });
  expect((await get(`/v1/conversations/${lorry}`)).turns).toMatchObject([{ id: lorry, mailbox: null }, null, null]);
  expect((await get("/v1/conversations?limit=2")).rows).toMatchObject([{ id: unknown, title: null }, { id: lorry }]);
  expect((await api.call("owen", "PUT", `/v1/answers/${lorry}/feedback`, { vote: "up" })).status).toBe(204);

  await ask("Bo Diaz", { question: "Who says so?", follows: lorry });
  expect(JSON.stringify(api.model.requests)).toContain("How does the oven delivery come?");
  await ask("I don't know", { question: "Say that again", follows: salary });
  expect(JSON.stringify(api.model.requests)).not.toContain("91,000");
});

test("answers from before there were conversations are put in theirs", async () => {
  const stored = () => api.db.selectFrom("episodes").select(["id", "conversation"]).orderBy("id").execute();
  const before = await stored();
  await api.db.schema.dropIndex("episodes_by_conversation").execute();
  await api.db.schema.alterTable("episodes").dropColumn("conversation").execute();
  await MIGRATIONS["025-conversations"].up(api.db);
  expect(await stored()).toEqual(before);
});
