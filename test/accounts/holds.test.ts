import { afterEach, beforeEach, expect, test } from "vitest";
import { expireMail } from "../../accounts/erasure/retention.ts";
import { saveEpisode } from "../../agent/episodes.ts";
import { DAY_MS } from "../../core/time.ts";
import { startApi } from "../support/api.ts";
import { episodeWith } from "../support/episodes.ts";
import { eml, folderWith } from "../support/files.ts";
import { messagesIn } from "../support/imported.ts";
import { subjectsByMailbox } from "../support/keeping.ts";

let api;
beforeEach(async () => {
  api = await startApi({ POSTBAG_SOURCE_DELETIONS: "follow" });
});
afterEach(() => api.stop());

const admin = (method, path, body = undefined) => api.call("admin", method, `/v1/admin/${path}`, body);
const keep = (mailbox, change) => admin("PUT", `mailboxes/${mailbox}/keeping`, change);
const holdsOf = async (mailbox) =>
  (await admin("GET", "mailboxes")).body.mailboxes.find(({ name }) => name === mailbox).holds;
const mailAbout = async (subject) => (await messagesIn(api.db)).find((mail) => mail.subject === subject);
async function afterExpiry() {
  while (await expireMail(api.db));
  return subjectsByMailbox(api.db);
}

test("a second hold stands beside the first, and lifting it leaves the first case's mail", async () => {
  await keep("owen", { hold: "Case 1", retentionDays: 30 });
  await admin("PUT", "holds", { mailboxes: ["owen", "zoe"], hold: "Case 2" });
  expect((await keep("owen", { hold: null })).body).toMatchObject({
    status: 409,
    detail: expect.stringContaining("“Case 1”, “Case 2”"),
  });
  expect((await keep("owen", { hold: null, release: "Case 3" })).status).toBe(404);
  expect((await keep("owen", { release: "Case 2" })).status).toBe(400);
  expect(await holdsOf("owen")).toEqual(["Case 1", "Case 2"]);

  expect((await keep("owen", { hold: null, release: "Case 2" })).status).toBe(204);
  expect([await holdsOf("owen"), await holdsOf("zoe")]).toEqual([["Case 1"], ["Case 2"]]);
  expect((await afterExpiry()).owen).toHaveLength(3);
});

test("a release that will expire mail says how much, and changes nothing until it is confirmed", async () => {
  await admin("PUT", "holds", { mailboxes: ["owen", "zoe"], hold: "Case 1" });
  await keep("owen", { retentionDays: 30 });
  const gone = { mailbox_id: api.ids.zoe, remote_id: "1", folder: "inbox", gone: 1 };
  await api.db
    .insertInto("remote_messages")
    .values({ ...gone, message_id: (await mailAbout("Salary")).id })
    .execute();
  const release = { mailboxes: ["owen", "zoe"], hold: null };
  expect((await admin("PUT", "holds", release)).body).toMatchObject({
    status: 409,
    detail: expect.stringContaining("would delete 3 mails of owen and 1 mail of zoe"),
  });
  expect([await holdsOf("owen"), (await afterExpiry()).owen.length]).toEqual([["Case 1"], 3]);
  expect((await admin("PUT", "holds", { ...release, confirm: true })).status).toBe(200);
  expect((await afterExpiry()).owen).toEqual([]);
});

test("a hold keeps an answer from its mailbox when another mailbox's mail in that answer is to go", async () => {
  const { db, ids } = api;
  const mails = [await mailAbout("Salary"), await mailAbout("Oven delivery")];
  const episode = episodeWith({ mails, mailboxIds: [ids.owen, ids.zoe] });
  await saveEpisode(db, episode, null);
  await keep("zoe", { hold: "Case 1" });
  for (const path of [`mailboxes/owen/messages/${mails[1].id}`, "mailboxes/owen", "people/bo@corp.example"])
    expect((await admin("DELETE", path)).body).toMatchObject({
      status: 409,
      detail: expect.stringContaining("an answer from zoe, which is under a legal hold (Case 1)"),
    });
  await keep("owen", { retentionDays: 30 });
  expect((await afterExpiry()).owen).toEqual(["Oven delivery"]);
  const episodes = () => db.selectFrom("episodes").select("id").execute();
  expect(await episodes()).toEqual([{ id: episode.id }]);

  expect((await keep("zoe", { hold: null })).body.detail).toContain("would delete 1 mail of owen");
  await keep("zoe", { hold: null, confirm: true });
  expect([await afterExpiry(), await episodes()]).toEqual([{ owen: [], zoe: ["Salary"] }, []]);
});

test("mail of an earlier release expires only once it has been read again, though a release counts it", async () => {
  await api.db
    .insertInto("rereads")
    .values({ message_id: (await mailAbout("Salary")).id, due_at: 0 })
    .execute();
  await keep("zoe", { hold: "Case 1", retentionDays: 30 });
  expect((await keep("zoe", { hold: null })).body.detail).toContain("would delete 1 mail of zoe");
  await keep("zoe", { hold: null, confirm: true });
  expect((await afterExpiry()).zoe).toEqual(["Salary"]);
});

test.each(["before", "after"])("a wrong clock expires no new mail, with a period set %s its import", async (when) => {
  const received = (daysAgo) => `from p by mx.corp.example; ${new Date(Date.now() - daysAgo * DAY_MS).toUTCString()}`;
  const mails = [
    { subject: "1970, new", date: "1970-01-01T00:03:12Z", received: received(1) },
    { subject: "2000, new", date: "2000-01-01T00:03:12Z", received: received(1) },
    { subject: "1970, unknown", date: "1970-01-01T00:03:12Z" },
    { subject: "1970, old", date: "1970-01-01T00:03:12Z", received: received(400) },
    { subject: "2000, old", date: "2000-01-01T00:03:12Z" },
  ];
  if (when === "before") await keep("zoe", { retentionDays: 365 });
  await api.store(folderWith(Object.fromEntries(mails.map((mail, at) => [`${at}.eml`, eml(mail)]))), "zoe");
  await keep("zoe", { retentionDays: 365 });
  expect((await afterExpiry()).zoe).toEqual(["1970, new", "1970, unknown", "2000, new"]);
});
