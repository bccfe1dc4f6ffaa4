import Papa from "papaparse";
import { beforeAll, expect, test } from "vitest";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { queueImport } from "../../indexer/ingest/imports/store.ts";
import { startExport } from "../../indexer/retrieval/export/export.ts";
import { searchPage } from "../../indexer/retrieval/search/page.ts";
import { archiveWith } from "../support/archive.ts";
import { eml, folderWith } from "../support/files.ts";

const withDrawing = (text) => ({
  "content-type": 'multipart/mixed; boundary="b"',
  text: `--b\n\n${text}\n--b\ncontent-type: application/acad\ncontent-disposition: attachment; filename="a.dwg"\n\nAC1032\n--b--`,
});

let box;
beforeAll(async () => {
  box = await archiveWith({
    owen: [
      { subject: "Plain", text: "The kiln." },
      { subject: "Found", ...withDrawing("The kiln, drawn.") },
      { subject: "Open", from: "bo@corp.example", ...withDrawing("See the file.") },
    ],
    zoe: [{ text: "The kiln." }],
  });
});

const page = (text, mailbox = "owen") =>
  searchPage(box.archive, box.asker({ mailbox }), text, { exact: true, limit: 10, offset: 0 });
const gaps = async (text, mailbox = "owen") =>
  (await page(text, mailbox)).notSearched.map(({ reason, count }) => `${reason} ${count}`);

test("a total says how many other mails might match in an attachment that was not read", async () => {
  expect(await page("kiln")).toMatchObject({
    total: 2,
    notSearched: [{ mailbox: "owen", note: expect.stringContaining("unread attachments of 1 mail") }],
  });
  expect(await gaps("glaze")).toEqual(["attachments 2"]);
  for (const text of ["kiln from:ann", "subject:kiln", "glaze before:2020"]) expect(await gaps(text), text).toEqual([]);
  expect((await page("has:unreadable")).total).toBe(2);
});

test("a total says that an import has not ended, or could not read everything, in its own mailboxes only", async () => {
  const folder = folderWith({ "1.eml": eml({ text: "Another kiln." }), "2.msg": "\xd0\xcf\x11\xe0 damaged" });
  await queueImport(box.db, await planImport(folder, { mailbox: "zoe" }));
  expect(await gaps("kiln", "zoe")).toEqual(["import null"]);
  expect(await gaps("subject:kiln")).toEqual([]);
  await box.work();
  expect(await page("kiln", "zoe")).toMatchObject({ total: 2, notSearched: [{ reason: "failures", count: 1 }] });
  expect(await gaps("subject:kiln")).toEqual([]);
});

test("an export's manifest says what was not searched", async () => {
  const stores = { ...box.archive, originals: box.importer.originals };
  const { bytes, manifest } = await startExport(stores, box.asker({ mailbox: "owen" }), {
    query: "kiln",
    format: "mbox",
  });
  for await (const _ of bytes);
  const { data } = Papa.parse(Buffer.concat(manifest.lines).toString(), { header: true, skipEmptyLines: true });
  expect(data).toMatchObject([
    { number: "", mailbox: "owen", source: "not searched", note: expect.stringContaining("1 mail") },
    { number: "1", note: "" },
    { number: "2", note: "" },
  ]);
});
