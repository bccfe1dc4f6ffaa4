import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { expireMail } from "../../accounts/erasure/retention.ts";
import { saveEpisode } from "../../agent/episodes.ts";
import { readRegistry, registerAdapter } from "../../models/registry.ts";
import { setConsent } from "../../trainer/consent.ts";
import { importGolden } from "../../trainer/evaluation/golden/store.ts";
import { queueRun } from "../../trainer/runs/store.ts";
import { noteTrainedOn } from "../../trainer/runs/trained-on.ts";
import { fitFor } from "../support/adapters.ts";
import { startApi } from "../support/api.ts";
import { cliWith } from "../support/cli.ts";
import { episodeWith } from "../support/episodes.ts";
import { eml, folderWith } from "../support/files.ts";
import { messagesIn } from "../support/imported.ts";

const MAIL = {
  id: "<kiln@x>",
  from: "Cy Roth <cy@kilns.example>",
  date: "2010-01-01",
  subject: "Kiln",
  text: "The kiln is from Quillonworks.",
};

let api;
let mail;

/** A mail that has gone everywhere that mail goes: the index, an answer, a task, a golden question and an adapter. */
beforeEach(async () => {
  api = await startApi();
  const { db, store, index, call, model, ids } = api;
  await store(folderWith({ a: eml(MAIL) }), "owen");
  await index();
  mail = (await messagesIn(db)).find(({ subject }) => subject === "Kiln");
  model.script({ answer: "Quillonworks", sources: [1] });
  const { body } = await call("owen", "POST", "/v1/ask", { question: "Who made the kiln?" });
  await call("owen", "PUT", `/v1/answers/${body.id}/feedback`, { vote: "up" });
  await setConsent(db, "owen", true);
  await db
    .insertInto("tasks")
    .values({ episode_id: body.id, user_id: 1, kind: "golden", state: "ready", answer: "Quillonworks" })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await importGolden(db, [
    { id: "g", mailbox: "owen", question: "Whose kiln?", answer: "Quillonworks", sources: [[MAIL.id]] },
  ]);
  const { id: run } = await queueRun(db, { preset: "smoke" }, "a test");
  await noteTrainedOn(db, run, { mailboxIds: [ids.owen], messageIds: [mail.id] });
  await registerAdapter(db, { name: "run-1", run, fit: await fitFor(db, "scripted"), rejectionReason: null });
});
afterEach(() => api.stop());

const admin = (method, path, body = undefined) => api.call("admin", method, `/v1/admin/${path}`, body);
const adapter = async () => (await readRegistry(api.db, "scripted")).adapters[0];

async function traces() {
  const { db, archive, index, ids } = api;
  await index();
  const tables = [];
  for (const { name } of await db.introspection.getTables())
    if (
      /Quillonworks|kilns\.example/.test(JSON.stringify(await db.selectFrom(name).selectAll().execute())) &&
      name !== "audit"
    )
      tables.push(name);
  const { holding } = await archive.engine.count({ mailboxIds: [ids.owen] }, ["quillonwork"]);
  return holding[0] ? [...tables, "the index"] : tables;
}

test("a deleted mail is nowhere, its adapter is flagged, and importing does not bring it back", async () => {
  expect(await traces()).toEqual([
    "contact_words",
    "contacts",
    "episodes",
    "golden_questions",
    "messages",
    "tasks",
    "the index",
  ]);
  expect((await api.call("owen", "DELETE", `/v1/admin/mailboxes/owen/messages/${mail.id}`)).status).toBe(403);
  expect((await admin("DELETE", `mailboxes/zoe/messages/${mail.id}`)).status).toBe(404);
  expect((await admin("DELETE", `mailboxes/owen/messages/${mail.id}`)).body).toEqual({ messages: 1 });
  for (const file of api.settings.DATABASE_URL ? [] : ["postbag.db", "postbag.db-wal"])
    expect(readFileSync(join(api.settings.POSTBAG_HOME, file)).includes("Quillonworks")).toBe(false);
  expect([await traces(), await adapter()]).toMatchObject([[], { state: "passed", needsRetraining: true }]);
  expect(await api.store(folderWith({ a: eml(MAIL) }), "owen")).toMatchObject({
    imported: 0,
    skipped: { "deleted by an admin": 1 },
  });
  expect(await api.subjects("oven")).toHaveLength(3);
});

test("deleting a mail keeps an answer that found it but holds none of its text, with its vote", async () => {
  const { db, ids } = api;
  const [shown] = await messagesIn(db).then((all) => all.filter(({ subject }) => subject === "Oven deposit"));
  const episode = episodeWith({
    mails: [shown],
    mailboxIds: [ids.owen],
    retrieved: [{ id: mail.id, messageId: MAIL.id }],
  });
  await saveEpisode(db, episode, 1);
  await api.call("owen", "PUT", `/v1/answers/${episode.id}/feedback`, { vote: "up" });
  await admin("DELETE", `mailboxes/owen/messages/${mail.id}`);
  expect((await api.call("owen", "GET", `/v1/answers/${episode.id}`)).body.vote).toBe("up");
});

test("a deleted mailbox is nowhere, and its adapter is retired", async () => {
  expect((await admin("DELETE", "mailboxes/owen")).body).toEqual({ messages: 4 });
  expect([await traces(), await adapter()]).toMatchObject([[], { state: "retired" }]);
  expect([
    (await api.call("owen", "GET", "/v1/me")).body.mailboxes,
    await api.subjects("salary", { mailbox: "zoe" }),
  ]).toEqual([[], ["Salary"]]);
});

test("a deleted person's mail goes, and so do their account and questions", async () => {
  expect((await admin("DELETE", "people/owen@corp.example")).body).toEqual({ messages: 0, account: true });
  expect([(await api.call("owen", "GET", "/v1/me")).status, await traces()]).toEqual([
    401,
    ["contact_words", "contacts", "golden_questions", "messages", "the index"],
  ]);
  expect((await admin("DELETE", "people/Cy@kilns.example")).body).toEqual({ messages: 1, account: false });
  expect([await traces(), (await adapter()).needsRetraining]).toEqual([[], true]);
});

test("mail past the retention period goes and is not imported, and undated mail stays", async () => {
  await api.store(folderWith({ a: eml({ subject: "Undated", date: null }) }), "owen");
  await admin("PUT", "mailboxes/owen/keeping", {
    retentionDays: Math.ceil((Date.now() - Date.parse("2020-01-01")) / 86_400_000),
  });
  expect([await expireMail(api.db), await expireMail(api.db), await traces()]).toEqual([true, false, []]);
  expect([(await messagesIn(api.db)).length, (await adapter()).needsRetraining]).toEqual([5, true]);
  expect((await api.store(folderWith({ a: eml(MAIL) }), "owen")).skipped).toEqual({
    "past its mailbox's retention period": 1,
  });
});

test("a legal hold blocks every way of deleting, until it is lifted", async () => {
  const before = await traces();
  await admin("PUT", "mailboxes/owen/keeping", { hold: "Case 12", retentionDays: 1 });
  for (const path of [
    `mailboxes/owen/messages/${mail.id}`,
    "mailboxes/owen",
    "people/cy@kilns.example",
    "people/owen@corp.example",
  ])
    expect((await admin("DELETE", path)).body).toMatchObject({
      status: 409,
      detail: expect.stringContaining("legal hold (Case 12)"),
    });
  expect((await api.call("owen", "DELETE", "/v1/me/history")).body).toMatchObject({
    status: 409,
    detail: expect.stringMatching(/legal hold\.$/),
  });
  expect((await api.call("zoe", "DELETE", "/v1/me/history")).status).toBe(204);
  expect([await expireMail(api.db), await traces()]).toEqual([false, before]);
  await admin("PUT", "mailboxes/owen/keeping", { hold: null, confirm: true });
  expect([await expireMail(api.db), await traces()]).toEqual([true, []]);
});

test("a hold takes several mailboxes or a group, and all of them or none", async () => {
  const hold = async (mailboxes, hold = "Case 13") => (await admin("PUT", "holds", { mailboxes, hold })).body;
  const holds = async () => (await admin("GET", "mailboxes")).body.mailboxes.map(({ hold }) => hold);
  expect([(await hold(["owen", "nobody"])).status, await holds()]).toEqual([404, [null, null]]);
  await admin("PUT", "groups/bakers/members/zoe@corp.example");
  expect(await hold(["group:bakers"])).toEqual({ mailboxes: ["zoe"] });
  await admin("PUT", "grants/group:bakers/owen");
  expect([await hold(["group:bakers"]), await holds()]).toEqual([
    { mailboxes: ["owen", "zoe"] },
    ["Case 13", "Case 13"],
  ]);
  await hold(["owen", "zoe"], null);
  expect(await holds()).toEqual([null, null]);
});

test("at the terminal, nothing large is deleted without --yes", { timeout: 180_000 }, async () => {
  const { POSTBAG_HOME, MEILI_URL, MEILI_KEY, REDIS_URL, DATABASE_URL } = api.settings;
  const cli = cliWith({ POSTBAG_HOME, MEILI_URL, MEILI_KEY, REDIS_URL, DATABASE_URL });
  expect((await cli.run(["delete", "mailbox", "owen"])).stderr).toMatch(/would delete owen and its 4 mails.*--yes/);
  expect((await cli.run(["mailboxes", "retain", "owen", "7"])).stderr).toMatch(/would delete 4 mails/);
  expect(await cli.json(["delete", "person", "cy@kilns.example", "--yes"])).toEqual({ messages: 1, account: false });
  expect((await api.archive.engine.count({ mailboxIds: [api.ids.owen] }, [])).mails).toBe(3);
  expect((await cli.json(["audit"])).entries[0]).toMatchObject({
    via: "terminal",
    actor: expect.stringContaining(userInfo().username),
    action: expect.stringMatching(/^delete person/),
  });
  await cli.json(["down"]);
});
