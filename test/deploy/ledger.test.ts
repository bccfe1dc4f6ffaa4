import { appendFileSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { listAudit } from "../../accounts/audit.ts";
import { deletePerson } from "../../accounts/erasure/deletions.ts";
import { confirmRestore, setHold } from "../../accounts/erasure/keeping.ts";
import { expireMail, followDeletions } from "../../accounts/erasure/retention.ts";
import { grantedMailboxes, listUsers, userByEmail, userByToken } from "../../accounts/users.ts";
import { saveEpisode } from "../../agent/episodes.ts";
import { keyOf } from "../../indexer/ingest/originals/packs.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { startApi } from "../support/api.ts";
import { episodeWith } from "../support/episodes.ts";
import { eml, folderWith } from "../support/files.ts";
import { messagesIn } from "../support/imported.ts";
import { backupOf, filesHolding, flush, restoredFrom, subjectsByMailbox } from "../support/keeping.ts";

const KILN = { from: "Cy Roth <cy@kilns.example>", subject: "Kiln", text: "The kiln is from Quillonworks." };

let api;
beforeEach(async () => {
  api = await startApi();
});
afterEach(() => api.stop());

async function admin(method, path, body = undefined) {
  const reply = await api.call("admin", method, `/v1/admin/${path}`, body);
  expect(reply.status, `${method} ${path}`).toBeLessThan(300);
  await vi.waitFor(
    async () => expect(await api.db.selectFrom("ledger_queue").selectAll().execute()).toEqual([]),
    30_000,
  );
}
const holdsIn = async (db) => Object.fromEntries((await listMailboxes(db)).map(({ name, holds }) => [name, holds]));

test("a restore erases again what was erased since, stores none of it, and keeps it out", async () => {
  const files = folderWith({ a: eml(KILN) });
  await api.store(files, "kilns");
  const [mail] = await messagesIn(api.db).then((all) => all.filter(({ subject }) => subject === "Oven deposit"));
  await saveEpisode(api.db, episodeWith({ mailboxIds: [api.ids.owen] }), 1);
  const { file, ledger } = await backupOf(api);
  await admin("DELETE", "people/cy@kilns.example");
  await admin("DELETE", `mailboxes/owen/messages/${mail.id}`);
  await admin("DELETE", "mailboxes/zoe");
  await api.call("owen", "DELETE", "/v1/me/history");
  await admin("DELETE", "people/zoe@corp.example");
  expect(readFileSync(ledger, "utf8")).not.toMatch(/quillon|oven|salary|roth|cy@|zoe@/i);

  const { db, settings, store, result, importer } = await restoredFrom(file);
  expect(result).toMatchObject({ messages: 2, ledger: { erased: 3, unknown: null } });
  expect(await subjectsByMailbox(db)).toEqual(await subjectsByMailbox(api.db));
  expect([await listUsers(db), await db.selectFrom("episodes").selectAll().execute()]).toEqual([
    await listUsers(api.db),
    [],
  ]);
  expect(filesHolding(settings.POSTBAG_HOME, /Quillonworks|deposit for/)).toEqual([]);
  for (const { pack, start, length } of await db
    .selectFrom("originals")
    .selectAll()
    .where("message_id", "is", null)
    .execute())
    expect(!!(await importer.originals.get(await keyOf(db, pack), { start, length }))?.some(Boolean)).toBe(false);
  expect((await store(files, "again")).imported).toBe(0);
});

test("a restore ends again each right that has ended since, and keeps one that was given back", async () => {
  await admin("PUT", "groups/bakers/members/zoe@corp.example");
  await admin("PUT", "groups/cooks/members/owen@corp.example");
  for (const who of ["group:bakers", "admin@corp.example"]) await admin("PUT", `grants/${who}/owen`);
  await admin("PUT", "grants/group:cooks/zoe");
  await admin("POST", "users", { email: "owen@corp.example", admin: true });
  await admin("PUT", "users/owen@corp.example/reviews/owen");
  await admin("PUT", "mailboxes/owen/training", { optedIn: true });
  const { file } = await backupOf(api);
  await admin("DELETE", "groups/bakers/members/zoe@corp.example");
  await admin("DELETE", "groups/cooks");
  await admin("DELETE", "grants/admin@corp.example/owen");
  await admin("DELETE", "grants/owen@corp.example/owen");
  await admin("PUT", "grants/owen@corp.example/owen");
  await admin("DELETE", "users/owen@corp.example/reviews/owen");
  await admin("DELETE", "users/owen@corp.example/tokens");
  await admin("POST", "users", { email: "owen@corp.example", admin: false });
  await admin("POST", "users", { email: "zoe@corp.example", active: false });
  await admin("PUT", "mailboxes/owen/training", { optedIn: false });

  const { db } = await restoredFrom(file);
  expect(await listUsers(db)).toEqual(await listUsers(api.db));
  expect([await userByToken(db, api.tokens.owen), await grantedMailboxes(db, 1)]).toMatchObject([
    undefined,
    [{ name: "owen" }],
  ]);
  expect((await userByEmail(db, "owen@corp.example")).revoked_at).toBeGreaterThan(0);
  expect((await listMailboxes(db)).map(({ optedIn }) => optedIn)).toEqual([false, false]);
});

test("holds and periods are as they last were, so retention spares held mail after a restore", async () => {
  await admin("PUT", "holds", { mailboxes: ["zoe"], hold: "Closed" });
  for (const mailbox of ["owen", "zoe"]) await admin("PUT", `mailboxes/${mailbox}/keeping`, { retentionDays: 30 });
  const { file } = await backupOf(api);
  await api.store(folderWith({ a: eml(KILN) }), "later");
  await admin("PUT", "holds", { mailboxes: ["owen", "later"], hold: "Case 1" });
  await admin("PUT", "mailboxes/zoe/keeping", { hold: null, retentionDays: null });

  const { db } = await restoredFrom(file);
  expect([await holdsIn(db), await expireMail(db)]).toEqual([{ later: ["Case 1"], owen: ["Case 1"], zoe: [] }, false]);
});

test("without a ledger, a restore says so and logs it, and nothing expires until an admin confirms", async () => {
  await admin("PUT", "mailboxes/owen/keeping", { retentionDays: 30 });
  const [salary] = await messagesIn(api.db).then((all) => all.filter(({ subject }) => subject === "Salary"));
  const gone = { mailbox_id: api.ids.zoe, remote_id: "1", folder: "inbox", gone: 1, message_id: salary.id };
  await api.db.insertInto("remote_messages").values(gone).execute();
  const { file, ledger } = await backupOf(api);
  rmSync(ledger);

  const first = await restoredFrom(file);
  const unknown = expect.stringMatching(/^The ledger is not at .* may have been undone/);
  expect(first.result.ledger).toMatchObject({ endsAt: null, unknown });
  expect((await listAudit(first.db, { limit: 1, offset: 0 }))[0]).toMatchObject({
    action: expect.stringContaining("restore"),
  });
  expect(JSON.stringify(await listAudit(first.db, { limit: 1, offset: 0 }))).toContain("may have been undone");

  // A backup of that install is no more certain than the install.
  const { db, store, result } = await restoredFrom((await backupOf(first)).file);
  await followDeletions(db, api.ids.zoe);
  expect([result.ledger.unknown, await expireMail(db), (await messagesIn(db)).length]).toEqual([unknown, false, 4]);
  expect((await store(folderWith({ a: eml(KILN) }), "owen")).imported).toBe(1);
  await expect(confirmRestore(db, {})).rejects.toThrow("would delete 4 mails of owen");
  expect(await expireMail(db)).toBe(false);
  await confirmRestore(db, { confirm: true });
  expect(await expireMail(db)).toBe(true);
});

test("a ledger may be given, and one that is another archive's is refused", async () => {
  const { file, ledger } = await backupOf(api);
  await admin("PUT", "holds", { mailboxes: ["owen"], hold: "Case 1" });
  const moved = join(folderWith(), "copy.jsonl");
  renameSync(ledger, moved);
  const other = await startApi();
  await expect(restoredFrom(file, { ledger: (await backupOf(other)).ledger }))
    .rejects.toThrow(/not the ledger of/)
    .finally(other.stop);
  await expect(restoredFrom(file, { ledger })).rejects.toThrow(/no file/);
  const { db, result } = await restoredFrom(file, { ledger: moved });
  expect([result.ledger.unknown, await holdsIn(db)]).toEqual([null, { owen: ["Case 1"], zoe: [] }]);
});

test.each([
  ["was lost and begun again", (ledger) => rmSync(ledger), /does not go back/],
  ["has a line that was cut short", (ledger) => appendFileSync(ledger, '\n{"at":1,"kind":"ma'), /damaged line/],
])("a ledger that %s is replayed, but not taken for whole", async (_, damage, gap) => {
  const { file, ledger } = await backupOf(api);
  damage(ledger);
  await admin("PUT", "holds", { mailboxes: ["owen"], hold: "Case 1" });
  const { db, result } = await restoredFrom(file);
  expect([result.ledger.unknown, (await holdsIn(db)).owen]).toEqual([expect.stringMatching(gap), ["Case 1"]]);
});

test("a trial restore changes nothing in a later one, and a ledger that has moved on is not taken for whole", async () => {
  const { file } = await backupOf(api);
  const trial = await restoredFrom(file);
  await deletePerson(trial.db, "bo@corp.example");
  await flush(trial);
  await setHold(api.db, { mailboxes: ["zoe"], hold: "Case 1" });
  await flush(api);
  expect((await restoredFrom(file)).result).toMatchObject({ messages: 4, ledger: { unknown: null } });
  expect((await restoredFrom(file)).result.ledger.unknown).toMatch(/restored before, and its ledger goes on in/);
});
