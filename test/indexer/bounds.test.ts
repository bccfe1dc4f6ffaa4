import { expect, test } from "vitest";
import { deleteMailbox } from "../../accounts/erasure/deletions.ts";
import { transact } from "../../core/database.ts";
import { personKey } from "../../indexer/directory/contacts.ts";
import { peopleNamed } from "../../indexer/directory/people.ts";
import { Batch } from "../../indexer/ingest/imports/batch.ts";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { queueImport, viewImport } from "../../indexer/ingest/imports/store.ts";
import { itemsInFile } from "../../indexer/ingest/sources/files.ts";
import { piecesOf, withWholeText } from "../../indexer/long-texts.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { loadMessages } from "../../indexer/message.ts";
import { archiveWith } from "../support/archive.ts";
import { eml, folderWith } from "../support/files.ts";
import { imported } from "../support/imported.ts";

test("a very long text is stored, shown and indexed whole, and a question loads only its start", async () => {
  // One word lies across the end of the first piece, and a pair of surrogates across that of the second.
  const text = `${"clay\n".repeat(199_999)}glazing ${"clay\n".repeat(199_999)}a 😀 kiln`;
  expect([...piecesOf(text)].map(({ length }) => length)).toEqual([1_000_000, 1_000_000, 7]);
  const shifted = text.replace("a 😀", "a😀");
  expect([...piecesOf(shifted)].every((piece) => piece.isWellFormed())).toBe(true);

  const { db, archive, messages, index, asker, report } = await imported({
    a: eml({ text: shifted }),
    rewrapped: eml({ text: shifted.replaceAll("\n", " \n ") }),
  });
  await index();
  expect(report).toMatchObject({ imported: 1, duplicates: 1 });
  expect((await withWholeText(db, messages[0])).text === shifted).toBe(true);
  expect((await archive.engine.count(asker().scope, ["glaze", "kiln"])).holding).toEqual([1, 1]);
  expect((await loadMessages(db, asker().scope, [messages[0].id]))[0].text).toHaveLength(500_000);
});

test("long mails share one budget, the first asked for first, and short ones stay whole", async () => {
  const lengths = [...Array(5).fill(600_000), 40_000];
  const { db, messages } = await imported({
    ...lengths.map((length, at) => eml({ subject: `${at}`, text: "x".repeat(length) })),
  });
  const loaded = await loadMessages(
    db,
    { mailboxIds: [messages[0].mailboxId] },
    messages.map(({ id }) => id),
  );
  expect(loaded.map(({ text }) => text.length)).toEqual([...Array(4).fill(500_000), 50_000, 40_000]);
});

test("digits tell people apart", async () => {
  const to = "emp1001@x.example, emp1002@x.example, first1.last1@x.example, first2.last2@x.example";
  const { db, asker } = await archiveWith({ box: [{ to }] });
  const named = async (name) => (await peopleNamed(db, asker().scope, name)).map(({ addresses }) => addresses);
  expect(await named("emp1001")).toEqual([["emp1001@x.example"]]);
  expect((await named("First Last")).sort()).toEqual([["first1.last1@x.example"], ["first2.last2@x.example"]]);
  const keys = ["Ann Lee", "Ann B. Lee", "Ann Lee 2"].map((name) => personKey({ name, address: name }));
  expect(keys).toEqual(["ann lee", "ann lee", "ann lee 2"]);
});

test("a mailbox that is deleted before or during its import stays deleted, until it is imported anew", async () => {
  const { db, importer, work, store } = await archiveWith({ ann: [{}] });
  const folder = folderWith({ "ann/1": eml({}), "bo/1": eml({}), "cy/1": eml({}) });
  const plan = await planImport(folder, { eachFolder: true, joinByName: true });
  const id = await queueImport(db, plan);
  const batch = new Batch(importer, id, plan.options);
  for await (const item of itemsInFile(folder, ["bo", "1"])) await batch.add({ ...item, place: "bo/1" });
  for (const name of ["ann", "bo"]) await deleteMailbox(db, name);
  await batch.upload();
  expect(await transact(db, (db) => batch.store(db, 0))).toMatchObject({ skipped: { "its mailbox was deleted": 1 } });

  await work();
  const names = async () => (await listMailboxes(db)).map(({ name }) => name);
  expect(await viewImport(db, id)).toMatchObject({
    imported: 1,
    skipped: { "its mailbox was deleted": 2 },
    error: null,
  });
  expect(await names()).toEqual(["cy"]);
  await store(folder, null, undefined, { eachFolder: true });
  expect(await names()).toEqual(["ann", "bo", "cy"]);
});
