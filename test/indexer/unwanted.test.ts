import { join } from "node:path";
import { expect, test } from "vitest";
import { setHold } from "../../accounts/erasure/keeping.ts";
import { archiveWith } from "../support/archive.ts";
import { msgOf, zipOf } from "../support/documents.ts";
import { eml, folderWith, mboxOf } from "../support/files.ts";
import { imported, messagesIn } from "../support/imported.ts";

const mail = (subject, headers = {}) => eml({ subject, ...headers });
const RECEIVED = { Received: "from a.example by b.example; Tue, 5 Mar 2024 10:00:00 +0000" };
const emlxOf = (content, flags) =>
  `${content.length}\n${content}<?xml version="1.0" encoding="UTF-8"?>\n<plist><dict><key>flags</key>\n<integer>${flags}</integer></dict></plist>\n`;
const item = (subject, flags) => msgOf({ texts: { "0037": subject, 1000: "Text" }, numbers: { "0E07": flags } });

const UNWANTED = {
  "Local Folders/Drafts": mboxOf([mail("1")]),
  "Local Folders/Trash.sbd/Old": mboxOf([mail("2")]),
  "[Gmail].sbd/Papierkorb": mboxOf([mail("3")]),
  "INBOX.sbd/Junk": mboxOf([mail("4")]),
  "Apple/Deleted Messages.mbox/mbox": mboxOf([mail("5")]),
  "Apple/INBOX.mbox/Messages/1.emlx": emlxOf(mail("6"), 0x41),
  "Maildir/.Trash.2023/cur/1": mail("7"),
  "Maildir/.INBOX.Entwu\u0308rfe/cur/1": mail("8"),
  "Maildir/cur/1:2,DS": mail("9"),
  "Maildir/cur/2:2,ST": mail("10"),
  "Outlook/Éléments supprimés/Offers/a.msg": item("11", 1),
  "Outlook/b.msg": item("12", 9),
  "unsent.eml": mail("13", { "X-Unsent": 1 }),
  saved: mboxOf([mail("14", { "X-Mozilla-Draft-Info": "internal/draft" }), mail("15", { "X-Status": "AD" })]),
  "Takeout.mbox": mboxOf(
    ["Koš", "Kosz", "ゴミ箱", "Önemli,Taslaklar", "Koncept"].map((label) => mail(label, { "X-Gmail-Labels": label })),
  ),
};
const WANTED = {
  "Local Folders/Sent": mboxOf([mail("a")]),
  "Contracts.sbd/Drafts": mboxOf([mail("b")]),
  "Maildir/.Contracts.Drafts/cur/1:2,S": mail("c"),
  "Contracts/Drafts/1.eml": mail("d", RECEIVED),
  "Draft.eml": mail("e"),
  "Trash collection/trash": mail("f"),
  "Outlook/Draft.msg": item("g", 1),
  "marked by its sender.eml": mail("h", { ...RECEIVED, "X-Unsent": 1 }),
  "Apple/INBOX.mbox/Messages/2.emlx": emlxOf(mail("i"), 8590195713),
  "Labels.mbox": mboxOf([mail("j", { "X-Gmail-Labels": "Smlouvy/Koncepty" })]),
};

test.each([
  ["a folder", (files) => files],
  ["a zip", (files) => ({ "all.zip": zipOf(files) })],
])(
  "drafts, trash and junk in %s stay out, and people's own folders and files of those names do not",
  async (_, packed) => {
    const { letters, report } = await imported(packed({ ...UNWANTED, ...WANTED }));
    expect([letters, report.failed, report.skipped]).toEqual(["abcdefghij", 0, { "a draft": 9, "trash or junk": 11 }]);
  },
);

test("a person may be called Bin, and a file that the admin names is read", async () => {
  const { store } = await archiveWith();
  const folder = folderWith({ "bin/1": mail("a"), "bin/Bin/2": mail("x"), "Trash.mbox": mboxOf([mail("b")]) });
  expect(await store(join(folder, "Trash.mbox"))).toMatchObject({ imported: 1 });
  expect(await store(folder, null, undefined, { eachFolder: true })).toMatchObject({
    mailboxes: ["Trash", "bin"],
    skipped: { "trash or junk": 1 },
  });
});

test("a mailbox under a hold takes trash and junk, but no drafts", async () => {
  const { db, store } = await imported({ a: mail("a") });
  await setHold(db, { mailboxes: ["box"], hold: "Case 12" });
  expect((await store(folderWith(UNWANTED))).skipped).toEqual({ "a draft": 9 });
  expect(await messagesIn(db)).toHaveLength(12);
});
