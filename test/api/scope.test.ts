// Random people, groups and grants. Whatever someone does, nothing that they get back depends on mail outside their scope.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { addMember } from "../../accounts/groups.ts";
import { modelsOf } from "../../cli/context.ts";
import { setConsent } from "../../trainer/consent.ts";
import { importGolden } from "../../trainer/evaluation/golden/store.ts";
import { startScriptedModel } from "../stand-ins/model.ts";
import { SERVICE_TOKEN, serveApi } from "../support/api.ts";
import { archiveWith } from "../support/archive.ts";
import { chatWith } from "../support/chat.ts";
import { overHttp } from "../support/mcp.ts";

const PEOPLE = ["owen", "zoe", "admin"];
/** Each mailbox has its own word, which stands in every field of its mail and is never sent in a request whose reply is searched for it. */
const BOXES = { "box-a": "quillon", "box-b": "zarvex", "box-c": "mottrel" };
const NAMES = Object.keys(BOXES);
const QUESTION = "What is the KLN code that Ann sent?";
const emailOf = (who) => `${who}@corp.example`;

const mailsOf = (word, count) =>
  Array.from({ length: count }, (_, at) => ({
    // The same ids and thread in every mailbox, so that a lookup which forgets the scope finds another's.
    id: `<${at}@shared.example>`,
    "in-reply-to": at ? "<0@shared.example>" : null,
    subject: at ? `Re: Kiln code ${word}` : "Kiln code",
    from: `Ann ${word} <ann@${word}.example>`,
    "content-type": 'multipart/mixed; boundary="b"',
    text: [
      `--b\n\nThe Kiln Loading ${word} Number (KLN) is ${word}${at}. Correction: it is now ${word}.`,
      `--b\ncontent-type: application/octet-stream; name="${word}.bin"\n\n${word}\n--b--`,
    ].join("\n"),
  }));

let api;
let model;
let bots;
let operations;
/** For each mailbox: one of its mails, and each person's old answer from it. */
const known = {};

beforeAll(async () => {
  const mailboxes = Object.fromEntries(NAMES.map((name, at) => [name, mailsOf(BOXES[name], 2 ** at)]));
  const world = await archiveWith(mailboxes, {
    POSTBAG_SERVICE_TOKEN: SERVICE_TOKEN,
    POSTBAG_CHAT_PER_MINUTE: "10000",
  });
  model = await startScriptedModel();
  api = await serveApi(world, modelsOf({ ...world, settings: { ...world.settings, MODEL_URL: model.url } }), {
    owen: "box-a",
    zoe: "box-a",
    admin: null,
  });
  bots = [await chatWith("slack", api, { pace: 1e6 }), await chatWith("discord", api, { pace: 1e6 })];
  for (const name of NAMES) {
    known[name] = { answers: {} };
    await setConsent(api.db, name, true);
    for (const who of PEOPLE) {
      await grant(api.db, emailOf(who), name);
      model.script({ answer: who === "zoe" ? "I don't know" : BOXES[name], sources: who === "zoe" ? [] : [1] });
      const { body } = await api.call(who, "POST", "/v1/ask", {
        question: `And the kiln code ${BOXES[name]}?`,
        mailbox: name,
      });
      await api.call(who, "PUT", `/v1/answers/${body.id}/feedback`, { vote: "down", correction: BOXES[name] });
      Object.assign(known[name], { mail: body.sources[0].id }).answers[who] = body.id;
    }
    await importGolden(api.db, [
      { id: name, mailbox: name, question: BOXES[name], answer: BOXES[name], sources: [["<0@shared.example>"]] },
    ]);
  }
  const { paths } = (await api.call("", "GET", "/openapi.json")).body;
  operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path]),
  );
});
afterAll(async () => {
  for (const bot of bots) await bot.stop();
  api.stop();
  model.stop();
});

const subset = fc.subarray(NAMES);
const worlds = fc.record({
  who: fc.constantFrom(...PEOPLE),
  grants: fc.record(Object.fromEntries(PEOPLE.map((who) => [who, fc.subarray(NAMES, { maxLength: 2 })]))),
  groups: fc.array(fc.record({ members: fc.subarray(PEOPLE), mailboxes: subset }), { maxLength: 2 }),
  active: fc.oneof({ arbitrary: fc.constant(true), weight: 9 }, { arbitrary: fc.constant(false), weight: 1 }),
  target: fc.constantFrom(...NAMES),
  platform: fc.constantFrom(0, 1),
});

async function arrange({ who, grants, groups, active }) {
  for (const table of ["grants", "groups"]) await api.db.deleteFrom(table).execute();
  for (const person of PEOPLE) {
    // Only the flag is set, so that credentials which an earlier release left to a deactivated user are tried too.
    const deactivated = Number(!active && person === who);
    await api.db.updateTable("users").set({ deactivated }).where("email", "=", emailOf(person)).execute();
    for (const name of grants[person]) await grant(api.db, emailOf(person), name);
  }
  for (const [at, { members, mailboxes }] of groups.entries()) {
    for (const member of members) await addMember(api.db, `g${at}`, emailOf(member));
    for (const name of members.length ? mailboxes : []) await grant(api.db, `group:g${at}`, name);
  }
  const shared = groups.flatMap(({ members, mailboxes }) => (members.includes(who) ? mailboxes : []));
  return NAMES.filter((name) => active && [...grants[who], ...shared].includes(name));
}

/** Every route, with the ids of things in the target mailbox. An admin's changes would only rearrange the grants. */
async function overEveryRoute({ who, target }) {
  const { mail, answers } = known[target];
  const body = { question: QUESTION, follows: answers[who], vote: "up", answerId: answers[who], timeZone: null };
  const replies = [];
  for (const [method, path] of operations) {
    const isChange = method !== "GET" && (who === "admin" ? path.includes("/admin/") : false);
    if (isChange || /^\/v1\/me\/(history|training)/.test(path)) continue;
    for (const id of path.includes("{id}") ? [mail, "<1@shared.example>", ...Object.values(answers)] : [""]) {
      const filled = path
        .replace("{id}", encodeURIComponent(id))
        .replace("{mailbox}", target)
        .replace("{position}", "0")
        .replace(/[{}]/g, "");
      const sent = /POST|PUT/.test(method) ? { ...body, ...(path === "/v1/ask" && { timeZone: "UTC" }) } : undefined;
      replies.push((await api.call(who, method, `${filled}?q=kiln&from=Ann`, sent)).body);
    }
  }
  return replies;
}

/** Totals, originals and exports are checked for what they must hold, as well as for what they must not. */
async function expectOnlyScope({ who, target }, scope) {
  const get = (path) => api.call(who, "GET", path);
  const sizeOf = (names) => names.reduce((sum, name) => sum + 2 ** NAMES.indexOf(name), 0);
  const isGranted = scope.includes(target);
  const totals = {
    kiln: sizeOf(scope),
    "-nothing": sizeOf(scope),
    [`from:${BOXES[target]}.example`]: isGranted ? sizeOf([target]) : 0,
    [`in:${target}`]: isGranted ? sizeOf([target]) : undefined,
  };
  for (const [query, total] of Object.entries(totals)) {
    expect((await get(`/v1/search?exact=true&q=${query}`)).body.total, query).toBe(total);
    const { status, body } = await get(`/v1/admin/export?format=mbox&q=${query}`);
    const exported = status === 200 ? (body.match(/^From /gm)?.length ?? 0) : undefined;
    expect(exported, query).toBe(who === "admin" && scope.length ? total : undefined);
  }
  for (const part of ["original", "attachments/0", "thread"]) {
    const { status, body } = await get(`/v1/messages/${known[target].mail}/${part}`);
    expect([status, JSON.stringify(body).includes(BOXES[target])]).toEqual(isGranted ? [200, true] : [404, false]);
  }
}

async function overMcp({ who, target, active }) {
  const client = new Client({ name: "test", version: "1" });
  const connecting = client.connect(overHttp(api.url, api.tokens[who]));
  if (!active) return void (await expect(connecting).rejects.toThrow("deactivated"));
  await connecting;
  const calls = [
    ["ask", { question: QUESTION, follows: known[target].answers[who] }],
    ["search", { query: "kiln", mailbox: target }],
    ["search", { query: "kiln", exact: true }],
    ["read", { id: known[target].mail }],
  ];
  const replies = [];
  for (const [name, input] of calls) replies.push(await client.callTool({ name, arguments: input }));
  await client.close();
  return replies;
}

async function inChat({ who, target, platform }) {
  const bot = bots[platform];
  const replies = [];
  for (const text of [QUESTION, "search kiln", "mailboxes", "status"]) replies.push((await bot.say(who, text)).text);
  const { mail, answers } = known[target];
  const old = bot.chat.messages.at(-1);
  for (const action of [`open:${mail}:0`, `share:${answers[who]}:${old.channel}:`])
    replies.push((await bot.press(who, { ...old, buttons: [{ label: "Old", action }] }, "Old")).text);
  await bot.settled();
  return replies;
}

test("nobody sees another scope's mail, names or counts", { timeout: 600_000 }, async () => {
  let seen = 0;
  const property = fc.asyncProperty(worlds, async (world) => {
    const { who } = world;
    const scope = await arrange(world);
    // The model searches and reads, so that its tools are tried too.
    model.script({ search: "kiln code", from: "Ann" }, { read: 1 }, { answer: "I don't know", sources: [] });
    const replies = [(await api.call(who, "POST", "/v1/ask", { question: QUESTION })).body];
    replies.push(await overEveryRoute(world), await overMcp(world), await inChat(world), model.requests);
    const all = JSON.stringify(replies).toLowerCase();
    for (const name of NAMES) {
      if (scope.includes(name)) seen += Number(all.includes(BOXES[name]));
      else expect(all).not.toContain(BOXES[name]);
      // An admin is shown the names and sizes of all mailboxes.
      if (!scope.includes(name) && who !== "admin") expect(all).not.toContain(name);
    }
    if (!world.active) return;
    await expectOnlyScope(world, scope);
    const sizes = scope.map((name) => 2 ** NAMES.indexOf(name));
    expect((await api.call(who, "GET", "/v1/me/mailboxes")).body.mailboxes.map(({ messages }) => messages)).toEqual(
      sizes,
    );
    expect((await api.call(who, "GET", "/v1/search?q=kiln")).body.results).toHaveLength(
      sizes.reduce((a, b) => a + b, 0),
    );
  });
  await fc.assert(property, { numRuns: 20, endOnFailure: true });
  expect(seen).toBeGreaterThan(5);
});
