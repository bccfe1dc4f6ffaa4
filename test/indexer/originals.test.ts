import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { deleteMail, deleteMailbox } from "../../accounts/erasure/deletions.ts";
import { setKeeping } from "../../accounts/erasure/keeping.ts";
import { expireMail } from "../../accounts/erasure/retention.ts";
import { terminalProgress } from "../../cli/output.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { backUp } from "../../deploy/backup/backup.ts";
import { restore } from "../../deploy/backup/restore.ts";
import { ensureEnvironment } from "../../deploy/local/programs.ts";
import { OCR, ocrOf } from "../../deploy/ocr.ts";
import { nextForOcr, runOcr } from "../../indexer/ingest/attachments/ocr-queue.ts";
import { keyOf, PackWriter } from "../../indexer/ingest/originals/packs.ts";
import { readAttachment, readOriginal } from "../../indexer/ingest/originals/read.ts";
import { needsSweep, sweepOriginals } from "../../indexer/ingest/originals/sweep.ts";
import { archiveWith } from "../support/archive.ts";
import { mailWith, msgOf, pdfOf, scanOf } from "../support/documents.ts";
import { eml, folderWith, mboxOf } from "../support/files.ts";
import { imported, messagesIn } from "../support/imported.ts";
import { startS3 } from "../support/s3.ts";
import { tnefOf } from "./misread.ts";

const scopeOf = ({ mailboxId }) => ({ mailboxIds: [mailboxId] });
const originalsIn = async ({ db, importer }) =>
  Promise.all(
    (await messagesIn(db)).map(async (mail) => (await readOriginal(importer, scopeOf(mail), mail.id))?.toString()),
  );
const rowsIn = ({ db }) => db.selectFrom("originals").selectAll().orderBy("start").execute();
const installOf = ({ importer, settings }) => ({ ...importer, home: settings.POSTBAG_HOME, progress: noProgress });

const MAILS = {
  a: eml({ subject: "a", text: "Grüße. ".repeat(500), date: "2001-01-01T00:00:00Z" }).replaceAll("\n", "\r\n"),
  b: eml({ subject: "b", date: new Date().toISOString() }),
};

describe.each(["a folder", "S3"])("in %s", (kind) => {
  let s3;
  beforeAll(async () => {
    if (kind === "S3") s3 = await startS3();
  });
  afterAll(() => s3?.stop());
  const newArchive = (more) => archiveWith({}, { ...s3?.settings, ...more });

  test("bytes are kept compressed and once, and are erased when the last mail with them has gone", async () => {
    const made = await newArchive();
    const { db, importer, store } = made;
    for (const mailbox of ["one", "two", "one"]) await store(folderWith(MAILS), mailbox);
    expect(await originalsIn(made)).toEqual([MAILS.a, MAILS.a, MAILS.b, MAILS.b]);
    const [a, sameA, b] = await rowsIn(made);
    expect(sameA).toMatchObject({ pack: a.pack, start: a.start });
    expect(a.length).toBeLessThan(MAILS.a.length / 10);
    async function sweptPack() {
      await sweepOriginals(importer);
      expect(await needsSweep(db)).toBe(false);
      return importer.originals.get(await keyOf(db, a.pack));
    }
    const whole = await sweptPack();
    expect(whole).toHaveLength(a.length + b.length);

    await deleteMailbox(db, "one");
    expect(await sweptPack()).toEqual(whole);
    await setKeeping(db, "two", { retentionDays: 30 });
    await expireMail(db);
    expect(await sweptPack()).toEqual(Buffer.concat([Buffer.alloc(a.length), whole.subarray(a.length)]));
    expect(await originalsIn(made)).toEqual([MAILS.b]);
    await deleteMail(db, "two", (await messagesIn(db))[0].id);
    expect([await sweptPack(), await rowsIn(made)]).toEqual([undefined, []]);
  });

  test("a backup carries them, but not those of deleted mail, and the copy shares none with its source", async () => {
    const [from, to, file] = [await newArchive(), await newArchive(), join(folderWith(), "backup")];
    await from.store(folderWith(MAILS));
    const [deleted] = await rowsIn(from);
    await deleteMail(from.db, "box", deleted.message_id);
    await backUp(installOf(from), file);
    await restore(installOf(to), file);
    expect(await to.importer.originals.get(await keyOf(to.db, deleted.pack), deleted)).toEqual(
      Buffer.alloc(deleted.length),
    );
    await deleteMailbox(from.db, "box");
    await sweepOriginals(from.importer);
    expect(await originalsIn(to)).toEqual([MAILS.b]);
  });

  test("a pack that a killed import left is erased, and a pack that is missing is named", async () => {
    const made = await newArchive();
    const { db, importer } = made;
    const writer = new PackWriter();
    writer.add("never stored", Buffer.from(MAILS.a));
    await writer.upload(importer);
    expect(await needsSweep(db)).toBe(false);
    const { pack } = await db.updateTable("pending_packs").set({ created_at: 0 }).returning("pack").executeTakeFirst();
    await sweepOriginals(importer);
    expect(await importer.originals.get(await keyOf(db, pack))).toBeUndefined();

    await made.store(folderWith(MAILS));
    await importer.originals.remove(await keyOf(db, (await rowsIn(made))[0].pack));
    await expect(originalsIn(made)).rejects.toThrow(/are missing from/);
    await expect(backUp(installOf(made), join(folderWith(), "backup"))).rejects.toThrow(/are missing from/);
  });

  test.runIf(kind === "S3")("a wrong key is named", async () => {
    const { importer } = await newArchive({ S3_SECRET_KEY: "wrong" });
    await expect(importer.originals.put("a", Buffer.of(1))).rejects.toThrow(/SignatureDoesNotMatch.*S3_SECRET_KEY/);
  });
});

test("with the setting off none is kept, and a mail gains its original under the same id", async () => {
  const made = await archiveWith({}, { POSTBAG_ORIGINALS: "off" });
  await made.store(folderWith(MAILS));
  const before = await messagesIn(made.db);
  expect(await originalsIn(made)).toEqual([undefined, undefined]);
  expect(existsSync(join(made.settings.POSTBAG_HOME, "originals"))).toBe(false);
  made.importer.originals.keepsNew = true;
  expect(await made.store(folderWith(MAILS))).toMatchObject({ imported: 0, duplicates: 2 });
  expect([await messagesIn(made.db), await originalsIn(made)]).toEqual([before, [MAILS.a, MAILS.b]]);
});

test("a mail from an mbox is the .eml that went in", async () => {
  const mails = [eml({ subject: "a", text: "From here.\n>From there." }), eml({ subject: "b" })];
  const file = mboxOf(mails.map((mail) => mail.replace(/^>*From /gm, ">$&")));
  for (const ending of ["\n", "\r\n"]) {
    const made = await imported({ file: file.replaceAll("\n", ending) });
    expect(await originalsIn(made)).toEqual(mails.map((mail) => mail.replaceAll("\n", ending)));
  }
});

test("each attachment comes back as it was, also from a container, and only within the scope", async () => {
  const bytes = Buffer.from([0, 255, 13, 10, 10, 128]);
  const mail = mailWith({ "Büro.bin": bytes, "winmail.dat": tnefOf({}, [["in.bin", bytes]]) });
  const {
    importer,
    messages: [message],
  } = await imported({ mail });
  const read = (position, scope = scopeOf(message)) => readAttachment(importer, scope, message.id, position);
  expect([await read(0), await read(1)]).toMatchObject([
    { name: "Büro.bin", bytes },
    { name: "in.bin", bytes },
  ]);
  for (const [position, scope] of [[2], [0, { mailboxIds: [] }], [0, { ...scopeOf(message), before: message.date }]])
    expect(await read(position, scope)).toBeUndefined();
});

test("Outlook's items are kept as .eml files that give the same mail and attachments", async () => {
  const ost = readFileSync(packagePath("node_modules/pst-extractor/example/testdata/pstextractortest@outlook.com.ost"));
  const msg = msgOf({ texts: { "0037": "Größe", "0C1A": "Ann Lee", "0C1F": "/O=CORP/CN=ALEE", 1000: "Grüße" } });
  const made = await imported({ ost, msg });
  const again = await imported({ ...(await originalsIn(made)) });
  const essentials = ({ messages }) =>
    messages
      .map(({ subject, from, to, date, text, attachments }) =>
        JSON.stringify([subject, from, to, date && Math.floor(date / 1000), text, attachments.map(({ name }) => name)]),
      )
      .sort();
  expect([made.failures, essentials(again)]).toEqual([[], essentials(made)]);
});

test("OCR reads pictures and scans later, and hands Tesseract nothing else", { timeout: 900_000 }, async () => {
  const { db, importer, settings, store, index, subjects } = await archiveWith({}, { POSTBAG_OCR: "eng" });
  const programs = await ensureEnvironment(settings.POSTBAG_CACHE, OCR, terminalProgress);
  const drawn = (text, format) =>
    execFileSync(join(programs, "pdftoppm"), [format, "-r", "200", "-singlefile", "-"], {
      input: pdfOf(text),
      stdio: "pipe",
    });
  const elsewhere = join(folderWith({ picture: drawn("Not attached.", "-png") }), "picture");
  const files = {
    "photo.png": drawn("The kiln costs 900 euros.", "-png"),
    "scan.pdf": scanOf(drawn("The lorry comes on Monday.", "-jpeg"), 1700, 2200),
    "list.png": `${elsewhere}\n`,
    "torn.png": drawn("Torn.", "-png").subarray(0, 100),
  };
  await store(folderWith({ mail: mailWith(files) }));
  await index();
  expect(await subjects("kiln")).toEqual([]);

  await expect(ocrOf({ ...settings, POSTBAG_OCR: "xyz" }, noProgress).prepare()).rejects.toThrow(/no language "xyz"/);
  await runOcr({ ...importer, ocr: ocrOf(settings, noProgress) });
  await store(folderWith({ mail: mailWith(files) }));
  await index();
  const [{ attachments, attachmentTexts }] = await messagesIn(db);
  expect(attachmentTexts).toEqual(["The kiln costs 900 euros.", "The lorry comes on Monday.", "", ""]);
  expect(attachments.map(({ unreadable }) => unreadable)).toEqual([
    undefined,
    undefined,
    "a picture",
    expect.stringMatching(/^OCR could not/),
  ]);
  expect([await subjects("kiln"), await nextForOcr(db)]).toEqual([["Note"], undefined]);
});
