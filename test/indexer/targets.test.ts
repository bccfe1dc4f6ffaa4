import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { Kysely, Migrator, sql } from "kysely";
import { expect, test } from "vitest";
import { deleteMailbox } from "../../accounts/erasure/deletions.ts";
import { MIGRATIONS, openDatabase } from "../../core/database.ts";
import { postgresDialect } from "../../core/engines/postgres.ts";
import { sqliteDialect } from "../../core/engines/sqlite.ts";
import { noProgress } from "../../core/log.ts";
import { dryRun } from "../../indexer/ingest/imports/dry-run.ts";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { addFolderSource } from "../../indexer/ingest/imports/sources.ts";
import { queueImport, viewImport } from "../../indexer/ingest/imports/store.ts";
import { findTarget } from "../../indexer/ingest/imports/targets.ts";
import { importUpload } from "../../indexer/ingest/imports/uploads.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { archiveWith, databaseUrl } from "../support/archive.ts";
import { eml, folderWith, mboxOf } from "../support/files.ts";

const [ANN, BO] = ["ann@corp.example", "bo@corp.example"];
const mailTo = (to, subject = "Note") => eml({ id: null, from: "shop@x.example", to, subject });
const MBOXES = { ann: mboxOf([mailTo(ANN)]), bo: mboxOf([mailTo(BO)]) };

async function world() {
  const made = await archiveWith();
  const { db, work, settings } = made;
  const root = folderWith({ "ann/Inbox.mbox": MBOXES.ann, "bo/Inbox.mbox": MBOXES.bo });
  const ended = async (id) => {
    await work();
    return viewImport(db, id);
  };
  const queue = async (path, request = {}) => queueImport(db, await planImport(join(root, path), request));
  return {
    ...made,
    root,
    queue,
    import: async (path, request) => ended(await queue(path, request)),
    async upload(path, request) {
      const body = Readable.from([Buffer.from(MBOXES[path.split("/")[0]])]);
      return ended(await importUpload(db, settings, { file: "Inbox.mbox", body, ...request }));
    },
    mailboxes: async () => (await listMailboxes(db)).map(({ name, owner, messages }) => [name, owner, messages]),
  };
}

test.each([
  ["import", ANN, BO],
  ["import", undefined, BO],
  ["import", ANN, undefined],
  ["import", undefined, undefined],
  ["upload", ANN, BO],
  ["upload", undefined, BO],
  ["upload", undefined, undefined],
])("by %s, two files called Inbox.mbox stay apart, also when repeated (owners %s and %s)", async (way, ann, bo) => {
  const made = await world();
  for (const imported of [1, 0]) {
    expect(await made[way]("ann/Inbox.mbox", { owner: ann })).toMatchObject({ mailbox: "Inbox", imported });
    expect(await made[way]("bo/Inbox.mbox", { owner: bo })).toMatchObject({
      mailbox: "Inbox (2)",
      mailboxes: ["Inbox (2)"],
      imported,
    });
  }
  expect(await made.mailboxes()).toEqual([
    ["Inbox", ann ?? null, 1],
    ["Inbox (2)", bo ?? null, 1],
  ]);
});

test("imports that wait together, dry runs and drop folders keep them apart too", async () => {
  const { db, root, queue, work, mailboxes } = await world();
  for (const path of ["ann/Inbox.mbox", "bo/Inbox.mbox"]) await queue(path);
  await work();
  const third = folderWith({ "Inbox/1": mailTo(ANN) });
  const foreseen = await dryRun(db, await planImport(join(third, "Inbox"), {}), noProgress);
  expect(foreseen).toMatchObject({ imported: 1, mailboxes: ["Inbox (3)"] });
  const add = () => addFolderSource(db, join(third, "Inbox"), { everySeconds: 60 });
  expect(await add()).toBe(await add());
  expect((await mailboxes()).map(([name, , messages]) => [name, messages])).toEqual([
    ["Inbox", 1],
    ["Inbox (2)", 1],
    ["Inbox (3)", 0],
  ]);
  await deleteMailbox(db, "Inbox");
  expect((await dryRun(db, await planImport(join(root, "bo/Inbox.mbox"), {}), noProgress)).duplicates).toBe(1);
});

test("a file that has moved or grown, or has the same owner, fills its mailbox further", async () => {
  const made = await world();
  const { root } = made;
  await made.import("ann/Inbox.mbox", { owner: ANN });
  cpSync(join(root, "ann"), join(root, "moved"), { recursive: true });
  await made.import("moved/Inbox.mbox");
  writeFileSync(join(root, "ann/Inbox.mbox"), mboxOf([mailTo(ANN), mailTo(ANN, "More")]));
  await made.import("ann/Inbox.mbox");
  await made.import("bo/Inbox.mbox", { owner: ANN });
  expect(await made.mailboxes()).toEqual([["Inbox", ANN, 3]]);
});

test("another person's file at the same path gets a mailbox of its own", async () => {
  const made = await world();
  await made.import("ann/Inbox.mbox");
  writeFileSync(join(made.root, "ann/Inbox.mbox"), MBOXES.bo);
  expect((await made.import("ann/Inbox.mbox", { owner: BO })).mailbox).toBe("Inbox (2)");
});

test("with --each-folder, a folder joins a mailbox from elsewhere only if the admin says so", async () => {
  const made = await world();
  const each = async (path, more) => (await made.import(path, { eachFolder: true, ...more })).mailboxes;
  expect([await each("ann"), await each("bo"), await each("bo")]).toEqual([["Inbox"], ["Inbox (2)"], ["Inbox (2)"]]);
  expect(await each("bo", { joinByName: true })).toEqual(["Inbox"]);
});

test.each(["import", "upload"])("no %s changes an owner, but the same files correct an inference", async (way) => {
  const made = await world();
  await made[way]("ann/Inbox.mbox", { mailbox: "x" });
  await made.db.updateTable("mailboxes").set({ inferred_owner: "shop@x.example" }).execute();
  const asBo = (path) => made[way](path, { mailbox: "x", owner: BO });
  await expect(asBo("bo/Inbox.mbox")).rejects.toThrow(/"x" is shop@x.example's/);
  await made[way]("ann/Inbox.mbox", { mailbox: "x", owner: ANN });
  for (const path of ["ann/Inbox.mbox", "bo/Inbox.mbox"])
    await expect(asBo(path)).rejects.toThrow(/"x" is ann@corp.example's, and no import changes an owner/);
  expect(await made.mailboxes()).toEqual([["x", ANN, 1]]);
});

test("after an upgrade, a path leads to the mailboxes that it has filled, and an upload's name to none", async () => {
  const [home, url] = [folderWith(), await databaseUrl()];
  const old = new Kysely({ dialect: url ? await postgresDialect(url) : sqliteDialect(join(home, "postbag.db")) });
  await new Migrator({ db: old, provider: { getMigrations: async () => MIGRATIONS } }).migrateTo(
    "016-upvoted-refusals",
  );
  const statements = `
    insert into mailboxes (name) values ('ann'), ('bo'), ('Inbox');
    insert into imports (created_at, origin, options) values (0, '/mail', '{}'), (0, 'Inbox.mbox', '{"mailbox":"Inbox"}');
    insert into import_parts (import_id, work, tally) values
      (1, '{}', '{"mailboxes":["ann","gone"]}'), (1, '{}', '{"mailboxes":["ann"]}'), (2, '{"uploadedAs":"Inbox.mbox"}', '{"mailboxes":["Inbox"]}')`;
  for (const statement of statements.split(";")) await sql.raw(statement).execute(old);
  await old.destroy();
  const db = await openDatabase(home, url);
  const found = async (name, place) => (await findTarget(db, { name, place, isNameGuessed: true }))?.name;
  expect([await found("ann", "/mail"), await found("bo", "/mail"), await found("Inbox", "Inbox.mbox")]).toEqual([
    "ann",
    undefined,
    undefined,
  ]);
});
