import { expect, test } from "vitest";
import { deleteMail, deleteMailbox, deletePerson } from "../../accounts/erasure/deletions.ts";
import { DAY_MS } from "../../core/time.ts";
import { archiveWith } from "../support/archive.ts";
import { eml, folderWith } from "../support/files.ts";
import { subjectsByMailbox } from "../support/keeping.ts";

const CY = "Cy Roth <Cy@kilns.example>";
const inDays = (days) => new Date(Date.now() + days * DAY_MS).toISOString();

test("no import under any name brings an erased person back, though what they write later comes in", async () => {
  const { db, store } = await archiveWith();
  const file = folderWith({
    a: eml({ from: CY, subject: "Dated" }),
    b: eml({ from: CY, subject: "Undated", date: null }),
    c: eml({ from: CY, subject: "Misdated", date: inDays(900) }),
    d: eml({ subject: "Ann's" }),
  });
  await store(file, "first");
  await deletePerson(db, "cy@kilns.example");
  await deleteMailbox(db, "first");
  expect((await store(file, "second")).skipped).toEqual({ "deleted by an admin": 3 });
  const more = { a: eml({ from: CY, subject: "Earlier" }), b: eml({ from: CY, subject: "Later", date: inDays(1) }) };
  await store(folderWith(more), "third");
  expect(await subjectsByMailbox(db)).toEqual({ second: ["Ann's"], third: ["Later"] });
});

test("a deleted mail stays out of a new mailbox, and a mailbox that had a copy keeps it", async () => {
  const { db, store } = await archiveWith();
  const file = folderWith({ a: eml({ id: "<kiln@x>", subject: "Kiln" }), b: eml({ subject: "Lorry" }) });
  for (const mailbox of ["ann", "bo"]) await store(file, mailbox);
  await deleteMail(db, "ann", "<kiln@x>");
  expect(await store(file, "bo")).toMatchObject({ duplicates: 2, skipped: {} });
  await store(file, "ann-again");
  expect(await subjectsByMailbox(db)).toEqual({ ann: ["Lorry"], "ann-again": ["Lorry"], bo: ["Kiln", "Lorry"] });
});
