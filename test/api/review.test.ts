import { join } from "node:path";
import { Kysely, Migrator, sql } from "kysely";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listAudit } from "../../accounts/audit.ts";
import { findEpisode, saveEpisode } from "../../agent/episodes.ts";
import { conversationOf } from "../../api/review/conversation.ts";
import { MIGRATIONS, openDatabase } from "../../core/database.ts";
import { postgresDialect } from "../../core/engines/postgres.ts";
import { sqliteDialect } from "../../core/engines/sqlite.ts";
import { MAX_FILE_BYTES } from "../../core/rows.ts";
import { setConsent } from "../../trainer/consent.ts";
import { importGolden, listGolden } from "../../trainer/evaluation/golden/store.ts";
import { checkCorrections, deriveTask } from "../../trainer/feedback/tasks.ts";
import { examplesOf } from "../../trainer/training-set.ts";
import { startApi } from "../support/api.ts";
import { databaseUrl } from "../support/archive.ts";
import { episodeWith } from "../support/episodes.ts";
import { folderWith } from "../support/files.ts";

const QUESTION = "How much is the oven deposit?";
const REVIEWS = "/v1/admin/users/admin@corp.example/reviews/owen";

let api;
let answer;
let golden;
const admin = (method, path, body) => api.call("admin", method, path.replace(/^(?!\/)/, "/v1/admin/"), body);
const rows = async (path) => (await admin("GET", path)).body.rows;

beforeAll(async () => {
  api = await startApi({ POSTBAG_PRICE_PER_HOUR: "3.6" });
  await api.db
    .insertInto("training_mailboxes")
    .values({ mailbox_id: api.ids.owen, opted_in: 0, split: "train" })
    .execute();
  answer = (await api.call("owen", "POST", "/v1/ask", { question: QUESTION })).body;
  await api.call("owen", "PUT", `/v1/answers/${answer.id}/feedback`, { vote: "down", correction: "$9,999" });
  const sources = [[answer.sources[0].messageId]];
  golden = { id: "g", mailbox: "owen", question: QUESTION, answer: "$4,000", must: [["4000"]], sources };
  await importGolden(api.db, [golden]);
});
afterAll(() => api.stop());

test("a reviewer reads what training uses, while the mailbox is opted in, and that is audited", async () => {
  const texts = async () => [
    (await rows("golden"))[0].text,
    (await rows("votes"))[0].text,
    (await rows("unanswered"))[0].question,
  ];
  await admin("PUT", REVIEWS);
  expect(await texts()).toEqual([null, null, null]);
  expect((await admin("DELETE", "golden/g")).status).toBe(403);

  await setConsent(api.db, "owen", true);
  expect(await texts()).toMatchObject([
    { sources: [{ passage: expect.stringContaining("$4,200") }] },
    { correction: "$9,999" },
    null,
  ]);
  expect((await listAudit(api.db, { limit: 2, offset: 0 })).map(({ sentence }) => sentence)).toEqual([
    "admin@corp.example read votes, from owen.",
    "admin@corp.example read golden questions, from owen.",
  ]);
});

/** The model confirms every correction, so only those are kept whose values are in the mail. */
async function checkWithModel() {
  api.model.script("Confirmed [1]");
  await checkCorrections({ archive: api.archive, model: await api.models.open(), limits: { deadlineSeconds: 30 } });
}
const trainedOn = async () => {
  await checkWithModel();
  return (await examplesOf(api.db, "train", 1)).flatMap(({ vote, expected }) => (vote ? [expected.answer] : []));
};
async function optOutAndIn() {
  await setConsent(api.db, "owen", false);
  expect(await api.db.selectFrom("tasks").selectAll().execute()).toEqual([]);
  await setConsent(api.db, "owen", true);
}
async function voteDown(correction) {
  await api.call("owen", "PUT", `/v1/answers/${answer.id}/feedback`, { vote: "down", correction });
  await deriveTask(api.db, answer.id);
}

test("a reviewer's answer is checked against the mail, and outlasts an opt-out, as does a rejection", async () => {
  expect(await rows("votes")).toMatchObject([{ waiting: "no trainer" }]);
  expect([await trainedOn(), (await rows("votes"))[0].task.state]).toEqual([[], "review"]);
  const { version } = (await rows("votes"))[0].text;
  await admin("PUT", `tasks/${answer.id}`, { answer: "$4,200", version });
  expect((await admin("PUT", `tasks/${answer.id}`, { answer: "$1", version })).status).toBe(409);
  await optOutAndIn();
  expect(await trainedOn()).toEqual(["$4,200"]);
  expect((await rows("votes"))[0].text).toMatchObject({
    correction: "$4,200",
    askersCorrection: "$9,999",
    review: { by: "admin@corp.example" },
    support: { from: expect.stringContaining("Ann Lee"), passage: expect.stringContaining("$4,200") },
  });

  await admin("DELETE", `tasks/${answer.id}`);
  await optOutAndIn();
  expect(await trainedOn()).toEqual([]);
  await admin("DELETE", `tasks/${answer.id}/rejection`);
  expect(await trainedOn()).toEqual(["$4,200"]);
  await admin("DELETE", `tasks/${answer.id}/correction`);
  expect([await trainedOn(), (await rows("votes"))[0].text.correction]).toEqual([[], "$9,999"]);
});

test("a review ends when the asker changes their vote, also while the mailbox is opted out", async () => {
  await admin("DELETE", `tasks/${answer.id}`);
  await setConsent(api.db, "owen", false);
  expect(await rows("votes")).toMatchObject([{ task: null, unused: "not opted in", waiting: null }]);
  await voteDown("4200 dollars");
  await setConsent(api.db, "owen", true);
  expect(await trainedOn()).toEqual(["4200 dollars"]);
});

test("a correction that looks like a search's filter is checked as text", async () => {
  await voteDown("It is in:nowhere");
  await checkWithModel();
  expect(await rows("votes")).toMatchObject([{ task: { state: "ready" }, waiting: null }]);
});

test("a golden question is edited without its text reaching the audit log, but not from a stale version", async () => {
  const [{ text }] = await rows("golden");
  expect(text.supported).toBe(false);
  await admin("PUT", "golden/g", { answer: "$4,200", version: text.version });
  expect((await admin("PUT", "golden/g", { answer: "$4,000", version: text.version })).status).toBe(409);
  expect(await listGolden(api.db)).toEqual([expect.not.objectContaining({ must: expect.anything() })]);
  expect(await rows("golden")).toMatchObject([{ edited: true, text: { answer: "$4,200", supported: true } }]);
  expect(JSON.stringify(await listAudit(api.db, { limit: 100, offset: 0 }))).not.toContain("4,200");
});

test("importing again keeps an edit and a rejection, unless told to replace the edit", async () => {
  const answers = async () => (await listGolden(api.db)).map(({ answer }) => answer);
  expect(await importGolden(api.db, [golden])).toEqual({ imported: 0, updated: 0, kept: ["g"] });
  expect(await answers()).toEqual(["$4,200"]);
  await admin("DELETE", "golden/g");
  await importGolden(api.db, [golden], { overwrite: true });
  expect([await answers(), await rows("golden")]).toEqual([[], []]);
  expect(await rows("golden?only=rejected")).toMatchObject([{ id: "g", rejected: true }]);
  await admin("DELETE", "golden/g/rejection");
  expect(await answers()).toEqual(["$4,000"]);
});

test("a search of golden questions matches only text that its user may read", async () => {
  const found = async (query) => (await rows(`golden?${query}`)).map(({ id }) => id);
  await importGolden(api.db, [{ id: "z", mailbox: "zoe", question: "Is there an oven?", answer: null }]);
  expect([await found("q=OVEN"), await found("q=oven+kiln"), await found("mailbox=zoe")]).toEqual([["g"], [], ["z"]]);
});

test("writing or uploading a golden question takes a grant on its mail, which a reviewer lacks", async () => {
  const draft = { mailbox: "owen", question: "Who signed?", answer: "Colm Whitaker", mails: [answer.sources[0].id] };
  for (const path of ["golden", "golden/check"]) expect((await admin("POST", path, draft)).status).toBe(404);
  for (const mailbox of ["owen", " owen "])
    expect((await admin("POST", "uploads/golden", JSON.stringify({ ...golden, mailbox }))).status).toBe(403);
  await admin("PUT", "grants/admin@corp.example/zoe");
  expect((await admin("POST", "golden/check", { ...draft, mailbox: "zoe" })).status).toBe(404);
  await admin("PUT", "grants/admin@corp.example/owen");
  expect((await admin("POST", "golden", { ...draft, mails: [] })).status).toBe(400);
  const { id } = (await admin("POST", "golden", draft)).body;
  expect(await rows("golden?only=written")).toMatchObject([{ id, text: { supported: true } }]);
});

test("an upload past the limit is refused, with or without a stated length", async () => {
  const big = Buffer.alloc(MAX_FILE_BYTES + 1, "a");
  for (const body of [big, new Blob([big]).stream()]) {
    const headers = { authorization: `Bearer ${api.tokens.admin}` };
    const reply = await fetch(`${api.url}/v1/admin/uploads/golden`, { method: "POST", headers, body, duplex: "half" });
    expect([reply.status, (await reply.json()).detail]).toEqual([400, "The file is over 10 MB. Split it."]);
  }
});

test("usage counts people's questions, and not training's", async () => {
  await api.db.updateTable("episodes").set({ ms: 1000 }).execute();
  for (const ms of [2000, 3000, 10_000]) await saveEpisode(api.db, episodeWith({ ms }), 1);
  await saveEpisode(api.db, episodeWith({ ms: 99_000 }), null);
  const { days, ...figures } = (await admin("GET", "usage?days=2")).body;
  expect(figures).toEqual({
    questions: 4,
    votes: 1,
    upShare: 0,
    unknownShare: 0.25,
    medianMs: 2000,
    p95Ms: 10_000,
    costPer1000: 4,
  });
  expect(days.reduce((sum, { questions }) => sum + questions, 0)).toBe(4);
});

test("an episode is told turn by turn, each with what the model got back", async () => {
  api.model.script({ search: "lorry", from: "Bo Diaz" }, { read: 1 }, "$9,100 [1]", { answer: "$4,200", sources: [1] });
  const { id } = (await api.call("owen", "POST", "/v1/ask", { question: "What deposit did Colm sign for?" })).body;
  expect(conversationOf((await findEpisode(api.db, id)).episode)).toMatchObject([
    { sentence: "Searches for “lorry”, from Bo Diaz", result: expect.stringContaining("The oven comes by lorry.") },
    { sentence: "Opens mail 1", result: expect.stringContaining("$4,200") },
    { sentence: "Answers “$9,100 [1]”", result: expect.stringContaining("Nothing that you were shown has: 9,100") },
    { sentence: "Answers “$4,200 [1]”", result: null },
  ]);
});

test("what reviewers did with release 0.1.0 is still theirs after the upgrade", async () => {
  const [home, url] = [folderWith(), await databaseUrl()];
  const old = new Kysely({ dialect: url ? await postgresDialect(url) : sqliteDialect(join(home, "postbag.db")) });
  const released = Object.keys(MIGRATIONS).find((name) => name.startsWith("007"));
  await new Migrator({ db: old, provider: { getMigrations: async () => MIGRATIONS } }).migrateTo(released);
  const statements = `
    insert into mailboxes (name) values ('ann');
    insert into users (email, admin) values ('ann@corp.example', 0);
    insert into episodes (id, user_id, created_at, model, status, record) values
      ('a', 1, 0, 'm', 'answered', '{}'), ('b', 1, 0, 'm', 'answered', '{}'), ('c', 1, 0, 'm', 'answered', '{}');
    insert into tasks (episode_id, user_id, kind, state, answer, voted_answer) values
      ('a', 1, 'hard', 'review', 'Hot', '["ranked",null]'), ('b', 1, 'hard', 'rejected', 'Cold', null), ('c', 1, 'ranked', 'ready', null, null);
    insert into labels values ('a', 0);
    insert into golden_questions values ('g', 1, 'train', 'imported', '{}'), ('h', 1, 'train', 'imported', '{}');
    insert into audit (created_at, actor, via, action, outcome) values (0, 'ann', 'console', 'PUT /v1/admin/golden/g', 'done')`;
  for (const statement of statements.split(";")) await sql.raw(statement).execute(old);
  await old.destroy();

  const db = await openDatabase(home, url);
  const all = (table, key) => db.selectFrom(table).selectAll().orderBy(key).execute();
  expect(await all("task_reviews", "episode_id")).toMatchObject([
    { episode_id: "a", voted_answer: '["ranked",null]', answer: "Hot", rejected: 0 },
    { episode_id: "b", voted_answer: '["hard","Cold"]', answer: null, rejected: 1 },
  ]);
  expect(await all("tasks", "episode_id")).toHaveLength(3);
  expect(await all("labels", "episode_id")).toEqual([{ episode_id: "a", correct: 0, supported: null }]);
  expect((await all("golden_questions", "id")).map(({ edited }) => edited)).toEqual([1, 0]);
});
