// backup-released.tar.gz was made by release a26d57a. It imported test/support/bakery.mbox as "sample" and `MISREAD_FILES`
// as "misread". Then owen@corp.example asked one question, which a scripted model answered, and voted on it.
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { deleteMail } from "../../accounts/erasure/deletions.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { unpackArchive, writeArchive } from "../../deploy/backup/archive.ts";
import { restore } from "../../deploy/backup/restore.ts";
import { hasOriginal } from "../../indexer/ingest/originals/read.ts";
import { withWholeText } from "../../indexer/long-texts.ts";
import { MISREAD, MISREAD_FILES } from "../indexer/misread.ts";
import { archiveWith } from "../support/archive.ts";
import { folderWith } from "../support/files.ts";
import { messagesIn } from "../support/imported.ts";

const BACKUP = packagePath("test/deploy/backup-released.tar.gz");

async function restored(path = BACKUP) {
  const made = await archiveWith();
  await restore({ ...made.importer, home: made.settings.POSTBAG_HOME, progress: noProgress }, path);
  return made;
}

/** The backup's database as it was written, with no migration. */
async function releasedDatabase() {
  const folder = folderWith();
  await unpackArchive(BACKUP, folder);
  return new Sqlite(join(folder, "postbag.db"));
}

test("a backup of the last release restores whole, and its mail is found and has no originals", async () => {
  const [{ db, index, subjects }, released] = [await restored(), await releasedDatabase()];
  const counts = { messages: 25, mailboxes: 2, header_ids: 25, users: 1, grants: 1, votes: 1, imports: 2 };
  for (const [table, count] of Object.entries(counts)) {
    const rows = await db.selectFrom(table).selectAll().execute();
    const before = released
      .prepare(`select * from ${table}`)
      .all()
      .map(({ contacts_stale: _, hold: _hold, ...row }) => row);
    expect(rows, table).toHaveLength(count);
    expect(rows, table).toEqual(expect.arrayContaining(before.map((row) => expect.objectContaining(row))));
  }
  const episode = await db.selectFrom("episodes").selectAll().executeTakeFirstOrThrow();
  expect(JSON.parse(episode.record)).toMatchObject(
    JSON.parse(released.prepare("select record from episodes").pluck().get()),
  );

  await index();
  expect(await subjects("Leeds", { mailbox: "misread" })).toEqual(["footer"]);
  for (const { id, bcc } of await messagesIn(db)) expect([await hasOriginal(db, id), bcc]).toEqual([false, []]);
});

test("importing its mail again corrects what was misread in place, keeps the vote and adds the originals", async () => {
  const { db, store, index, subjects } = await restored();
  await index();
  const ids = (await messagesIn(db)).map(({ id }) => id);
  const feedback = () =>
    Promise.all(["votes", "episodes", "episode_messages"].map((table) => db.selectFrom(table).selectAll().execute()));
  const before = await feedback();

  expect(await store(packagePath("test/support/bakery.mbox"), "sample")).toMatchObject({ imported: 0, duplicates: 11 });
  for (const _ of ["once", "twice"])
    expect(await store(folderWith(MISREAD_FILES), "misread")).toMatchObject({ imported: 0, duplicates: 13, failed: 0 });
  const messages = await messagesIn(db);
  // The mail that had been split in two is whole again. Its second half stays until an admin deletes it.
  expect(messages).toHaveLength(25);
  expect(ids).toEqual(expect.arrayContaining(messages.map(({ id }) => id)));
  for (const [, right] of Object.values(MISREAD))
    expect(messages.find(({ subject }) => subject === right.subject)).toMatchObject(right);
  for (const { id, text } of messages) expect(await hasOriginal(db, id)).toBe(text !== "Ann");
  expect(await feedback()).toEqual(before);
  await index();
  expect(await subjects("resurfacing", { mailbox: "misread" })).toEqual(["split"]);
});

test("a misread mail that was deleted does not come back when it is read rightly", async () => {
  const { db, store } = await restored();
  await deleteMail(db, "misread", "<zone@misread.example>");
  expect((await store(folderWith(MISREAD_FILES), "misread")).skipped).toEqual({ "deleted by an admin": 1 });
});

test("a very long text that the last release stored is still whole", async () => {
  const [released, text] = [await releasedDatabase(), `${"x".repeat(999_999)}😀 and more`];
  released.prepare("update messages set text = ? where subject = 'zone'").run(text);
  released.close();
  const path = join(folderWith(), "backup");
  await writeArchive(path, new Map([["postbag.db", released.name]]));
  const { db } = await restored(path);
  const message = (await messagesIn(db)).find(({ subject }) => subject === "zone");
  expect([message.text.length, (await withWholeText(db, message)).text === text]).toEqual([999_999, true]);
});
