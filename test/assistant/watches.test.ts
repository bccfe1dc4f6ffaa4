import { afterEach, beforeEach, expect, test } from "vitest";
import { linkAccount } from "../../accounts/chat-accounts.ts";
import { deleteMail, deletePerson } from "../../accounts/erasure/deletions.ts";
import { grant, revoke } from "../../accounts/grants.ts";
import { addUser } from "../../accounts/users.ts";
import { tendAssistant } from "../../assistant/chores.ts";
import { hoursAgo, startOffice, subjectsOf, withFiles } from "./office.ts";

let office;
beforeEach(async () => {
  office = await startOffice();
});
afterEach(() => office.stop());

const watch = (query, who = "owen", more = {}) => office.call(who, "POST", "/v1/me/watches", { query, ...more });
const queries = async (who = "owen") =>
  (await office.call(who, "GET", "/v1/me/watches")).body.watches.map(({ query }) => query);
const rowsOf = (table) => office.db.selectFrom(table).selectAll().execute();
const alerts = async () => (await office.delivered()).map((sent) => [sent.to, subjectsOf(sent).sort()]);

test("new mail that matches arrives once, in one message, and only to those who may read it", async () => {
  const { arrive, db } = office;
  await arrive([{ subject: "Before the watch" }]);
  for (const query of ["from:greg", "invoices"]) for (const who of ["owen", "zoe"]) await watch(query, who);
  const mails = [
    { subject: "Both", text: "Here is the invoice.", id: "<both@acme.example>", date: hoursAgo(0) },
    { subject: "Attached", from: "bo@corp.example", ...withFiles("See the file.", { "a.txt": "Invoice 7" }) },
    { subject: "Neither", from: "bo@corp.example" },
    { subject: "Sent just before", date: hoursAgo(0.3) },
    { subject: "Yesterday's", date: hoursAgo(24) },
    { subject: "Old", date: "2019-05-01" },
    { subject: "Misdated", date: hoursAgo(-24 * 400) },
  ];
  await arrive(mails);
  expect(await office.jobsAt(Date.now())).toEqual([]);
  await arrive([{ subject: "In the same burst" }]);
  await Promise.all([1, 2, 3].map(() => tendAssistant(db, Date.now() + 60_000)));
  const [sent, ...others] = await office.delivered();
  expect([sent.to, others]).toEqual(["owen@corp.example", []]);
  expect(subjectsOf(sent).sort()).toEqual(["Attached", "Both", "In the same burst", "Sent just before"]);
  expect(sent.mails.find(({ subject }) => subject === "Both").watches).toHaveLength(2);

  // The same mail again, and its copy in another mailbox that he may read.
  await grant(db, "owen@corp.example", "zoe");
  await arrive(mails.slice(0, 1));
  await arrive(mails.slice(0, 1), "zoe");
  expect(await alerts()).toEqual([["zoe@corp.example", ["Both"]]]);
  expect((await office.call("owen", "GET", "/v1/me/watches/matches")).body.total).toBe(4);
});

test("a long burst is not held back for over a minute, and lists five mails with their total", async () => {
  await watch("from:acme.example");
  await office.arrive(Array.from({ length: 14 }, (_, at) => ({ subject: `Mail ${at}` })));
  const [first] = await rowsOf("arrivals");
  const stored_at = Date.now() - 46_000;
  await office.db.updateTable("watches").set({ created_at: stored_at }).execute();
  await office.db.updateTable("arrivals").set({ stored_at }).where("message_id", "=", first.message_id).execute();
  const [sent] = await office.delivered(Date.now());
  expect([sent.mails.length, sent.total]).toEqual([5, 14]);
});

test("a queued match is withheld once its mailbox, its mail or its watch is gone, and from everyone else", async () => {
  const { db, arrive, jobsAt, fetchDelivery } = office;
  await grant(db, "owen@corp.example", "zoe");
  await watch("in:zoe");
  const { id } = (await watch("from:greg")).body;
  async function statusAfter(mailbox, change) {
    await arrive([{ id: `<${Math.random()}@acme.example>`, subject: `Secret ${Math.random()}` }], mailbox);
    const job = (await jobsAt()).find(({ kind }) => kind === "delivery");
    expect(JSON.stringify(job)).not.toContain("Secret");
    expect((await fetchDelivery({ ...job, recipient: "zoe@corp.example" })).status).toBe(404);
    await change((await fetchDelivery(job)).body.mails[0]);
    return (await fetchDelivery(job)).status;
  }
  expect(await statusAfter("zoe", () => revoke(db, "owen@corp.example", "zoe"))).toBe(404);
  expect(await statusAfter("owen", (mail) => deleteMail(db, "owen", mail.id))).toBe(404);
  expect(await statusAfter("owen", () => office.call("owen", "DELETE", `/v1/me/watches/${id}`))).toBe(404);
  expect((await office.call("owen", "GET", "/v1/me/watches/matches")).body).toEqual({ mails: [], total: 0 });
});

test.each([
  ["the last mailbox", ({ db }) => revoke(db, "owen@corp.example", "owen")],
  ["the account", ({ db }) => addUser(db, { email: "owen@corp.example", active: false })],
  ["the history", ({ call }) => call("owen", "DELETE", "/v1/me/history")],
  ["the person", ({ db }) => deletePerson(db, "owen@corp.example")],
])("watches and the brief end with %s", async (_, end) => {
  for (const who of ["owen", "zoe"]) {
    await watch("from:greg", who);
    await office.call(who, "PUT", "/v1/me/brief/schedule", {});
  }
  await office.arrive([{ subject: "Too late" }]);
  await end(office);
  expect(await office.jobsAt()).toEqual([]);
  expect([await rowsOf("watches"), await rowsOf("briefs")].map(({ length }) => length)).toEqual([1, 1]);
  expect(await queries("zoe")).toEqual(["from:greg"]);
});

test("a match goes to one platform: where the watch was made, or else where an account is linked", async () => {
  await linkAccount(office.db, "owen@corp.example", { platform: "discord", id: "12345" });
  await office.db.deleteFrom("chat_jobs").execute();
  const recipients = async (subject) => {
    await office.arrive([{ subject }]);
    const jobs = [...(await office.jobsAt()), ...(await office.jobsAt(undefined, "discord"))];
    return jobs.map(({ recipient }) => recipient);
  };
  await watch("subject:apple");
  await watch("subject:pear", "owen", { platform: "slack" });
  expect([await recipients("Apple"), await recipients("Pear")]).toEqual([["12345"], ["owen@corp.example"]]);
});

test("people list and stop their own watches, and a query that cannot work is refused", async () => {
  const { id } = (await watch("From:greg  lease")).body;
  expect((await watch("from:greg lease")).body.id).toBe(id);
  for (const query of ["", "!!!", "after:soon", "in:zoe", "label:red", "x".repeat(501), "sent:2024 ".repeat(40), 7])
    expect([400, 404], `${query}`).toContain((await watch(query)).status);
  expect((await watch("lease", "admin")).body.detail).toContain("no mailbox");
  for (const [who, which] of [
    ["zoe", id],
    ["owen", "x"],
  ])
    expect((await office.call(who, "DELETE", `/v1/me/watches/${which}`)).status).toBe(404);
  expect(await queries()).toEqual(["from:greg lease"]);
  for (let at = 1; at < 50; at++) await watch(`word${at}`);
  expect((await watch("one more")).status).toBe(409);
  expect((await office.call("owen", "DELETE", `/v1/me/watches/${id}`)).status).toBe(204);
  expect(await queries()).toHaveLength(49);
});

test("a watch matches what a search for its query lists", async () => {
  const all = [
    '"blue door"',
    "lease -draft",
    "has:attachment",
    "to:me is:unanswered",
    "(lease OR keys) -from:bo",
    "key*",
  ];
  for (const query of all) await watch(`${query} after:1d`);
  await office.arrive([
    { subject: "Lease draft", text: "The blue door." },
    { subject: "Leases", from: "bo@corp.example", to: "zoe@corp.example", text: "The door is blue." },
    { subject: "Keys", ...withFiles("Attached.", { "list.txt": "Six" }) },
  ]);
  await office.index();
  const [{ mails }] = await office.delivered();
  for (const query of await queries()) {
    const { results } = (await office.call("owen", "GET", `/v1/search?sort=newest&q=${encodeURIComponent(query)}`))
      .body;
    const matched = mails.filter(({ watches }) => watches.some((watch) => watch.query === query));
    expect(matched.length, query).toBeGreaterThan(0);
    expect(subjectsOf({ mails: matched }).sort(), query).toEqual(subjectsOf({ mails: results }).sort());
  }
});
