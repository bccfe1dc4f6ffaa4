import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { Kysely, Migrator, SqliteDialect, sql } from "kysely";
import { expect, test } from "vitest";
import { listUsers } from "../../api/people/users.ts";
import { installName, MIGRATIONS, openDatabase, transact } from "../../core/database.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { viewMessage } from "../../indexer/reading/view.ts";
import { folderWith } from "../support/files.ts";

test("an install keeps its name, and another has another", async () => {
  const home = folderWith();
  const name = await installName(await openDatabase(home));
  expect(await installName(await openDatabase(home))).toBe(name);
  expect(await installName(await openDatabase(folderWith()))).not.toBe(name);
});

test("a failed transaction leaves nothing", async () => {
  const db = await openDatabase(folderWith());
  const failing = transact(db, async (db) => {
    await db.insertInto("glossary").values({ term: "a", meaning: "b" }).execute();
    throw new Error("stop");
  });
  await expect(failing).rejects.toThrow("stop");
  expect(await db.selectFrom("glossary").selectAll().execute()).toEqual([]);
});

test.each(Object.keys(MIGRATIONS).slice(0, -1))("a database in the format %s opens whole", async (format) => {
  const home = folderWith();
  const database = new Sqlite(join(home, "postbag.db"));
  const old = new Kysely({ dialect: new SqliteDialect({ database }) });
  await new Migrator({ db: old, provider: { getMigrations: async () => MIGRATIONS } }).migrateTo(format);
  database.exec(`
    insert into mailboxes (name, given_owner) values ('ann', 'ann@corp.example');
    insert into messages (id, mailbox_id, date, header_id, subject, topic, correspondents, attachments, text) values
      ('m', 1, 0, '<m@x>', 'Kiln', 'kiln', '{"from":{"name":"","address":"bo@x"},"to":[],"cc":[]}', '[{"name":"a.pdf","type":"application/pdf","bytes":3}]', 'Hot.');
    insert into users (email, admin) values ('ann@corp.example', 0);
    insert into grants values (1, 1);
    insert into episodes values ('e', 1, 0, 'a model', 'answered', '{}');
    insert into votes (episode_id, user_id, vote, correction, created_at) values ('e', 1, 'down', 'Cold.', 0);`);
  await old.destroy();

  const db = await openDatabase(home);
  expect(await listMailboxes(db)).toMatchObject([{ name: "ann", owner: "ann@corp.example", messages: 1, hold: null }]);
  expect(await viewMessage(db, { mailboxIds: [1] }, "m")).toMatchObject({
    text: "Hot.",
    attachments: [{ name: "a.pdf" }],
  });
  expect(await listUsers(db)).toMatchObject([{ active: true, mailboxes: ["ann"] }]);
  expect(await db.selectFrom("votes").selectAll().execute()).toMatchObject([{ vote: "down", correction: "Cold." }]);
});

test("a database from a newer release is refused", async () => {
  const home = folderWith();
  await sql`insert into kysely_migration values ('999-future', '2999-01-01')`.execute(await openDatabase(home));
  await expect(openDatabase(home)).rejects.toThrow(/no newer Postbag/);
});

test("only the install's owner can read it, even in a folder that others can", async () => {
  const home = folderWith();
  chmodSync(home, 0o755);
  await openDatabase(home);
  expect(statSync(join(home, "postbag.db")).mode & 0o077).toBe(0);
});
