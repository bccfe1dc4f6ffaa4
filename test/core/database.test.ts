import { randomBytes } from "node:crypto";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, Migrator, sql } from "kysely";
import { expect, test } from "vitest";
import { listUsers } from "../../accounts/users.ts";
import { append, installName, MIGRATIONS, openDatabase, transact } from "../../core/database.ts";
import { postgresDialect } from "../../core/engines/postgres.ts";
import { sqliteDialect } from "../../core/engines/sqlite.ts";
import { peopleNamed } from "../../indexer/directory/people.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { viewMessage } from "../indexer/viewing.ts";
import { databaseUrl } from "../support/archive.ts";
import { eml, folderWith } from "../support/files.ts";
import { imported } from "../support/imported.ts";

const newPlace = async () => [folderWith(), await databaseUrl()];

test("an install keeps its name, and another has another", async () => {
  const place = await newPlace();
  const name = await installName(await openDatabase(...place));
  expect(await installName(await openDatabase(...place))).toBe(name);
  expect(await installName(await openDatabase(...(await newPlace())))).not.toBe(name);
});

test("transactions take turns", async () => {
  const db = await openDatabase(...(await newPlace()));
  const addOne = () =>
    transact(db, async (db) => {
      const { length } = await db.selectFrom("glossary").selectAll().execute();
      await db
        .insertInto("glossary")
        .values({ term: `${length}`, meaning: "" })
        .execute();
    });
  await Promise.all(Array.from({ length: 20 }, addOne));
  expect(await db.selectFrom("glossary").selectAll().execute()).toHaveLength(20);
});

test("no row is appended in the middle of a transaction", async () => {
  const db = await openDatabase(...(await newPlace()));
  const count = async (db) => (await db.selectFrom("glossary").selectAll().execute()).length;
  let appending;
  const seen = await transact(db, async (held) => {
    appending = append(db, (db) => db.insertInto("glossary").values({ term: "a", meaning: "b" }).execute());
    await sleep(200);
    return count(held);
  });
  await appending;
  expect([seen, await count(db)]).toEqual([0, 1]);
});

test("a mail with NUL or with endless headers is stored", async () => {
  const long = randomBytes(3000).toString("hex");
  const mail = eml({
    id: `<${long}@x>`,
    references: `<${long}@y>`,
    subject: long,
    from: `${long}@x.example`,
    text: "Kiln\0 is hot.",
  });
  const { report, index, subjects } = await imported({ mail });
  await index();
  expect([report.imported, await subjects("kiln")]).toEqual([1, [long]]);
});

test("a failed transaction leaves nothing", async () => {
  const db = await openDatabase(...(await newPlace()));
  const failing = transact(db, async (db) => {
    await db.insertInto("glossary").values({ term: "a", meaning: "b" }).execute();
    throw new Error("stop");
  });
  await expect(failing).rejects.toThrow("stop");
  expect(await db.selectFrom("glossary").selectAll().execute()).toEqual([]);
});

test.each(Object.keys(MIGRATIONS).slice(0, -1))("a database in the format %s opens whole", async (format) => {
  const [home, url] = await newPlace();
  const old = new Kysely({ dialect: url ? await postgresDialect(url) : sqliteDialect(join(home, "postbag.db")) });
  await new Migrator({ db: old, provider: { getMigrations: async () => MIGRATIONS } }).migrateTo(format);
  const contact =
    format < "015"
      ? "insert into contacts (message_id, mailbox_id, address, name, words, written_to, mails) values ('m', 1, 'bo@x', 'Bo Lind', ' bo lind ', 0, 1)"
      : `insert into contacts (message_id, mailbox_id, address, name, written_to, mails) values ('m', 1, 'bo@x', 'Bo Lind', 0, 1);
         insert into contact_words (mailbox_id, word, address) values (1, 'bo', 'bo@x'), (1, 'lind', 'bo@x')`;
  const statements = `
    insert into mailboxes (name, given_owner) values ('ann', 'ann@corp.example');
    insert into messages (id, mailbox_id, date, header_id, subject, topic, correspondents, attachments, text) values
      ('m', 1, 0, '<m@x>', 'Kiln', 'kiln', '{"from":{"name":"","address":"bo@x"},"to":[],"cc":[]}', '[{"name":"a.pdf","type":"application/pdf","bytes":3}]', 'Hot.');
    ${contact};
    insert into users (email, admin) values ('ann@corp.example', 0);
    insert into grants values (1, 1);
    insert into episodes (id, user_id, created_at, model, status, record) values ('e', 1, 0, 'a model', 'answered', '{"ms":7}');
    insert into votes (episode_id, user_id, vote, correction, created_at) values ('e', 1, 'down', 'Cold.', 0)`;
  for (const statement of statements.split(";")) await sql.raw(statement).execute(old);
  await old.destroy();

  const db = await openDatabase(home, url);
  if (format < "006") expect(await db.selectFrom("episodes").select("ms").execute()).toEqual([{ ms: 7 }]);
  expect(await listMailboxes(db)).toMatchObject([{ name: "ann", owner: "ann@corp.example", messages: 1, hold: null }]);
  expect(await viewMessage(db, { mailboxIds: [1] }, "m")).toMatchObject({
    text: "Hot.",
    attachments: [{ name: "a.pdf" }],
  });
  expect(await peopleNamed(db, { mailboxIds: [1] }, "Lind")).toMatchObject([{ addresses: ["bo@x"] }]);
  expect(await listUsers(db)).toMatchObject([{ active: true, mailboxes: ["ann"] }]);
  expect(await db.selectFrom("votes").selectAll().execute()).toMatchObject([{ vote: "down", correction: "Cold." }]);
});

test("a database from a newer release is refused", async () => {
  const place = await newPlace();
  await sql`insert into kysely_migration values ('999-future', '2999-01-01')`.execute(await openDatabase(...place));
  await expect(openDatabase(...place)).rejects.toThrow(/no newer Postbag/);
});

test("only the install's owner can read it, even in a folder that others can", async () => {
  const home = folderWith();
  chmodSync(home, 0o755);
  await openDatabase(home);
  expect(statSync(join(home, "postbag.db")).mode & 0o077).toBe(0);
});
