import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { MAX_ATTACHMENT_CHARACTERS, MAX_MAIL_DEPTH } from "../../indexer/ingest/limits.ts";
import { pagesOf } from "../../indexer/retrieval/reading/pages.ts";
import { exactSearch } from "../../indexer/retrieval/search/exact.ts";
import { searchPage } from "../../indexer/retrieval/search/page.ts";
import { docxOf, mailWith, msgOf, pdfOf, pptxOf, xlsxOf, zipOf } from "../support/documents.ts";
import { eml, folderWith } from "../support/files.ts";
import { imported, messagesIn, only } from "../support/imported.ts";
import { workbookOf } from "../support/spreadsheets.ts";
import { viewMessage } from "./viewing.ts";

const TABLE = "Price list\n\nItem, Price\n\nItem: Crème, brûlée, Price: 4";
const CSV = 'Price list\n\nItem,Price\n"Crème, brûlée",4\n';

test.each([
  ["offer.PDF", pdfOf("The kiln costs $900."), "The kiln costs $900."],
  ["no extension", docxOf("Grüße &amp; more"), "Grüße & more"],
  ["a.xlsx", xlsxOf([["Price list"], ["Item", "Price"], ["Crème, brûlée", 4]]), `Prices\n\n${TABLE}`],
  ["a.pptx", pptxOf(["First", "Second &lt; third"]), "First\n\nSecond < third"],
  ["a.csv", CSV, TABLE],
  ["excel.CSV", '\ufeffPrice list;\r\n;\r\nItem;Price\r\n"Crème, brûlée";4\r\n', TABLE],
  ["unicode.csv", iconv.encode(CSV, "utf-16", { addBOM: true }), TABLE],
  ["a.txt", [iconv.encode("Счёт", "koi8-r"), "text/plain; charset=koi8-r"], "Счёт"],
  ["a.html", "<p>Hello <b>there</b></p>", "Hello there"],
  [
    "a.msg",
    msgOf({ texts: { "0037": "Inner", 1000: "From Outlook" } }),
    expect.stringMatching(/Subject: Inner\n\nFrom Outlook/),
  ],
  [
    "a.eml",
    mailWith({ "in.pdf": pdfOf("Deep down.") }, { subject: "Inner" }),
    expect.stringMatching(/^From: Ann Lee.*Inner.*in\.pdf\n\nDeep down\.$/s),
  ],
])("the text of %s is read", async (name, file, text) => {
  expect(await only(mailWith({ [name]: file }))).toMatchObject({ text: "See attached.", attachmentTexts: [text] });
});

test("what cannot be read is listed with the reason, and the mail is kept", async () => {
  const bomb = docxOf("Small");
  bomb.writeUInt32LE(2 ** 30, bomb.indexOf("PK\x01\x02") + 24);
  const files = {
    "scan.pdf": [pdfOf(""), /a scan/],
    "locked.pdf": [pdfOf("Secret", { locked: true }), /password/],
    "torn.pdf": ["%PDF-1.4 and no more", /Invalid PDF/],
    "bomb.docx": [bomb, /more than the limit of 256 MB/],
    "all.zip": [zipOf({ a: "b" }), /not all of its files were read: a kind of file/],
    "photo.JPG": ["\xff\xd8", /a picture/],
    "long.txt": ["word ".repeat(MAX_ATTACHMENT_CHARACTERS / 4), /past the limit for text, after 1000000/],
  };
  const { messages, report } = await imported({
    mail: mailWith(Object.fromEntries(Object.entries(files).map(([name, [file]]) => [name, file]))),
  });
  expect(messages[0].attachments).toMatchObject(
    Object.entries(files).map(([name, [, reason]]) => ({ name, unreadable: expect.stringMatching(reason) })),
  );
  expect(report).toMatchObject({ imported: 1, failed: 0, unreadableAttachments: 7 });
});

test("mails inside mails are read as far as the limit", async () => {
  let mail = eml({ text: "The innermost." });
  for (let depth = 0; depth <= MAX_MAIL_DEPTH; depth++)
    mail = mailWith({ "in.eml": mail }, { text: `Level ${depth}.` });
  expect((await only(mail)).attachmentTexts[0]).toMatch(
    /Level 0\.\s+in\.eml \(inside more than the limit of 10 mails\)$/,
  );
});

test("a badly encoded file name and a mail of 50 MB stop nothing", async () => {
  const { letters, failures } = await imported({
    a: mailWith({ "=?x-nonsense?B?####?=": "x", "a.txt\"; filename*=utf-8''%ff%fe%; x=\"": "y" }, { subject: "a" }),
    b: mailWith({ "film.mov": Buffer.alloc(37_500_000, "film") }, { subject: "b" }),
  });
  expect([letters, failures]).toEqual(["ab", []]);
});

test("an attachment is found, read and cited by its name, and a mail's own text is not credited to it", async () => {
  const mail = mailWith({ "offer.pdf": pdfOf("The kiln costs $900.") }, { text: "The lorry comes on Monday." });
  const { archive, db, asker, index, messages } = await imported({ mail });
  await index();
  const found = async (text) => (await searchPage(archive, asker(), text, { limit: 5, offset: 0 })).results[0];
  expect(await found("kiln")).toMatchObject({ passage: expect.stringContaining("$900"), attachment: "offer.pdf" });
  expect(await found("lorry")).not.toHaveProperty("attachment");
  expect(pagesOf(messages, messages[0], 220)[0][0].text).toBe(
    "The lorry comes on Monday.\nIn offer.pdf:\nThe kiln costs $900.",
  );
  expect((await viewMessage(db, asker().scope, messages[0].id)).attachments).toMatchObject([
    { text: "The kiln costs $900." },
  ]);
});

test("mail that was stored without the text of its attachments gains it when it is imported again", async () => {
  const mail = mailWith({ "offer.pdf": pdfOf("The kiln costs $900.") });
  const { db, store, index, subjects } = await imported({ mail });
  await db.updateTable("messages").set({ attachment_texts: null }).execute();
  await index();
  expect(await subjects("kiln")).toEqual([]);
  expect(await store(folderWith({ mail }))).toMatchObject({ imported: 0, duplicates: 1 });
  await index();
  expect([await subjects("kiln"), (await messagesIn(db)).length]).toEqual([["Note"], 1]);
});

test("a hidden sheet is found by exact search, also after a second import, and is in no attachment's text", async () => {
  const book = workbookOf({ Prices: [["Kiln"]], Old: [["Zebrafinch"]] }, { hidden: ["Old"] });
  const mail = mailWith({ "a.xlsx": book });
  const { archive, db, asker, store, index } = await imported({ mail });
  await store(folderWith({ mail }));
  await index();
  expect((await exactSearch(archive, asker(), "zebrafinch", { limit: 5, offset: 0 })).total).toBe(1);
  expect(await messagesIn(db)).toMatchObject([{ attachmentTexts: ["Prices\n\nKiln"], conceals: false }]);
});
