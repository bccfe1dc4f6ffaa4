import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { Kysely, Migrator, SqliteDialect } from "kysely";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { deleteMailbox } from "../../accounts/erasure/deletions.ts";
import { archiveIdOf } from "../../accounts/erasure/ledger.ts";
import { installName, MIGRATIONS, openDatabase } from "../../core/database.ts";
import { TABLES } from "../../core/tables.ts";
import { writeArchive } from "../../deploy/backup/archive.ts";
import { ensureMailbox } from "../../indexer/mailboxes.ts";
import { takeUpRun } from "../../trainer/runs/run.ts";
import { queueRun } from "../../trainer/runs/store.ts";
import { quietLog } from "../support/api.ts";
import { cliWith } from "../support/cli.ts";
import { eml, folderWith } from "../support/files.ts";
import { newDatabase } from "../support/postgres.ts";
import { trainingWith } from "../support/training.ts";

const SEARCH = ["search", "spare van for timber", "--mailbox", "north"];

let world;
let original;
let deletedId;
const homes = [];
function install(more = {}) {
  homes.push(cliWith({ ...inject("services"), ...world.vllm.settings, POSTBAG_RERANKER: "off", ...more }));
  return homes.at(-1);
}
const onPostgres = async () => ({ DATABASE_URL: await newDatabase(inject("postgres")) });

async function rowsOf(db, tables) {
  const entries = [];
  for (const table of tables)
    entries.push([table, (await db.selectFrom(table).selectAll().execute()).map((row) => JSON.stringify(row)).sort()]);
  return Object.fromEntries(entries);
}

beforeAll(async () => {
  world = await trainingWith();
  const { db, parts, settings } = world;
  await queueRun(db, { preset: "smoke", seed: 1, set: { sftMaxSteps: 1, steps: 1 } }, "a test");
  await takeUpRun({ db, openParts: async () => parts, log: quietLog, signal: new AbortController().signal });
  await world.store(folderWith({ mail: eml({}) }), "gone");
  await world.index();
  deletedId = world.ids.gone;
  await deleteMailbox(db, "gone");
  await world.index();
  original = install({ POSTBAG_HOME: settings.POSTBAG_HOME });
});
afterAll(async () => {
  for (const home of homes) await home.run(["down"]);
  world.vllm.stop();
});

test("a copy leaves no table out", async () => {
  const tables = (await world.db.introspection.getTables()).map(({ name }) => name);
  expect(tables.sort()).toEqual([...TABLES, "install", "archive", "ledger_queue"].sort());
});

test("a backup, restored into PostgreSQL and from there into SQLite, searches and answers the same", {
  timeout: 300_000,
}, async () => {
  const file = join(folderWith(), "it's a backup.tar.gz");
  const expected = await original.json(SEARCH);
  let from = original;
  for (const to of [install(await onPostgres()), install()]) {
    await from.json(["backup", file]);
    expect(await to.json(["restore", file])).toMatchObject({ messages: 40, adapters: ["run-1", "run-1-sft"] });
    expect(await to.json(SEARCH)).toEqual(expected);
    expect(await to.json(["ask", "Which is the spare for the timber run?", "--mailbox", "north"])).toMatchObject({
      answer: "Van 48",
      model: "run-1",
    });
    const weights = (home) => readFileSync(join(home, "adapters/run-1/adapter_model.safetensors"));
    expect(weights(to.home).equals(weights(world.settings.POSTBAG_HOME))).toBe(true);
    expect((await to.run(["restore", file])).stderr).toMatch(/Nothing was changed: the database already has/);
    from = to;
  }
  expect(await ensureMailbox(await openDatabase(from.home), "new")).toBeGreaterThan(deletedId);
});

test("a file that is damaged, or no backup, is neither restored nor overwritten", async () => {
  const folder = folderWith({ notes: "Keep me." });
  expect((await original.run(["backup", join(folder, "notes")])).stderr).toContain("is no backup");
  await original.json(["backup", join(folder, "whole")]);
  const whole = readFileSync(join(folder, "whole"));
  writeFileSync(join(folder, "cut"), whole.subarray(0, whole.length - 100));
  await writeArchive(
    join(folder, "foreign"),
    new Map([
      ["postbag.db", join(folder, "notes")],
      ["adapters/../../x", join(folder, "notes")],
    ]),
  );

  const to = install();
  const faults = {
    notes: "is not a file that",
    cut: "cannot be unpacked",
    foreign: "other files than a backup",
    none: "no file",
  };
  for (const [name, fault] of Object.entries(faults))
    expect((await to.run(["restore", join(folder, name)])).stderr).toContain(fault);
  expect([(await to.json(["status"])).messages, readdirSync(join(to.home, "adapters"))]).toEqual([0, []]);
  expect([readFileSync(join(folder, "notes"), "utf8"), readdirSync(folder).length]).toEqual(["Keep me.", 4]);
});

test("a backup in an earlier format is migrated", async () => {
  const folder = folderWith();
  const old = new Kysely({ dialect: new SqliteDialect({ database: new Sqlite(join(folder, "postbag.db")) }) });
  await new Migrator({ db: old, provider: { getMigrations: async () => MIGRATIONS } }).migrateTo("001-initial");
  await old.insertInto("glossary").values({ term: "po", meaning: "purchase order" }).execute();
  await writeArchive(join(folder, "backup"), new Map([["postbag.db", join(folder, "postbag.db")]]));
  const to = install();
  await to.json(["restore", join(folder, "backup")]);
  expect((await to.json(["glossary", "list"])).terms).toEqual([{ term: "po", meaning: "purchase order" }]);
});

test("move-database takes every row, the install's index and its counters to PostgreSQL", async () => {
  const server = await onPostgres();
  const found = await original.json(SEARCH);
  const before = await rowsOf(world.db, TABLES);
  before.audit = expect.arrayContaining([...before.audit, expect.stringContaining("move database")]);
  await original.json(["move-database"], server);
  const moved = await openDatabase(folderWith(), server.DATABASE_URL);
  expect(await rowsOf(moved, TABLES)).toEqual(before);
  expect(await archiveIdOf(moved)).toBe(await archiveIdOf(world.db));
  expect(await installName(moved)).toBe(await installName(world.db));
  expect(await ensureMailbox(moved, "new")).toBeGreaterThan(deletedId);
  expect(await original.json(SEARCH, server)).toEqual(found);
  await moved.destroy();
});
