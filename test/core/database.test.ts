import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { installName, openDatabase, transact } from "../../core/database.ts";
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
