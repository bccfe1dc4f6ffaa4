import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { restore } from "../../deploy/backup/restore.ts";
import { readAttachment } from "../../indexer/ingest/originals/read.ts";
import { dueRereads, rereadMail } from "../../indexer/ingest/reread.ts";
import { archiveWith } from "../support/archive.ts";
import { msgOf } from "../support/documents.ts";
import { eml, folderWith, mboxOf } from "../support/files.ts";
import { imported, messagesIn } from "../support/imported.ts";
import { base64Part, multipart } from "./misread.ts";
import { UPGRADE_FILES } from "./upgrade.ts";

const html = (text) => ({ "content-type": "text/html", text });
const both = (plain, page) =>
  multipart("alternative", [
    ["text/plain", plain],
    ["text/html", page],
  ]);
const withFile = (name, content) =>
  multipart("mixed", [
    ["text/plain", "See."],
    [`text/plain\nContent-Disposition: attachment; filename=${name}`, content],
  ]);

test.each([
  ["Cc", { cc: "a@x.example" }, { cc: "b@x.example" }],
  ["a link", html(`<a href="https://x.example/1">Go</a>`), html(`<a href="https://x.example/2">Go</a>`)],
  ["a picture's address", html(`Hi<img src="a.png">`), html(`Hi<img src="b.png">`)],
  ["a line of their HTML", both("Ready.", "Ready.<p>100"), both("Ready.", "Ready.<p>200")],
  ["the spaces in a file", withFile("a.txt", "12 345"), withFile("a.txt", "123 45")],
  ["a file's name", withFile("a.txt", "1"), withFile("b.txt", "1")],
  [
    "the time of arrival, with no date",
    ...["1", "2"].map((day) => ({ date: null, Received: `by x; ${day} Mar 2024 10:00:00 +0000` })),
  ],
])("mails that differ only in %s are both kept, also with one Message-ID", async (_, one, other) => {
  const files = { a: eml({ id: "<same@x>", ...one }), b: eml({ id: "<same@x>", ...other }) };
  const { report, store } = await imported(files);
  expect(report).toMatchObject({ imported: 2, duplicates: 0 });
  expect(await store(folderWith(files))).toMatchObject({ imported: 0, duplicates: 2 });
});

test("copies are one message, however they were saved, wrapped, encoded or passed on", async () => {
  const parts = (first, boundary) =>
    multipart("mixed", [first, base64Part("application/x-kiln", Buffer.from("a\r\nb"))], boundary);
  const mail = eml(parts(["text/plain", "Fire it at 9."], "one"));
  const { report } = await imported({
    a: mail,
    b: mail.replaceAll("\n", "\r\n"),
    c: mboxOf([mail]),
    d: eml({
      from: '"Lee, Ann" <ANN@corp.example>',
      date: "Tue, 5 Mar 2024 11:00:00 +0100 (CET)",
      subject: "=?utf-8?Q?Note?=",
      "X-Folder": "Sent",
      ...parts(["text/plain\nContent-Transfer-Encoding: quoted-printable", "Fire it\nat=\n =39."], "other"),
    }),
  });
  expect(report).toMatchObject({ imported: 1, duplicates: 3 });
});

test("an Outlook item and the same mail in MIME are one message, unless they say something else", async () => {
  const headers = "Date: Tue, 5 Mar 2024 10:00:00 +0000\r\nFrom: ann@corp.example";
  const item = (text) => msgOf({ texts: { "0037": "Note", "007D": headers, 1035: "<a@x>", 1000: text } });
  const files = { "a.msg": item("Hello."), "b.eml": eml({ id: "<a@x>", to: null }), "c.msg": item("Goodbye.") };
  const { report, store } = await imported(files);
  expect(report).toMatchObject({ imported: 2, duplicates: 1 });
  expect(await store(folderWith(files))).toMatchObject({ imported: 0, duplicates: 3 });
});

describe("after an upgrade", () => {
  const log = { warn: vi.fn() };
  async function upgraded() {
    const made = await archiveWith();
    await restore(
      { ...made.importer, home: made.settings.POSTBAG_HOME, progress: noProgress },
      packagePath("test/indexer/upgrade.tar.gz"),
    );
    const reread = (signal = new AbortController().signal, parts = made.importer) => rereadMail(parts, log, signal);
    return { ...made, reread, before: await messagesIn(made.db) };
  }

  test("stored mail is read again under the same ids, and its attachments can be had all the while", async () => {
    const { db, importer, reread, before, index, subjects } = await upgraded();
    const { id, mailboxId, attachments } = before.find(({ subject }) => subject === "html");
    const fileAt = async (at) => (await readAttachment(importer, { mailboxIds: [mailboxId] }, id, at)).name;
    expect([attachments.length, await fileAt(1)]).toEqual([2, "terms.txt"]);

    // A worker that stops after one mail leaves the rest for the next.
    const stop = new AbortController();
    const get = (...place) => importer.originals.get(...place).finally(() => stop.abort());
    await reread(stop.signal, { db, originals: { ...importer.originals, get } });
    expect(await dueRereads(db)).toHaveLength(before.length - 1);
    await reread();

    const after = await messagesIn(db);
    expect(after.map(({ id, date }) => [id, date])).toEqual(before.map(({ id, date }) => [id, date]));
    expect(after.find((message) => message.id === id)).toMatchObject({
      text: "Pay here (https://x.example/pay).",
      conceals: true,
      bulk: true,
      attachments: [{ name: "terms.txt" }],
    });
    expect([await dueRereads(db), await fileAt(0)]).toEqual([[], "terms.txt"]);
    await index();
    expect(await subjects("is:bulk")).toEqual(["html"]);
  });

  test("mail whose original is missing keeps its text, and is tried later", async () => {
    const { db, reread, before, settings } = await upgraded();
    rmSync(join(settings.POSTBAG_HOME, "originals"), { recursive: true });
    await reread();
    expect([await messagesIn(db), await dueRereads(db)]).toEqual([before, []]);
    expect(await db.selectFrom("rereads").selectAll().execute()).toHaveLength(before.length);
    expect(log.warn).toHaveBeenCalled();
  });

  test.each(["before", "after"])(
    "an import %s that adds only the mail that was lost, and none that was erased",
    async (when) => {
      const { db, reread, before, store } = await upgraded();
      if (when === "after") await reread();
      // The lost mail comes first, and must not take the place of the one that it was mistaken for.
      const folder = folderWith({ ...UPGRADE_FILES, "a.eml": UPGRADE_FILES["b.eml"], "b.eml": UPGRADE_FILES["a.eml"] });
      const skipped = { "deleted by an admin": 2 };
      expect(await store(folder)).toMatchObject({ imported: 1, duplicates: 4, skipped });
      await reread();
      expect(await store(folder)).toMatchObject({ imported: 0, duplicates: 5, skipped });
      const added = (await messagesIn(db)).filter(({ id }) => !before.some((message) => message.id === id));
      expect(added).toMatchObject([{ cc: [{ address: "second@corp.example" }] }]);
    },
  );
});
