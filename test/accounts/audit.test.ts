import { Kysely, Migrator } from "kysely";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ACTIONS, sentenceOf } from "../../accounts/audit/actions.ts";
import { listAudit } from "../../accounts/audit.ts";
import { grantedMailboxes, userOf } from "../../accounts/users.ts";
import { ROUTES } from "../../api/app.ts";
import { createProgram } from "../../cli/program.ts";
import { MIGRATIONS, openDatabase } from "../../core/database.ts";
import { postgresDialect } from "../../core/engines/postgres.ts";
import { sqliteDialect } from "../../core/engines/sqlite.ts";
import { startApi } from "../support/api.ts";
import { databaseUrl } from "../support/archive.ts";
import { eml, folderWith } from "../support/files.ts";

const WORDED = [
  ["PUT /v1/admin/grants/group:sales/north/east", "Ann let the group sales read the mailbox north/east."],
  ["DELETE /v1/admin/users/bo@x.example/grants/north", "Ann ended the grant of the mailbox north to bo@x.example."],
  ['POST /v1/admin/users {"email":"bo@x.example"}', "Ann added the user bo@x.example."],
  ['POST /v1/admin/users {"email":"bo@x.example","admin":true}', "Ann made bo@x.example an admin."],
  ['POST /v1/admin/users {"email":"bo@x.example","active":false}', "Ann deactivated bo@x.example."],
  ['PUT /v1/admin/holds {"mailboxes":["a","b"],"hold":"Case 7"}', "Ann put a, b under the legal hold “Case 7”."],
  ['PUT /v1/admin/mailboxes/a/keeping {"retentionDays":30}', "Ann set a to keep mail 30 days."],
  ['PUT /v1/me/training {"optedIn":fa', 'Ann sent the request PUT /v1/me/training {"optedIn":fa.'],
  ['PUT /v1/admin/glossary/po {"meaning":{"toString":1}}', "Ann defined “po” as “…”."],
  ["DELETE /v1/admin/mailboxes/a/messages/7", "Ann deleted mail 7 from a."],
  ["DELETE /v1/admin/golden/g/rejection", "Ann restored the golden question g."],
  ["search, from north, south", "Ann searched north, south."],
  ["download mail 7, from north", "Ann downloaded mail 7, from north."],
  ["read votes, from north", "Ann read votes, from north."],
  ["sign in", "Ann signed in."],
  ["sign in with the company's provider", "Ann signed in with the company's provider."],
  ["users grant bo@x.example North Depot --json", "Ann let bo@x.example read the mailbox North Depot.", "terminal"],
  ["users add bo@x.example --admin", "Ann made bo@x.example an admin.", "terminal"],
  ["users review bo@x.example a --stop", "Ann ran “postbag users review bo@x.example a --stop”.", "terminal"],
  ["delete person bo@x.example", "Ann ran “postbag delete person bo@x.example”.", "terminal"],
  ["export oven (3 mails), from north", "Ann exported oven (3 mails), from north.", "terminal"],
];

async function releasedDatabase(fill) {
  const [home, url] = [folderWith(), await databaseUrl()];
  const old = new Kysely({ dialect: url ? await postgresDialect(url) : sqliteDialect(`${home}/postbag.db`) });
  await new Migrator({ db: old, provider: { getMigrations: async () => MIGRATIONS } }).migrateTo(
    "016-upvoted-refusals",
  );
  await fill((table, rows) => old.insertInto(table).values(rows).execute());
  await old.destroy();
  return openDatabase(home, url);
}

test("entries that an earlier release stored in words become actions, and keep their text", async () => {
  const rows = WORDED.map(([action, , via = "api"]) => ({ created_at: 1, actor: "Ann", via, action, outcome: "done" }));
  const db = await releasedDatabase((insert) => insert("audit", rows));
  const entries = (await listAudit(db, { limit: 100, offset: 0 })).reverse();
  expect(entries.map(({ values, sentence }) => [values.text, sentence])).toEqual(WORDED.map((row) => row.slice(0, 2)));
  expect(entries[0]).toMatchObject({ action: "grant", values: { who: "group:sales", mailbox: "north/east" } });
});

test("groups that claims gave under an earlier release count from the sign-in that the log has", async () => {
  const signIn = { via: "console", action: "sign in with the company's provider", outcome: "done" };
  const db = await releasedDatabase(async (insert) => {
    await insert(
      "users",
      ["today", "last-year"].map((name) => ({ email: `${name}@x.example`, admin: 0 })),
    );
    await insert("mailboxes", [{ name: "sales" }]);
    await insert("groups", [{ name: "sales" }]);
    await insert("group_grants", [{ group_id: 1, mailbox_id: 1 }]);
    await insert(
      "group_members",
      [1, 2].map((user_id) => ({ group_id: 1, user_id, by_claim: 1 })),
    );
    await insert("audit", [
      { ...signIn, actor: "today@x.example", created_at: Date.now() },
      { ...signIn, actor: "last-year@x.example", created_at: 1 },
    ]);
  });
  const reads = async (name) => (await grantedMailboxes(db, (await userOf(db, `${name}@x.example`)).id)).length;
  expect([await reads("today"), await reads("last-year")]).toEqual([1, 0]);
});

test("every action is for routes and commands that exist, and has a sentence whatever its values", async () => {
  const commandsOf = (command, path) =>
    command.commands.flatMap((each) => [[...path, each.name()].join(" "), ...commandsOf(each, [...path, each.name()])]);
  const existing = [
    ...ROUTES.map(({ method, path }) => `${method.toUpperCase()} ${path}`),
    ...commandsOf(await createProgram(), []),
  ];
  const named = Object.values(ACTIONS).flatMap(({ calls = [], attempts = [] }) => [...calls, ...attempts]);
  expect(named.filter((call, at) => !existing.includes(call) || named.indexOf(call) !== at)).toEqual([]);
  for (const action of Object.keys(ACTIONS))
    expect(sentenceOf({ actor: "Ann", action, values: {}, outcome: "failed" })).toMatch(
      /^Ann tried to [^{]+, but it failed\.$/,
    );
});

let api;
beforeAll(async () => {
  api = await startApi();
});
afterAll(() => api.stop());

/** The sentences that these requests of the admin add to the log. */
async function logged(...requests) {
  const [last] = await listAudit(api.db, { limit: 1, offset: 0 });
  for (const [request, body] of requests) await api.call("admin", ...request.split(" "), body);
  const entries = (await listAudit(api.db, { limit: 50, offset: 0 })).filter(({ id }) => id > last.id);
  return entries.reverse().map(({ sentence }) => sentence.replaceAll("@corp.example", ""));
}

test("an entry says what changed, and there is none if nothing did", async () => {
  const [grant, member] = ["/v1/admin/grants/zoe@corp.example/owen", "/v1/admin/groups/ovens/members/zoe@corp.example"];
  const twice = (request, body) => [
    [request, body],
    [request, body],
  ];
  expect(
    await logged(
      ["POST /v1/admin/users", { email: "zoe@corp.example", admin: false }],
      ...twice(`PUT ${grant}`),
      ...twice(`PUT ${member}`),
      ["PUT /v1/admin/grants/group:ovens/owen"],
      ...twice(`DELETE ${grant}`),
      ...twice(`DELETE ${member}`),
      ["PUT /v1/admin/grants/zoe@corp.example/nobody"],
    ),
  ).toEqual([
    "admin let zoe read the mailbox owen.",
    "admin added the group ovens.",
    "admin added zoe to the group ovens.",
    "admin let the group ovens read the mailbox owen.",
    "admin ended the grant of the mailbox owen to zoe, who could still read it as a member of ovens.",
    "admin took zoe out of the group ovens.",
    "admin tried to let zoe read the mailbox nobody, but it failed.",
  ]);
});

test("a name that looks like part of a request does not change what an entry says", async () => {
  expect(await logged([`DELETE /v1/admin/mailboxes/${encodeURIComponent("owen/messages/7")}`])).toEqual([
    "admin tried to delete the mailbox owen/messages/7, but it failed.",
  ]);
});

test("an upload's new user and grant are logged", async () => {
  const upload = "POST /v1/admin/uploads?file=ida.eml&mailbox=ida&owner=ida@corp.example&grantOwner=true";
  expect(await logged([upload, eml({ subject: "Hello", text: "Hello." })])).toEqual([
    "admin added the user ida.",
    "admin let ida read the mailbox ida.",
    "admin uploaded the mail file ida.eml.",
  ]);
});

test("the log keeps its released fields, and is filtered by the words of its sentences however far back", async () => {
  const entries = async (query) => (await api.call("admin", "GET", `/v1/admin/audit?${query}`)).body.entries;
  await api.call("zoe", "DELETE", "/v1/admin/mailboxes/owen");
  for (const name of ["owen", "zoe"])
    await api.call("admin", "POST", "/v1/admin/users", { email: `${name}@corp.example`, active: false });
  const routine = {
    created_at: Date.now(),
    actor: "bo@corp.example",
    via: "console",
    action: "sign in",
    outcome: "done",
  };
  await api.db.insertInto("audit").values(Array(1500).fill(routine)).execute();

  expect(await entries("outcome=refused")).toEqual([
    {
      id: expect.any(Number),
      at: expect.any(String),
      actor: "zoe@corp.example",
      via: "api",
      action: "delete mailbox",
      values: { mailbox: "owen" },
      outcome: "refused",
      sentence: "zoe@corp.example tried to delete the mailbox owen, but was refused.",
    },
  ]);
  expect(await entries("q=DEACTIVATED+admin")).toHaveLength(2);
  expect(await entries("q=deactivated&offset=1&limit=1")).toMatchObject([
    { sentence: expect.stringContaining("deactivated owen@") },
  ]);
});
