import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, expect, inject, test, vi } from "vitest";
import { deleteMailbox } from "../../accounts/erasure/deletions.ts";
import { setHold } from "../../accounts/erasure/keeping.ts";
import { DAY_MS } from "../../core/time.ts";
import { SETTLED_MS } from "../../indexer/ingest/feeds/folder.ts";
import { addFolderSource, addImapSource } from "../../indexer/ingest/imports/sources.ts";
import { failuresOf, retryImport, viewImport } from "../../indexer/ingest/imports/store.ts";
import { startScriptedModel } from "../stand-ins/model.ts";
import { archiveWith } from "../support/archive.ts";
import { cliWith } from "../support/cli.ts";
import { mailWith, pdfOf } from "../support/documents.ts";
import { PASSWORD, startDovecot } from "../support/dovecot.ts";
import { eml, folderWith } from "../support/files.ts";
import { messagesIn } from "../support/imported.ts";

let imap;
beforeAll(async () => {
  imap = await startDovecot();
});
afterAll(() => imap.stop());
afterEach(() => {
  imap.line.rewrite = undefined;
  vi.useRealTimers();
});

const mails = (...subjects) => subjects.map((subject) => eml({ subject }));

async function watching(add) {
  const made = await archiveWith();
  const { db, work } = made;
  const id = await add(made);
  /** Reads the source now, with no wait between the tries after a failure. */
  async function sync(tries = 1) {
    for (let left = tries; left > 0; left--) {
      await db.updateTable("import_parts").set({ due_at: 0 }).execute();
      await work();
    }
    return { ...(await viewImport(db, id)), letters: (await messagesIn(db)).map(({ subject }) => subject).join("") };
  }
  const alerts = async () => (await db.selectFrom("alerts").select("text").execute()).map(({ text }) => text);
  return { ...made, id, sync, alerts };
}

const account = (name, more = {}) =>
  watching(({ db, importer }) =>
    addImapSource(db, importer.vault, {
      url: imap.urlOf(name),
      credentials: { password: PASSWORD },
      everySeconds: 3600,
      ...more,
    }),
  );

test("an account is read without being changed, then only its new mail, and whole again under a new UIDVALIDITY", async () => {
  await imap.deliver("ann", mails("a"));
  await imap.deliver("ann", mails("b"), "Büro");
  await imap.deliver("ann", mails("x"), "Trash");
  await imap.deliver("ann", mails("y"), "Private");
  const { sync, db, settings } = await account("ann", { excludeFolder: ["private"] });
  expect(await sync()).toMatchObject({
    letters: "ab",
    mailboxes: ["ann@corp.example"],
    state: "watching",
    finishedAt: expect.any(String),
  });
  expect(await imap.as("ann", (client) => client.status("INBOX", { unseen: true, recent: true }))).toMatchObject({
    unseen: 1,
    recent: 1,
  });

  await imap.deliver("ann", mails("c"));
  await sync();
  expect(await sync()).toMatchObject({ letters: "abc", imported: 3, duplicates: 0 });

  await imap.as("ann", (client) => client.mailboxDelete("Büro"));
  await imap.deliver("ann", mails("d", "b"), "Büro");
  expect(await sync()).toMatchObject({ letters: "abcd", imported: 4, duplicates: 1, error: null });
  expect(JSON.stringify(await db.selectFrom("imports").selectAll().execute())).not.toMatch(/with.{1,3}spaces/);
  for (const file of settings.DATABASE_URL ? [] : ["postbag.db", "postbag.db-wal"])
    expect(readFileSync(join(settings.POSTBAG_HOME, file)).includes("with spaces")).toBe(false);
});

test("a dropped connection loses and doubles nothing, and a server that stays away is reported once", async () => {
  await imap.deliver(
    "bo",
    Array.from({ length: 260 }, (_, at) => eml({ subject: `${at}`, text: "word ".repeat(200) })),
  );
  const { db, id, sync, alerts } = await account("bo");
  imap.line.cutAfterBytes = 300_000;
  expect(await sync()).toMatchObject({ imported: 200, error: null });
  expect([await sync(), imap.line.cuts]).toMatchObject([{ imported: 260, duplicates: 0, failed: 0 }, 1]);

  await db
    .updateTable("import_parts")
    .set({ work: JSON.stringify({ kind: "imap", url: "imap://bo@127.0.0.1:2" }) })
    .execute();
  expect((await sync(6)).error).toMatch(/Cannot sign in to 127.0.0.1:2/);
  expect(await alerts()).toEqual([expect.stringMatching(`^Import ${id}, of imap://bo.* has stopped. Cannot sign in`)]);
});

const waitOf = async (db) =>
  (await db.selectFrom("import_parts").select("due_at").executeTakeFirst()).due_at - Date.now();

test.each([
  ["refuses", 2, /would not give it/],
  ["drops", 5, /drops the connection/],
])("a server that %s over one mail gives the others, and that one is named", async (name, tries, cause) => {
  await imap.deliver(name, mails("a", "b", "c", "d"));
  imap.damage(name, "subject: b");
  const { db, id, sync } = await account(name);
  expect(await sync(tries)).toMatchObject({ letters: "acd", failed: 1, error: null });
  expect(await failuresOf(db, id)).toEqual([{ name: "INBOX, UID 2", cause: expect.stringMatching(cause) }]);
});

test("the folders inside Trash and Junk stay out, until the mailbox is under a hold", async () => {
  await imap.deliver("eva", mails("a"), "Contracts.Drafts");
  for (const folder of ["Trash", "Trash.Old", "Junk.2023", "Koš"]) await imap.deliver("eva", mails("t"), folder);
  await imap.deliver("eva", mails("x"), "Drafts.Offers");
  const { db, sync } = await account("eva");
  expect((await sync()).letters).toBe("a");
  await setHold(db, { mailboxes: ["eva@corp.example"], hold: "Case 12" });
  expect(await sync()).toMatchObject({ letters: "at", duplicates: 3 });
});

test("drafts, and the calendar and contacts of Exchange, are not mail", async () => {
  await imap.deliver("di", mails("a"));
  await imap.deliver("di", mails("b"), "Calendar");
  await imap.deliver("di", mails("c"), "Contacts.Suppliers");
  await imap.deliver("di", mails("d"), "Work.Calendar");
  await imap.as("di", async (client) => {
    for (const flag of ["\\Draft", "GmailDraft"]) await client.append("INBOX", eml({ subject: "x" }), [flag]);
  });
  const withLabel = (text) =>
    text.replace(/(FETCH \(.*FLAGS \([^)]*GmailDraft[^)]*\))/, String.raw`$1 X-GM-LABELS ("\\Draft")`);
  imap.line.rewrite = withLabel;
  expect(await (await account("di")).sync()).toMatchObject({ letters: "abcd", skipped: { "a draft": 2 } });
  imap.line.rewrite = (text) =>
    withLabel(text).replace(/Dovecot.* ready\./, "The Microsoft Exchange IMAP4 service is ready.");
  expect(await (await account("di")).sync()).toMatchObject({ letters: "ad" });
});

test("a source pauses when it is throttled or has fetched enough for a day, and backs off while it fails", async () => {
  await imap.deliver(
    "ed",
    [..."abc"].map((subject) => eml({ subject, text: "word\n".repeat(1000) })),
  );
  const { db, sync } = await account("ed", { dailyMb: 0.015, everySeconds: 1 });
  imap.line.rewrite = (text) =>
    text.replace(/OK Fetch completed.*/, "NO [THROTTLED] Account exceeded bandwidth limits");
  expect(await sync()).toMatchObject({ letters: "", failed: 0, error: expect.stringMatching(/asks for a pause/) });
  expect(await waitOf(db)).toBeGreaterThan(600_000);

  imap.line.rewrite = undefined;
  await imap.deliver("ed", mails("d"));
  expect(await sync()).toMatchObject({ letters: "abc", error: expect.stringMatching(/0.015 MB for one day/) });
  expect(await waitOf(db)).toBeGreaterThan(DAY_MS - 600_000);
  vi.setSystemTime(Date.now() + 2 * DAY_MS);
  expect(await sync()).toMatchObject({ letters: "abcd", error: null });

  await db
    .updateTable("import_parts")
    .set({ work: JSON.stringify({ kind: "imap", url: "imap://ed@127.0.0.1:2" }) })
    .execute();
  for (const [failingMs, wait] of [
    [60_000, 30_000],
    [DAY_MS, 3_600_000],
  ]) {
    vi.setSystemTime(Date.now() + failingMs);
    await sync(3);
    expect(await waitOf(db)).toBe(wait);
  }
});

test("OAuth2 signs in, and keeps up with a refresh token that changes each time", async () => {
  await imap.deliver("token", mails("a"));
  const oauth = { tokenUrl: `http://${imap.oauth.host}/token`, clientId: "postbag", refreshToken: "refresh-0" };
  const { sync } = await account("token", { credentials: { oauth } });
  await sync();
  expect([await sync(), imap.oauth.grants]).toMatchObject([{ letters: "a", error: null }, 3]);
  await expect(account("token", { credentials: { oauth } })).rejects.toThrow(/gave no access token \(invalid_grant\)/);
});

test("a wrong password, or one in the address, is refused before anything is stored", async () => {
  await expect(account("ann", { credentials: { password: "wrong" } })).rejects.toThrow(
    /refused the user name or the credentials/,
  );
  await expect(account("ann", { url: "imap://ann:secret@127.0.0.1:2" })).rejects.toThrow(/without its password/);
});

test("a drop folder's files are read once they have settled, again if they change, and on a retry", async () => {
  const folder = folderWith({ "a.eml": eml({ subject: "a" }), "b.eml": "not yet a mail" });
  const { db, id, sync, alerts } = await watching(({ db }) =>
    addFolderSource(db, folder, { mailbox: "drop", everySeconds: 3600 }),
  );
  await sleep(SETTLED_MS + 100);
  writeFileSync(join(folder, "c.eml"), eml({ subject: "c" }));
  expect(await sync()).toMatchObject({ letters: "a", failed: 1 });
  await retryImport(db, id);
  await sleep(SETTLED_MS + 100);
  expect(await sync()).toMatchObject({ letters: "ac", duplicates: 0 });
  expect(await failuresOf(db, id)).toMatchObject([{ name: join(folder, "b.eml") }]);
  expect((await alerts())[0]).toMatch(/could not read 1 items/);

  rmSync(folder, { recursive: true });
  expect(await sync(3)).toMatchObject({ letters: "ac", error: expect.stringMatching(/no such file/) });
});

test("a deleted mailbox of a drop folder stays deleted, until the source is added again", async () => {
  const folder = folderWith({ "ann/1": eml({ subject: "a" }), "bo/1": eml({ subject: "b" }) });
  const add = ({ db }) => addFolderSource(db, folder, { eachFolder: true, everySeconds: 3600 });
  const { db, sync } = await watching(add);
  vi.setSystemTime(Date.now() + 60_000);
  await sync();
  await deleteMailbox(db, "bo");
  writeFileSync(join(folder, "bo/2"), eml({ subject: "c" }));
  expect(await sync()).toMatchObject({ letters: "a", skipped: { "its mailbox was deleted": 1 } });
  await add({ db });
  expect(await sync()).toMatchObject({ letters: "abc" });
});

test("a question whose answer is only in a PDF that arrives over IMAP is answered and cited", {
  timeout: 240_000,
}, async () => {
  const model = await startScriptedModel();
  const cli = cliWith({ ...inject("services"), MODEL_URL: model.url, POSTBAG_RERANKER: "off" });
  const password = join(folderWith({ password: `\ufeff${PASSWORD}\r\n` }), "password");
  await imap.deliver("cy", mails("a"));
  expect(
    await cli.json([
      "sources",
      "add",
      imap.urlOf("cy"),
      "--mailbox",
      "cy",
      "--password-file",
      password,
      "--every",
      "1",
    ]),
  ).toMatchObject({ imported: 1 });

  await imap.deliver("cy", [
    mailWith({ "Offer 7.pdf": pdfOf("The new kiln costs $18,250, delivered.") }, { subject: "Our offer" }),
  ]);
  await expect
    .poll(async () => (await cli.json(["search", "kiln", "--mailbox", "cy"])).results, { timeout: 120_000 })
    .toHaveLength(1);
  model.script({ answer: "$18,250", sources: [1] });
  const answer = await cli.json(["ask", "What does the kiln cost?", "--mailbox", "cy"]);
  expect(model.lastPrompt()).toMatch(/Attached: Offer 7.pdf.*costs \$18,250/s);
  expect(answer).toMatchObject({
    status: "answered",
    answer: "$18,250",
    sources: [{ subject: "Our offer", attachment: "Offer 7.pdf" }],
  });
  expect((await cli.run(["status"])).stdout).toMatch(/LAST SYNC.*\ncy +2 +0 +2024-03-05 +\d{4}-/);
  await cli.json(["down"]);
  model.stop();
});
