import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../core/package.ts";
import { parseMsg } from "../../indexer/ingest/parsing/msg.ts";
import { archiveWith } from "../support/archive.ts";
import { docxOf, msgOf, pdfOf, storedRtf, tarOf, zipOf } from "../support/documents.ts";
import { eml, folderWith, mboxOf } from "../support/files.ts";
import { imported, messagesIn, only } from "../support/imported.ts";

describe("Outlook", () => {
  const DIRECTORY_NAME = "/O=CORP/OU=EXCHANGE/CN=RECIPIENTS/CN=ALEE";
  const sender = { "0C1A": "Lee, Ann", "0C1F": DIRECTORY_NAME };

  test.each([
    ["its SMTP property", { "5D01": "Ann@corp.example" }, "ann@corp.example"],
    ["the Internet headers", { "007D": "From: Ann Lee <ann@corp.example>\r\n" }, "ann@corp.example"],
    ["the directory name, where there is nothing else", {}, DIRECTORY_NAME.toLowerCase()],
  ])("an Exchange sender's address comes from %s", async (_, more, address) => {
    expect(await only(msgOf({ texts: { ...sender, ...more, 1000: "Hi" } }))).toMatchObject({
      from: { name: "Ann Lee", address },
      date: null,
    });
  });

  test.each([
    ["HTML", { 1013: Buffer.from("<p>Gr\xfc\xdfe, <b>5</b> \x80</p>", "latin1") }],
    [
      "RTF made from HTML",
      {
        1009: storedRtf(
          String.raw`{\rtf1\ansi\ansicpg1252\fromhtml1{\*\htmltag <p>}Gr\'fc\'dfe, 5 \'80{\*\htmltag </p>}}`,
        ),
      },
    ],
    [
      "plain RTF",
      {
        1009: storedRtf(
          String.raw`{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}{\info{\author Bo}}Gr\'fc\'dfe, {\b 5} {\pict 89504e}\u8364?\par}`,
        ),
      },
    ],
  ])("a body that is only %s is read", async (_, binaries) => {
    expect((await only(msgOf({ texts: {}, binaries, numbers: { "3FDE": 1252 } }))).text).toBe("Grüße, 5 €");
  });

  test("text in a code page is read by it", async () => {
    const texts = { "0037": iconv.encode("会議の件", "cp932"), 1000: iconv.encode("東京で行います", "cp932") };
    expect(await only(msgOf({ texts, numbers: { "3FDE": 50220 } }))).toMatchObject({
      subject: "会議の件",
      text: "東京で行います",
    });
  });

  test("an appointment is left out with that reason, and a damaged file is named", async () => {
    const { report, failures } = await imported({
      "a.MSG": msgOf({ texts: { "001A": "IPM.Appointment" } }),
      "b.msg": msgOf({ texts: {} }).subarray(0, 600),
      "c.pst": "!BDN and nothing more",
    });
    expect(report.skipped).toEqual({ "an appointment": 1 });
    expect(failures).toEqual([expect.stringMatching(/^b.msg: /), expect.stringMatching(/^c.pst: /)]);
  });

  test("a data file gives its mail and attachments, and leaves the rest out", async () => {
    const { db, store } = await archiveWith();
    const report = await store(
      packagePath("node_modules/pst-extractor/example/testdata/pstextractortest@outlook.com.ost"),
    );
    const messages = await messagesIn(db);
    expect(report).toMatchObject({
      failed: 0,
      skipped: { "an appointment": expect.any(Number), "trash or junk": expect.any(Number) },
    });
    expect(messages.every(({ date, from }) => date && (from.name || from.address))).toBe(true);
    expect(
      messages.flatMap(({ attachments, attachmentTexts }) =>
        attachments.filter((_, at) => attachmentTexts[at]).map(({ name }) => name),
      ),
    ).toContain("Clinometer Usage.pdf");
  });
});

describe("Apple Mail", () => {
  const emlx = (mail) =>
    `${Buffer.byteLength(mail)}   \n${mail}<?xml version="1.0" encoding="UTF-8"?>\n<plist><dict/></plist>\n`;
  const text =
    "--b\n\nSee it.\n--b\nContent-Type: application/pdf; name=Prüfung.pdf\nX-Apple-Content-Length: 500\n\n\n--b--";
  const partial = emlx(eml({ "content-type": "multipart/mixed; boundary=b", text }));
  const files = {
    "In.mbox/Data/Messages/7.partial.emlx": partial,
    "In.mbox/Data/Attachments/7/2/Prüfung.pdf": pdfOf("Passed."),
  };

  test("a mail is the same as its .eml, with either line ending", async () => {
    const mail = eml({ id: "<a@x>", text: "Grüße\naus Köln" });
    for (const content of [emlx(mail), emlx(mail).replaceAll("\n", "\r\n")])
      expect(await only(content)).toEqual(await only(mail));
  });

  test("an attachment in its own file is found, in a folder or an archive, or is listed as missing", async () => {
    const inFolder = await imported(files);
    expect([inFolder.failures, inFolder.messages[0].attachmentTexts]).toEqual([[], ["Passed."]]);
    expect(await only(gzipSync(await tarOf(files)))).toEqual(inFolder.messages[0]);
    expect((await only(partial)).attachments[0].unreadable).toMatch(/not with the mail/);
  });
});

describe("archives", () => {
  const files = {
    "Büro 2024/A.EML": eml({ subject: "a" }),
    "Takeout/Mail/All mail.mbox": mboxOf([eml({ subject: "b" }), eml({ subject: "c", text: "x ".repeat(100_000) })]),
    "Outlook/d.msg": msgOf({ texts: { "0037": "d" } }),
    "__MACOSX/._A.EML": "\0\0",
  };

  test("a zip, a tar.gz and one inside the other give what the folder gives", async () => {
    const { messages } = await imported(files);
    const tarball = gzipSync(await tarOf(files));
    expect(messages).toHaveLength(4);
    for (const packed of [zipOf(files), tarball, zipOf({ "inner.tgz": tarball })])
      expect(await imported({ packed })).toMatchObject({ messages, failures: [] });
  });

  test.each([["maildir/"], ["./"]])("--each-folder finds the mailboxes of a tarball under %s", async (top) => {
    const tarball = gzipSync(await tarOf({ [`${top}ann/inbox/1.`]: eml({}), [`${top}bo/sent/1.`]: eml({}) }));
    const path = join(folderWith({ "all.tar.gz": tarball }), "all.tar.gz");
    expect((await (await archiveWith()).store(path, null, undefined, { eachFolder: true })).mailboxes).toEqual([
      "ann",
      "bo",
    ]);
  });

  test("a name in an archive leads nowhere on disk", async () => {
    const outside = folderWith();
    const escaping = {
      [`../../../../..${outside}/x.zip`]: zipOf({ a: eml({ subject: "a" }) }),
      [`${outside}/Attachments/1/2/y`]: "y",
    };
    expect((await imported({ a: zipOf(escaping), b: await tarOf(escaping) })).report).toMatchObject({
      imported: 1,
      duplicates: 1,
    });
    expect(readdirSync(outside)).toEqual([]);
  });

  test("what is past a limit or damaged is named, and the rest goes on", async () => {
    const lying = zipOf({ bomb: eml({}), after: eml({ subject: "b" }) });
    lying.writeUInt32LE(2 ** 31, lying.indexOf("PK\x01\x02") + 24);
    const cut = gzipSync(
      await tarOf({ 1: eml({ subject: "c" }), 2: mboxOf([eml({ text: `${[...Array(99_999).keys()]}` })]) }),
    );
    const { failures, letters } = await imported({
      deep: zipOf({ 1: zipOf({ a: eml({ subject: "a" }), 2: zipOf({ 3: zipOf({ 4: eml({}) }) }) }) }),
      endless: Buffer.concat([gzipSync("From x\n"), ...Array(40).fill(gzipSync(Buffer.alloc(2 ** 24, "x")))]),
      lying,
      short: cut.subarray(0, -5000),
      word: docxOf("Not mail"),
    });
    expect(letters).toBe("abc");
    expect(failures).toEqual([
      "deep/1/2/3: inside more than the limit of 3 archives",
      expect.stringMatching(/^endless: it unpacks to more than the limit/),
      expect.stringMatching(/^lying\/bomb: it unpacks to more than the limit/),
      expect.stringMatching(/^short\/2: unexpected end/),
      expect.stringMatching(/^short: unexpected end/),
      expect.stringMatching(/^word: not a mail/),
    ]);
  });
});

test("folders, labels and senders can be left out, and so is what Thunderbird has deleted", async () => {
  const { report, letters, failures } = await imported(
    {
      "Spam/1": eml({}),
      "Spam talk/1": eml({ subject: "a" }),
      "maildir/.Private.Doctor/cur/1": eml({}),
      "Private.sbd/Doctor": mboxOf([eml({})]),
      "Private.sbd/Choir": mboxOf([
        eml({ subject: "b", "X-Mozilla-Status": "0001" }),
        eml({ "X-Mozilla-Status": "0009" }),
      ]),
      "Private.sbd/Empty": "",
      "Private.sbd/Empty.msf": "",
      "All.mbox": mboxOf(
        [
          { "X-Gmail-Labels": "Unread,Spam" },
          { from: "x@News.example" },
          { from: "x@goodnews.example", subject: "c" },
        ].map(eml),
      ),
    },
    { excludeFolder: ["spam", "Private/Doctor"], excludeSender: ["@news.example"] },
  );
  expect([letters, failures]).toEqual(["abc", []]);
  expect(report.skipped).toEqual({
    "in an excluded folder": 4,
    "from an excluded sender": 1,
    "deleted in Thunderbird": 1,
  });
});

const SAMPLES = process.env.FORMAT_SAMPLES ?? packagePath("../shared/data/formats");

const hasSamples = existsSync(SAMPLES);
if (!hasSamples)
  process.stderr.write(
    `Skipped the tests of public mail samples: ${SAMPLES} is missing. FORMAT_SAMPLES names their folder.\n`,
  );

describe.skipIf(!hasSamples)("public samples", () => {
  function samplesIn(pattern) {
    const names = readdirSync(SAMPLES, { recursive: true }).filter(
      (name) => pattern.test(name) && !name.includes("expected"),
    );
    expect(names, `files like ${pattern} in ${SAMPLES}`).not.toEqual([]);
    return names;
  }
  const expected = (path) => readFileSync(join(SAMPLES, path), "utf8");
  const squeezed = (text = "") => text.replace(/\s+/g, " ").trim();
  async function read(path) {
    const { db, store } = await archiveWith();
    const report = await store(join(SAMPLES, path));
    expect(report.failures, path).toEqual([]);
    return Object.assign(await messagesIn(db), { report });
  }

  test("each .eml has the subject, sender and text that mail-parser finds", async () => {
    for (const path of samplesIn(/mail-parser.*\.eml$/)) {
      const [{ subject, from, text, hiddenText }] = await read(path);
      const { parts, text_body } = JSON.parse(expected(path.replace(/eml$/, "json")));
      const header = (wanted) => parts[0].headers.find(({ name }) => name === wanted)?.value;
      const sender = header("from")?.Address?.List[0];
      expect([subject, from.address], path).toEqual([
        squeezed(header("subject")?.Text),
        sender?.address?.includes("@") ? sender.address : "",
      ]);
      expect(squeezed(`${text} ${hiddenText}`), path).toContain(squeezed(parts[text_body[0]]?.body.Text).slice(0, 40));
    }
  });

  test("each .msg has those that msgreader finds, or is an appointment", async () => {
    for (const path of samplesIn(/\.msg$/)) {
      const stored = await read(path);
      const item = path.includes("schedule") ? undefined : await parseMsg(readFileSync(join(SAMPLES, path)));
      if (item?.isDraft) expect(stored.report.skipped, path).toEqual({ "a draft": 1 });
      const mails = item?.isDraft ? [item] : stored;
      const json = path.replace(/msg$/, "json");
      if (path.includes("schedule")) expect(stored.report.skipped).toEqual({ "an appointment": 1 });
      else if (!existsSync(join(SAMPLES, json))) expect(mails[0].text, path).toMatch(/こんにちは|電子メール/);
      else {
        const { subject, senderEmail = "", body } = JSON.parse(expected(json));
        expect([mails[0].subject, mails[0].from.address, squeezed(mails[0].text)], path).toEqual([
          subject,
          senderEmail,
          squeezed(body),
        ]);
      }
    }
  });

  test("mailbagit's .eml, mbox and .pst have those that it finds", async () => {
    for (const path of samplesIn(/mailbagit.*\.(eml|mbox|pst)$/)) {
      const [mails, folder] = [await read(path), join(path, "../expected")];
      const numbers = readdirSync(join(SAMPLES, folder));
      expect(mails).toHaveLength(numbers.length);
      for (const number of numbers) {
        const field = (name) => squeezed(expected(join(folder, number, `${name}.txt`)));
        const mail = mails.find(({ subject }) => subject === field("Subject"));
        expect(field("From"), path).toContain(mail.from.address);
        // Its plain text is the reference, and is read only where the mail has no HTML.
        const wordsIn = (text) => text.toLowerCase().match(/[a-z]+/g) ?? [];
        const found = new Set(wordsIn(`${mail.text} ${mail.hiddenText}`));
        expect(
          wordsIn(field("Text_Body")).filter((word) => !found.has(word)),
          path,
        ).toEqual([]);
      }
    }
  });

  test("MimeKit's mboxes have all their mails, and Apple's are the same as their conversions", async () => {
    for (const [name, count] of Object.entries({ "content-length": 29, issue1189: 4, unmunged: 2 }))
      expect(await read(`mbox/mimekit/${name}.mbox`), name).toHaveLength(count);
    const mails = await read("emlx/partial-emlx-converter/Messages");
    expect(mails).toHaveLength(6);
    const conversions = await read("emlx/partial-emlx-converter/expected");
    expect(conversions).toHaveLength(2);
    for (const { subject, from, text, attachmentTexts } of conversions)
      expect(mails).toContainEqual(expect.objectContaining({ subject, from, text, attachmentTexts }));
  });
});
