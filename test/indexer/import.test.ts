import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { MAX_MAIL_BYTES } from "../../indexer/ingest/limits.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { archiveWith } from "../support/archive.ts";
import { eml, folderWith, mboxOf } from "../support/files.ts";
import { imported, only } from "../support/imported.ts";
import { viewMessage } from "./viewing.ts";

test("reads folder trees, Maildir, .eml and mbox by their content, and passes over housekeeping", async () => {
  const { report, messages } = await imported({
    "inbox/1.": eml({ subject: "a" }),
    "Büro 2024/B.EML": eml({ subject: "b" }),
    "maildir/cur/1:2,S": eml({ subject: "c" }),
    "maildir/new/2": eml({ subject: "d" }),
    "maildir/.Sent/cur/3": eml({ subject: "e" }),
    "maildir/tmp/4": eml({ subject: "still being written" }),
    "maildir/dovecot-uidlist": "3 V1 N2",
    Inbox: mboxOf([eml({ subject: "f" }), eml({ subject: "g" })]),
    "Inbox.msf": "// <!-- <mdb:mork",
    ".DS_Store": "\0\0",
  });
  expect(messages.map(({ subject }) => subject).join("")).toBe("abcdefg");
  expect(report).toMatchObject({ imported: 7, duplicates: 0, failed: 0 });
});

test("copies in several folders are one message that keeps every Message-ID", async () => {
  const { db, report, messages } = await imported({
    "all/1": eml({ id: "<one@x>", text: "Same words." }),
    "inbox/1": eml({ id: "<two@x>", text: "Same\nwords." }),
  });
  expect(report).toMatchObject({ imported: 1, duplicates: 1 });
  const view = await viewMessage(db, { mailboxIds: [messages[0].mailboxId] }, "two@x");
  expect(view).toMatchObject({ messageId: "<one@x>", messageIds: ["<one@x>", "<two@x>"] });
});

test("mails that differ only in a recipient or an attachment are both kept", async () => {
  const withFile = (data) => ({
    "content-type": "multipart/mixed; boundary=b",
    text: `--b\n\nSee file.\n--b\nContent-Type: application/pdf; name=a.pdf\nContent-Transfer-Encoding: base64\n\n${data}\n--b--`,
  });
  const mails = [{ to: "a@x.example" }, { to: "b@x.example" }, withFile("AAAA"), withFile("BBBB")];
  const { report, messages } = await imported({ box: mboxOf(mails.map(eml)) });
  expect(report.imported).toBe(4);
  expect(messages.flatMap(({ attachments }) => attachments)[0]).toEqual({
    name: "a.pdf",
    type: "application/pdf",
    bytes: 3,
    unreadable: "a kind of file that Postbag does not read",
  });
});

test("a mail in two mailboxes belongs to both, and importing again changes nothing", async () => {
  const { db, store } = await archiveWith();
  const folder = folderWith({ a: eml({}), b: eml({ id: null, subject: "no id" }) });
  await store(folder, "one");
  await store(folder, "two");
  const dump = () =>
    Promise.all(["messages", "header_ids", "unindexed"].map((table) => db.selectFrom(table).selectAll().execute()));
  const before = await dump();
  expect(await store(folder, "one")).toMatchObject({ imported: 0, duplicates: 2 });
  expect(await dump()).toEqual(before);
  expect((await listMailboxes(db)).map(({ messages }) => messages)).toEqual([2, 2]);
});

test("a message's id never changes, or a later release would import everything again", async () => {
  expect((await only(eml({ id: "<a@x>" }))).id).toMatchInlineSnapshot(`"02ab3a38518cc3aded33b4ed"`);
});

test("each unreadable file is named with its cause, and the rest goes on", async () => {
  const folder = folderWith({ empty: "", "photo.png": "\x89PNG\r\n", huge: eml({}), good: eml({}) });
  symlinkSync(join(folder, "gone"), join(folder, "link"));
  symlinkSync(folder, join(folder, "loop"));
  truncateSync(join(folder, "huge"), MAX_MAIL_BYTES + 1);
  const report = await (await archiveWith()).store(folder);
  expect(report).toMatchObject({ imported: 1, duplicates: 0, failed: 4 });
  expect(report.failures.map(({ name, cause }) => `${name.slice(folder.length + 1)}: ${cause}`)).toEqual([
    "empty: empty file",
    expect.stringMatching(/^huge: larger than the limit of 150 MB/),
    expect.stringMatching(/^link: .*no such file/),
    expect.stringMatching(/^photo.png: not a mail/),
  ]);
});

describe("as people save it", () => {
  const mail = eml({ id: "<a@x>", subject: "Grüße", text: "Schöne Grüße.\n\nFrom here on, more." });

  test.each([
    ["CRLF", mail.replaceAll("\n", "\r\n")],
    ["CR", mail.replaceAll("\n", "\r")],
    ["a byte order mark", `\ufeff${mail}`],
    ["blank lines in front", `\n\n${mail}`],
    ["an mbox with its From line unescaped", mboxOf([mail])],
    ["an mbox with it escaped", mboxOf([mail.replace("\nFrom here", "\n>From here")])],
    ["an mbox with CRLF and a byte order mark", `\ufeff${mboxOf([mail]).replaceAll("\n", "\r\n")}`],
  ])("%s gives the same message", async (_, content) => {
    expect((await imported({ mail: content })).messages).toEqual([await only(mail)]);
  });

  test("a declared charset is decoded, also inside an mbox", async () => {
    const latin = eml({ "content-type": "text/plain; charset=windows-1252", text: "Caf\xe9 \x80 5" });
    expect((await only(Buffer.from(mboxOf([latin]), "latin1"))).text).toBe("Café € 5");
  });

  test.each([
    ["no charset", null, "windows-1252", "Schöne Grüße aus München, die Prüfung für März ist bestätigt."],
    ["unknown-8bit", "unknown-8bit", "windows-1252", "Schöne Grüße aus München, die Prüfung für März ist bestätigt."],
    ["unknown-8bit", "unknown-8bit", "utf-8", "Schöne Grüße aus München."],
    ["us-ascii", "us-ascii", "shift_jis", "来週の会議は東京の本社で行います。よろしくお願いいたします。"],
    ["its charset", "koi8-r", "koi8-r", "Счёт за март"],
  ])("raw bytes in the subject and text, labelled with %s (%s), are read as %s", async (_, label, charset, text) => {
    const mail = eml({ "content-type": label && `text/plain; charset=${label}`, subject: text, text });
    expect(await only(iconv.encode(mail, charset))).toMatchObject({ subject: text, text });
  });

  test("HTML becomes text", async () => {
    const html =
      "<style>p{}</style><h1>Bill</h1><script>x()</script><table><tr><td>Total</td><td>&euro;5</td></tr></table>";
    expect((await only(eml({ "content-type": "text/html", text: html }))).text).toMatch(/^Bill\s+\| Total \| €5 \|$/);
  });

  test.each([
    [{ from: '"Lee, Ann" <Ann@Corp.example>' }],
    [{ from: "Lee, Ann <ann@corp.example>" }],
    [{ from: "ann@corp.example", "X-From": "Lee, Ann </O=CORP/CN=ALEE>" }],
  ])("the sender in %j", async (headers) => {
    expect((await only(eml(headers))).from).toEqual({ name: "Ann Lee", address: "ann@corp.example" });
  });

  test.each([
    [{ date: "Tue, 5 Mar 2024 10:00:00 -0800 (PST)" }, "2024-03-05T18:00:00Z"],
    [{ date: "5 Mar 2024 10:00" }, "2024-03-05T10:00:00Z"],
    [{ date: "day 5", received: "by mx; Wed, 6 Mar 2024 09:00:00 +0100" }, "2024-03-06T08:00:00Z"],
    [{ date: "soon" }, null],
    [{ date: null }, null],
  ])("the date of %j is %s, never today", async (headers, date) => {
    expect((await only(eml(headers))).date).toBe(date && Date.parse(date));
  });
});

test("the owner is whoever deals with most people, under any address", async () => {
  const mails = [
    { from: "Owen Hart <ohart@corp.example>", to: "ann@corp.example" },
    ...[..."12345678"].map((subject) => ({ from: "robot@corp.example", to: "robot@corp.example", subject })),
    { from: "bo@corp.example", subject: "b" },
    { from: "cy@corp.example", subject: "c" },
    { from: "ann@corp.example", to: "Owen Hart <ohart@corp.example>" },
    { from: "ann@corp.example", subject: "d" },
  ];
  const { db } = await archiveWith({ box: mails });
  expect((await listMailboxes(db))[0].owner).toBe("owen@corp.example");
});

test("--each-folder makes a mailbox of each subfolder, and takes no --mailbox", async () => {
  const folder = folderWith({ "ann/1": eml({}), "bo/inbox/1": eml({}), "Cy.MBOX": mboxOf([eml({})]), ".DS_Store": "" });
  expect((await (await archiveWith()).store(folder, null, undefined, { eachFolder: true })).mailboxes).toEqual([
    "Cy",
    "ann",
    "bo",
  ]);
  await expect(planImport(folder, { eachFolder: true, mailbox: "x" })).rejects.toThrow(/leave out --mailbox/);
});
