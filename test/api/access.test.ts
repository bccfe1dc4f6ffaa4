// Every route, with every kind of caller. The routes come from the router's own list, so a new one is covered at once.
import { afterAll, beforeAll, expect, test } from "vitest";
import { linkAccount } from "../../accounts/chat-accounts.ts";
import { addUser, issueToken, revokeCredentials } from "../../accounts/users.ts";
import { ROUTES } from "../../api/app.ts";
import { setConsent } from "../../trainer/consent.ts";
import { importGolden } from "../../trainer/evaluation/golden/store.ts";
import { SERVICE_TOKEN, startApi } from "../support/api.ts";

const METRICS_TOKEN = "a-token-for-prometheus-alone";
const STRANGERS = ["no token", "a wrong token", "a revoked token", "the metrics token"];
const BOTS_FOR_USERS = ["a bot for a user", "a bot for a linked account", "a bot for an admin"];
const ADMINS = ["an admin", "a console session"];
const ADMITTED = {
  user: ["a user", ...BOTS_FOR_USERS, ...ADMINS, "a session from chat"],
  bot: BOTS_FOR_USERS,
  service: [...BOTS_FOR_USERS, "a bot alone", "a bot for an unlinked account", "a bot for a deactivated admin"],
  operator: [...ADMINS, "a session from chat", "a bot for an admin"],
  admin: [...ADMINS, "a session from chat"],
  guarded: ADMINS,
};

let api;
let callers;
const nameOf = ({ method, path }) => `${method.toUpperCase()} ${path}`;
const botFor = (who) => [SERVICE_TOKEN, { "postbag-acting-for": who }];

async function sessionFrom([token, headers]) {
  const code = (await api.call(token, "POST", "/v1/admin/console-link", {}, headers)).body.url.split("/").at(-1);
  const session = await api.call("", "POST", "/console/session", { code }, { "x-csrf-token": "" });
  return ["", { cookie: session.headers.get("set-cookie").split(";")[0], "x-csrf-token": session.body.csrfToken }];
}

beforeAll(async () => {
  api = await startApi({ POSTBAG_METRICS_TOKEN: METRICS_TOKEN });
  const { db } = api;
  await addUser(db, { email: "gone@corp.example", admin: true, active: false });
  const revoked = await issueToken(db, "gone@corp.example");
  await revokeCredentials(db, "gone@corp.example");
  await linkAccount(db, "zoe@corp.example", { platform: "discord", id: "12345" });
  callers = {
    "no token": [""],
    "a wrong token": ["pb_wrong"],
    "a revoked token": [revoked],
    "the metrics token": [METRICS_TOKEN],
    "a deactivated admin": [await issueToken(db, "gone@corp.example")],
    "a user": ["zoe"],
    "a user who names an admin": ["zoe", botFor("admin@corp.example")[1]],
    "an admin": ["admin"],
    "a console session": await sessionFrom(["admin"]),
    "a session from chat": await sessionFrom(botFor("admin@corp.example")),
    "a session without its CSRF token": ["", { cookie: (await sessionFrom(["admin"]))[1].cookie }],
    "a bot alone": [SERVICE_TOKEN],
    "a bot for a user": botFor("zoe@corp.example"),
    "a bot for a linked account": botFor("discord:12345"),
    "a bot for an unlinked account": botFor("discord:54321"),
    "a bot for an admin": botFor("admin@corp.example"),
    "a bot for a deactivated admin": botFor("gone@corp.example"),
  };
});
afterAll(() => api.stop());

test("a route's path agrees with who may use it", () => {
  const levels = { admin: ["operator", "admin", "guarded"], bot: ["service"], chat: ["bot"] };
  for (const route of ROUTES)
    expect(levels[route.path.split("/")[2]] ?? ["user"], nameOf(route)).toContain(route.access);
  expect(new Set(ROUTES.map(nameOf)).size).toBe(ROUTES.length);
});

test("every route admits the callers that it is for, and no others", { timeout: 180_000 }, async () => {
  for (const route of ROUTES) {
    const [found, expected] = [{}, {}];
    for (const [caller, [token, headers]] of Object.entries(callers)) {
      const { status } = await api.call(
        token,
        route.method.toUpperCase(),
        route.path.replace(/[{}]/g, ""),
        undefined,
        headers,
      );
      found[caller] = [401, 403, 500].includes(status) ? status : "admitted";
      const isAdmitted = ADMITTED[route.access].includes(caller.replace(" who names an admin", ""));
      expected[caller] = isAdmitted ? "admitted" : STRANGERS.includes(caller) ? 401 : 403;
    }
    expect(found, nameOf(route)).toEqual(expected);
  }
});

test("without a grant, no route lets an admin or another user read or change what was made from a mailbox", async () => {
  const { db, call, model } = api;
  await db.insertInto("training_mailboxes").values({ mailbox_id: api.ids.owen, opted_in: 0, split: "train" }).execute();
  model.script({ answer: "$4,200", sources: [1] });
  const question = "How much is the oven deposit?";
  const ask = async () => (await call("owen", "POST", "/v1/ask", { question })).body;
  const [better, worse] = [await ask(), await ask()];
  const [mail] = better.sources;
  await call("owen", "PUT", `/v1/answers/${better.id}/feedback`, { vote: "down", correction: "$4,200" });
  await setConsent(db, "owen", true);
  await importGolden(db, [{ id: "g", mailbox: "owen", question, answer: "$4,200", sources: [[mail.messageId]] }]);

  // One input that every route accepts. A route that needs another field fails below until that is added here.
  const input = {
    ...{
      question: "What else?",
      q: "oven",
      follows: better.id,
      answerId: better.id,
      better: better.id,
      worse: worse.id,
    },
    ...{ vote: "up", answer: "$1", correct: false, optedIn: true, timeZone: "UTC", meaning: "a", hold: null },
    ...{ email: "spare@corp.example", id: "54321", mailboxes: ["zoe"] },
    ...{ mailbox: "owen", name: "q.csv", file: "a.eml", paused: true, query: "oven", text: "Yes." },
    source: { kind: "imap", url: "imap://a@127.0.0.1:2", password: "x" },
  };
  const tables = ["messages", "golden_questions", "tasks", "task_reviews", "choices", "labels", "votes"];
  const stored = () => Promise.all(tables.map((table) => db.selectFrom(table).selectAll().execute()));
  const before = await stored();
  expect(before.slice(0, 3).map(({ length }) => length)).toEqual([4, 1, 1]);
  for (const route of ROUTES.filter(({ access }) => access !== "service")) {
    input.id = route.path.includes("slack") ? "U54321" : "54321";
    if (route.input) expect(route.input.safeParse(input).error, nameOf(route)).toBeUndefined();
    const hasBody = /post|put/.test(route.method);
    for (const id of route.path.includes("{id}") ? [better.id, mail.id, "g"] : [""]) {
      const path = route.path.replace("{id}", id).replace(/{\w+}/g, "0") + (hasBody ? "" : "?q=oven");
      for (const who of ["admin", "zoe"]) {
        const { body } = await call(who, route.method.toUpperCase(), path, hasBody ? input : undefined);
        expect(JSON.stringify(body), nameOf(route)).not.toMatch(/4,200|deposit|Whitaker/);
      }
    }
    expect(await stored(), nameOf(route)).toEqual(before);
  }

  const choose = () => call("admin", "POST", "/v1/admin/preferences", input);
  expect((await choose()).status).toBe(403);
  await call("admin", "PUT", "/v1/admin/users/admin@corp.example/reviews/owen");
  expect((await choose()).status).toBe(204);
});
