import { utils, write } from "@e965/xlsx";
import { describe, expect, test } from "vitest";
import { unwrap } from "../../indexer/ingest/parsing/containers.ts";
import { parseMail } from "../../indexer/ingest/parsing/parse.ts";
import { mailWith, msgOf, storedRtf } from "../support/documents.ts";
import { eml, mboxOf } from "../support/files.ts";
import { imported, only } from "../support/imported.ts";
import { base64Part, invitationOf, journalOf, MISREAD, multipart, SIGNED, tnefOf } from "./misread.ts";

const parsed = async (mail) =>
  unwrap(await parseMail(Buffer.from(typeof mail === "string" ? mail : eml(mail), "latin1")));
const textOf = async (mail) => (await parsed(mail)).text.replace(/\s+/g, " ");

test.each(Object.entries(MISREAD))("mail with %s is read whole", async (_, [mail, expected]) => {
  expect((await imported({ mail })).messages).toMatchObject([expected]);
});

describe("plain text and HTML", () => {
  const FOOTER = "This mail is confidential and meant only for the person to whom it is addressed.";
  const [plain, html] = ["text/plain", "text/html"].map((type) => (text) => [type, text]);

  test.each([
    [
      "the same words",
      multipart("alternative", [plain("Yes, *do* <http://x.example>"), html("<p>Yes, <b>d</b>o")]),
      "Yes, do",
    ],
    [
      "a shared footer only",
      multipart("alternative", [plain(FOOTER), html(`<p>Approved.<p>${FOOTER}`)]),
      `Approved. ${FOOTER}`,
    ],
    [
      "an introduction, then HTML",
      multipart("mixed", [plain("Costs rose."), html("<p>Costs fell.")]),
      "Costs rose. Costs fell.",
    ],
    [
      "related HTML and a footer",
      multipart("mixed", [multipart("related", [html("Go.")]), plain(FOOTER)]),
      `Go. ${FOOTER}`,
    ],
    [
      "alternatives and a footer",
      multipart("mixed", [multipart("alternative", [html("<b>Go.</b>"), plain("Go.")]), plain(FOOTER)]),
      `Go. ${FOOTER}`,
    ],
    [
      "a blank alternative and a footer",
      multipart("mixed", [multipart("alternative", [plain(" "), html("Go.")]), plain(FOOTER)]),
      `Go. ${FOOTER}`,
    ],
    [
      "text after the body's end",
      { "content-type": "text/html", text: "<html><body>Go.</body></html><p>Scanned." },
      "Go. Scanned.",
    ],
    [
      "a script among unclosed tags",
      { "content-type": "text/html", text: `${"<div>".repeat(5000)}<script>x()</script>A &amp; <i>B</i>` },
      "A & B",
    ],
    [
      "one part in UTF-7",
      multipart("mixed", [["text/plain; charset=unicode-1-1-utf-7", "+IKw-"], plain("1+AOQ-")]),
      "€ 1+AOQ-",
    ],
  ])("%s", async (_, mail, text) => {
    expect(await textOf(mail)).toBe(text);
  });
});

test.each([
  ["Tue, 11 Jun 2024 14:20:00 CET", "13:20"],
  ["Tue, 11 Jun 2024 14:20 MESZ", "12:20"],
  ["Tue, 11 Jun 2024 14:20:00 MET DST", "12:20"],
  ["Tue, 11 Jun 2024 14:20:00 jst", "05:20"],
  ["Tue, 11 Jun 2024 14:20:00 BST", "13:20"],
  ["Tue, 11 Jun 2024 14:20:00 (CEST)", "12:20"],
  ["Tue, 11 Jun 2024 14:20:00 +0200 CEST", "12:20"],
  ["Tue, 11 Jun 2024 14:20:00 -0330 (NST)", "17:50"],
  ["Tue Jun 11 14:20:00 AEST 2024", "04:20"],
  ["Tue Jun 11 14:20:00 +0200 2024", "12:20"],
  ["11 Jun 2024 2:20 PM Pacific Daylight Time", "21:20"],
  ["11 Jun 2024 2:20 PM ET", "18:20"],
  ["11 Jun 2024 14:20 IST", "08:50"],
  ["11 Jun 2024 2:20:00 PM", "14:20"],
  ["11 Jun 2024 14:20:00 W. Europe Standard Time", "12:20"],
  ["11 Jun 2024 14:20:00 Asia/Kolkata", "08:50"],
  ["11 Jun 2024 14:20:00 GMT+0200", "12:20"],
  ["11 Jun 2024 14:20:00 EDT", "18:20"],
  ["11 Jun 2024 14:20:00 XYZT", "14:20"],
])("the date %s is %s UTC", async (date, time) => {
  expect(new Date((await parsed({ date })).date).toISOString()).toBe(`2024-06-11T${time}:00.000Z`);
});

test.each([
  "=?utf-8?Q?K\xc3\xb6ln?=",
  "=?ISO-8859-1?q?K\xc3\xb6ln?=",
  "=?windows-1252?B?K\xf6ln?=",
  "=?UTF-7?B?SytBUFktbG4=?=",
])("the encoded word %s is read", async (word) => {
  expect(await parsed({ subject: word, from: `${word} <k@x.example>` })).toMatchObject({
    subject: "Köln",
    from: { name: "Köln" },
  });
});

describe("containers", () => {
  const PERMIT = "The permit für the kiln runs until May.";

  test("signed mail is opened in BER too, under any label, and in an attached mail", async () => {
    const signed = eml(multipart("mixed", [base64Part("application/octet-stream", Buffer.from(SIGNED[1], "base64"))]));
    expect(await parsed(signed)).toMatchObject({ text: PERMIT, files: [] });
    expect((await only(mailWith({ "in.eml": signed }))).attachmentTexts[0]).toContain(PERMIT);
  });

  test("what is encrypted or damaged stays an attachment, with the reason", async () => {
    const enveloped = Buffer.from(SIGNED[0], "base64").fill(3, 14, 15);
    const torn = tnefOf({ 1000: "A long enough text." }).subarray(0, -9);
    expect((await only(mailWith({ "smime.p7m": enveloped, "winmail.dat": torn }))).attachments).toMatchObject([
      { unreadable: expect.stringMatching(/^encrypted/) },
      { unreadable: "a damaged winmail.dat" },
    ]);
  });

  test.each([
    ["HTML", { 1013: Buffer.from("<p>See attached. It is <b>late</b>.") }],
    ["RTF", { 1009: storedRtf(String.raw`{\rtf1\ansi See attached. It is {\b late}.}`) }],
  ])("winmail.dat gives its body in %s once, and a mail inside it", async (_, body) => {
    const inner = tnefOf({ "0037": "Inner", 1000: "Deep down." });
    expect(await only(mailWith({ "ATT1.dat": tnefOf(body, [["Inner", "", { 3701: [inner] }]]) }))).toMatchObject({
      text: "See attached. It is late.",
      attachmentTexts: [expect.stringMatching(/Subject: Inner\n\nDeep down\.$/)],
    });
  });

  test("a journal report names the members of a list, and is one message with the mail itself", async () => {
    const mail = eml({ to: "all@corp.example", text: "The crane comes." });
    const report = eml(
      journalOf(mail, "To: bo@corp.example, Expanded: all@corp.example\nRecipient: cy@corp.example", "inline"),
    );
    expect((await imported({ a: mail, b: report })).messages).toMatchObject([
      { text: "The crane comes.", bcc: [{ address: "bo@corp.example" }, { address: "cy@corp.example" }] },
    ]);
  });

  test("a journal report may hold an Outlook item, and a mail that only forwards another is no report", async () => {
    const files = { "in.msg": msgOf({ texts: { "0037": "Inner" } }) };
    const envelope = { text: "Sender: ann@corp.example" };
    expect((await only(mailWith(files, { ...envelope, "X-MS-Journal-Report": "" }))).subject).toBe("Inner");
    expect((await only(mailWith(files, envelope))).subject).toBe("Note");
  });

  test.each([
    [
      [
        "DTSTART;TZID=Europe/Berlin:20240318T090000",
        "DURATION:PT30M",
        "RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=4",
        "ATTENDEE;CN=Bo;PARTSTAT=ACCEPTED:mailto:bo@x",
      ],
      "When: Monday, 18 March 2024, 09:00 to 09:30 Europe/Berlin\nRepeats: weekly, on MO, 4 times\nAttendees: Bo <bo@x> (accepted)",
    ],
    [
      ["DTSTART;VALUE=DATE:20240318", "DTEND;VALUE=DATE:20240320"],
      "When: Monday, 18 March 2024 to Tuesday, 19 March 2024",
    ],
  ])("an attached invitation says when it is", async (event, text) => {
    const mail = await only(mailWith({ "invite.ics": invitationOf(["SUMMARY:Fair", ...event], "CANCEL") }));
    expect([mail.text, ...mail.attachmentTexts]).toEqual(["See attached.", `Cancelled: Fair\n${text}`]);
  });
});

test.each(["biff8", "biff5", "html"])("an .xls in the format %s is read", async (bookType) => {
  const sheet = utils.aoa_to_sheet([
    ["Item", "Price"],
    ["Cream", 4],
  ]);
  const file = write(utils.book_new(sheet, "Prices"), { type: "buffer", bookType });
  expect((await only(mailWith({ "a.XLS": file }))).attachmentTexts[0]).toMatch(
    bookType === "html" ? /\| Item \| Price \|\n\| Cream \| 4 \|/ : /^Prices\n\nItem, Price\n\nItem: Cream, Price: 4$/,
  );
});

test("Takeout's spam, trash and drafts are left out, and labels that only resemble them are not", async () => {
  const labels = [
    "Spam",
    "Opened,\n Trash",
    "Drafts",
    "=?UTF-8?Q?Ge=C3=B6ffnet,Papierkorb?=",
    "Work/Spam",
    '"Eggs,Spam"',
  ];
  const { report } = await imported({ box: mboxOf(labels.map((list) => eml({ "X-Gmail-Labels": list, text: list }))) });
  expect(report).toMatchObject({ imported: 2, skipped: { "trash or junk": 3, "a draft": 1 } });
});
