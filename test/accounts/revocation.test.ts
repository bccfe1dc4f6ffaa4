import { Kysely, Migrator, sql } from "kysely";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { linkAccount, userByChatAccount } from "../../accounts/chat-accounts.ts";
import { grant, revoke } from "../../accounts/grants.ts";
import { sessionOf, startSession } from "../../accounts/sessions.ts";
import { addUser, issueToken, revokeCredentials, userOf } from "../../accounts/users.ts";
import { MIGRATIONS, openDatabase } from "../../core/database.ts";
import { postgresDialect } from "../../core/engines/postgres.ts";
import { sqliteDialect } from "../../core/engines/sqlite.ts";
import { SERVICE_TOKEN, startApi } from "../support/api.ts";
import { databaseUrl } from "../support/archive.ts";
import { folderWith } from "../support/files.ts";

const [OWEN, ZOE, ADMIN] = ["owen@corp.example", "zoe@corp.example", "admin@corp.example"];

let api;
beforeAll(async () => {
  api = await startApi();
  api.model.script({ answer: "$4,200", sources: [1] });
});
afterAll(() => api.stop());

const redeem = async (id, code) =>
  (await api.call(SERVICE_TOKEN, "POST", "/v1/bot/discord-accounts", { id, code })).status;
const asToken = async (token) => (await api.call(token, "GET", "/v1/me")).status;
const asAccount = async (id) =>
  (await api.call(SERVICE_TOKEN, "GET", "/v1/me", undefined, { "postbag-acting-for": `discord:${id}` })).status;

async function noticesOn(platform) {
  const { jobs } = (await api.call(SERVICE_TOKEN, "POST", "/v1/bot/jobs/take", { platform, working: [] })).body;
  return jobs.map(({ payload }) => `${payload.recipient}: ${payload.text.split(" can now")[0]}`).sort();
}

test("a link and an unused code end with the token that they came from, and the person is told of each link", async () => {
  const code = async () => (await api.call("owen", "POST", "/v1/me/link-code")).body.code;
  expect([await redeem("11111", await code()), await redeem("22222", await code())]).toEqual([200, 200]);
  expect([await noticesOn("slack"), await noticesOn("discord")]).toEqual([
    [`${OWEN}: The Discord account 11111`, `${OWEN}: The Discord account 22222`],
    ["11111: The Discord account 22222"],
  ]);
  expect((await api.call("owen", "GET", "/v1/me")).body.chatAccounts).toEqual({ discord: "22222" });

  const unused = await code();
  await api.call("admin", "DELETE", `/v1/admin/users/${OWEN}/tokens`);
  expect([await asToken("owen"), await asAccount("22222"), await redeem("33333", unused)]).toEqual([401, 403, 403]);
});

test("what an admin's token made for others ends with it, at any remove", async () => {
  const made = async (token, email, what) => (await api.call(token, "POST", `/v1/admin/users/${email}/${what}`)).body;
  await api.call("admin", "POST", "/v1/admin/users", { email: "mole@corp.example", admin: true });
  const mole = (await made("admin", "mole@corp.example", "tokens")).token;
  const zoes = (await made(mole, ZOE, "tokens")).token;
  await redeem("44444", (await api.call(zoes, "POST", "/v1/me/link-code")).body.code);
  const { code } = await made("admin", OWEN, "link-code");
  expect([await asToken(mole), await asToken(zoes), await asAccount("44444")]).toEqual([200, 200, 200]);

  expect(await revokeCredentials(api.db, ADMIN)).toEqual(["mole@corp.example", ZOE]);
  expect([await asToken(mole), await asToken(zoes), await asAccount("44444"), await redeem("55555", code)]).toEqual([
    401, 401, 403, 403,
  ]);
  // Zoe's own token was made at the terminal.
  expect(await asToken("zoe")).toBe(200);
});

test("activating a user again revives no token, session or chat link", async () => {
  const email = "back@corp.example";
  await addUser(api.db, { email });
  await linkAccount(api.db, email, { platform: "discord", id: "66666" });
  const [token, cookie] = [await issueToken(api.db, email), await startSession(api.db, await userOf(api.db, email))];
  const working = async () => [
    await asToken(token),
    await asAccount("66666"),
    Boolean(await sessionOf(api.db, cookie)),
  ];
  expect(await working()).toEqual([200, 200, true]);
  // An earlier release deactivated a user, and kept their credentials.
  await api.db.updateTable("users").set({ deactivated: 1 }).where("email", "=", email).execute();
  await addUser(api.db, { email, active: true });
  expect(await working()).toEqual([401, 403, false]);
});

const ENDINGS = {
  "a revoked grant": () => revoke(api.db, OWEN, "owen"),
  "a revoked token": () => revokeCredentials(api.db, OWEN),
  "a deactivation": () => addUser(api.db, { email: OWEN, active: false }),
};
const CASES = Object.keys(ENDINGS).flatMap((ending) =>
  ["as JSON", "as events", "with the model down"].map((how) => [ending, how]),
);

test.each(CASES)("%s stops a question that is under way, %s", async (ending, how) => {
  await addUser(api.db, { email: OWEN, active: true });
  await grant(api.db, OWEN, "owen");
  const token = await issueToken(api.db, OWEN);
  const open = api.models.open.bind(api.models);
  const spy = vi.spyOn(api.models, "open").mockImplementation(() => ENDINGS[ending]().then(open.bind(null, undefined)));
  onTestFinished(() => spy.mockRestore());
  api.model.down = how === "with the model down";
  const headers = how === "as events" ? { accept: "text/event-stream" } : {};
  const { status, body } = await api.call(
    token,
    "POST",
    "/v1/ask",
    { question: "How much is the oven deposit?" },
    headers,
  );
  expect(status).toBe(ending === "a revoked grant" ? 403 : 401);
  expect(JSON.stringify(body)).not.toMatch(/4,200|oven/i);
});

test("Discord links that an earlier release stored still hold", async () => {
  const [home, url] = [folderWith(), await databaseUrl()];
  const old = new Kysely({ dialect: url ? await postgresDialect(url) : sqliteDialect(`${home}/postbag.db`) });
  await new Migrator({ db: old, provider: { getMigrations: async () => MIGRATIONS } }).migrateTo("007-operations");
  await sql`insert into users (email, admin) values (${OWEN}, 0)`.execute(old);
  await sql`insert into discord_accounts values ('12345', 1)`.execute(old);
  await old.destroy();
  const db = await openDatabase(home, url);
  expect(await userByChatAccount(db, { platform: "discord", id: "12345" })).toMatchObject({ email: OWEN });
});
