// Each backup in released-backups/ was made by the release that it is named after. That imported ann.mbox and bo.mbox,
// erased Dee and the mail about lunch, and held bo under a period of 30 days. Ann and Bo each asked a scripted model
// one question, and voted on its answer.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, inject, test } from "vitest";
import { deleteMailbox } from "../../accounts/erasure/deletions.ts";
import { confirmRestore } from "../../accounts/erasure/keeping.ts";
import { expireMail } from "../../accounts/erasure/retention.ts";
import { issueToken, listUsers } from "../../accounts/users.ts";
import { modelsOf } from "../../cli/context.ts";
import { packagePath } from "../../core/package.ts";
import { TABLES } from "../../core/tables.ts";
import { unpackArchive } from "../../deploy/backup/archive.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { serveApi } from "../support/api.ts";
import { DEAD_URL } from "../support/cli.ts";
import { folderWith } from "../support/files.ts";
import { backupOf, restoredFrom, subjectsByMailbox } from "../support/keeping.ts";
import { newDatabase } from "../support/postgres.ts";

const fixture = (name) => packagePath(`test/deploy/released-backups/${name}`);
const SUBJECTS = { ann: ["Oven deposit", "Prices", "Re: Oven deposit"], bo: ["Flour order", "Rota"] };
/** The columns that migrations have moved or reworded. */
const MIGRATED = {
  mailboxes: ["hold", "contacts_stale"],
  contacts: ["words"],
  tasks: ["voted_answer"],
  audit: ["action"],
};

/** The backup's rows as they were written, with no migration. */
async function releasedRows(file) {
  const folder = folderWith();
  await unpackArchive(file, folder);
  const db = new Sqlite(join(folder, "postbag.db"));
  const tables = db.prepare("select name from sqlite_master where type = 'table'").pluck().all();
  return tables
    .map((table) => [table, db.prepare(`select * from "${table}"`).all()])
    .filter(([table, rows]) => rows.length && !/^(kysely_|sqlite_|install$)/.test(table));
}

describe.each(["a26d57a", "1b6abaa"])("a backup made by release %s", (release) => {
  const file = fixture(`${release}.tar.gz`);

  test.each(["SQLite", "PostgreSQL"])("restores whole into %s", async (engine) => {
    const settings = { DATABASE_URL: engine === "SQLite" ? undefined : await newDatabase(inject("postgres")) };
    const world = await restoredFrom(file, { settings });
    const { db } = world;
    for (const [table, before] of await releasedRows(file)) {
      expect(TABLES).toContain(table);
      const rows = await db.selectFrom(table).selectAll().execute();
      for (const row of before) for (const column of MIGRATED[table] ?? []) delete row[column];
      expect(rows, table).toEqual(expect.arrayContaining(before.map((row) => expect.objectContaining(row))));
    }
    expect(await listMailboxes(db)).toMatchObject([
      { name: "ann", owner: "ann@hearth.example", holds: [], optedIn: true },
      { name: "bo", owner: "bo@hearth.example", holds: ["Case 12"], retentionDays: 30 },
    ]);
    expect(await listUsers(db)).toMatchObject([
      { mailboxes: ["ann"], tokens: 1 },
      { mailboxes: ["bo"], tokens: 1 },
    ]);
    await world.index();
    expect(await world.subjects("firebrick", { mailbox: "ann" })).toEqual(["Prices"]);

    const models = modelsOf({ ...world, settings: { ...world.settings, MODEL_URL: DEAD_URL } });
    const api = await serveApi(world, models, {});
    const answers = await db.selectFrom("episodes").select("id").orderBy("created_at").execute();
    const [ann, bo] = [await issueToken(db, "ann@hearth.example"), await issueToken(db, "bo@hearth.example")];
    const answer = async (token, at) => (await api.call(token, "GET", `/v1/answers/${answers[at].id}`)).body;
    expect(await answer(ann, 0)).toMatchObject({
      answer: "$4,200",
      vote: "up",
      sources: [{ subject: expect.stringContaining("Oven deposit") }],
    });
    expect([await answer(bo, 1), await answer(bo, 0)]).toMatchObject([
      { answer: "Quillon Mills", vote: "down" },
      { status: 404 },
    ]);
    // The first release kept no originals.
    if (release !== "a26d57a") {
      const { id } = (await answer(ann, 0)).sources[0];
      const { body } = await api.call(ann, "GET", `/v1/messages/${id}/original`);
      expect([body.includes("$4,200"), readFileSync(fixture("ann.mbox"), "utf8").includes(body.trim())]).toEqual([
        true,
        true,
      ]);
    }
    api.stop();
  });

  test("keeps its hold and its erasures, gains nothing from its mail again, and can be backed up", async () => {
    const world = await restoredFrom(file);
    const { db, store, result } = world;
    expect(result.ledger.unknown).toMatch(/release that kept no ledger/);
    await confirmRestore(db, {});
    expect(await expireMail(db)).toBe(false);
    await expect(deleteMailbox(db, "bo")).rejects.toThrow("legal hold (Case 12)");
    for (const name of ["ann", "bo"]) expect((await store(fixture(`${name}.mbox`), name)).imported).toBe(0);
    await store(fixture("ann.mbox"), "again");
    const { again, ...kept } = await subjectsByMailbox((await restoredFrom((await backupOf(world)).file)).db);
    expect([kept, again.includes("Lorry")]).toEqual([SUBJECTS, false]);
  });
});
