// Ordinary mail that the first version of the parsers misread, each with what it should give.
// test/deploy/backup-released.tar.gz holds these mails as that version stored them, so none may be changed.
import { eml, mboxOf } from "../support/files.ts";

/** Made by `openssl cms -sign -nodetach`, the second with `-stream`, which writes BER of indefinite length. */
export const SIGNED = [
  "MIIBHgYJKoZIhvcNAQcCoIIBDzCCAQsCAQExDTALBglghkgBZQMEAgEwZAYJKoZIhvcNAQcBoFcEVUNvbnRlbnQtVHlwZTogdGV4dC9wbGFpbjsgY2hhcnNldD11dGYtOA0KDQpUaGUgcGVybWl0IGbDvHIgdGhlIGtpbG4gcnVucyB1bnRpbCBNYXkuDQoxgZAwgY0CAQEwJjAOMQwwCgYDVQQDDANBbm4CFHbCYncZnfg/O3CRWpMf1brbb22qMAsGCWCGSAFlAwQCATAKBggqhkjOPQQDAgRHMEUCIQDws1ro2b//9qKOPpWi50a/p7T0LhBHTb2Hej8m6tyUqAIgfjNYkAuagJ0wBrTxPK0QjPCrvyeQ7qJxyfHTTWHAqW8=",
  "MIAGCSqGSIb3DQEHAqCAMIACAQExDTALBglghkgBZQMEAgEwgAYJKoZIhvcNAQcBoIAkgARVQ29udGVudC1UeXBlOiB0ZXh0L3BsYWluOyBjaGFyc2V0PXV0Zi04DQoNClRoZSBwZXJtaXQgZsO8ciB0aGUga2lsbiBydW5zIHVudGlsIE1heS4NCgAAAAAAADGBkDCBjQIBATAmMA4xDDAKBgNVBAMMA0FubgIUdsJidxmd+D87cJFakx/VuttvbaowCwYJYIZIAWUDBAIBMAoGCCqGSM49BAMCBEcwRQIhAMZ1s/WXCmf+qa2GFSJrvXzOrDF1SA1oBvg8Bs38P4o2AiBobPY7g5vTxVp1OsC0NNrPWbiyhyt7xWMSNSE3j7c5cgAAAAAAAA==",
];

const number = (value) => Buffer.from(Uint32Array.of(value).buffer);
const padded = (bytes) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3)]);

/** MAPI properties by id. A string is written as Unicode, and bytes as binary or, with `[bytes]`, as an object. */
function propertiesOf(properties) {
  const values = Object.entries(properties).map(([id, value]) => {
    const [type, bytes] = Array.isArray(value)
      ? [0x0d, Buffer.concat([Buffer.alloc(16), value[0]])]
      : Buffer.isBuffer(value)
        ? [0x102, value]
        : [0x1f, Buffer.from(`${value}\0`, "utf16le")];
    return Buffer.concat([
      number((Number.parseInt(id, 16) << 16) | type),
      number(1),
      number(bytes.length),
      padded(bytes),
    ]);
  });
  return Buffer.concat([number(values.length), ...values]);
}

/** A winmail.dat. Each file is its short name, its content and its properties. */
export function tnefOf(properties, files = []) {
  function attribute(level, id, bytes) {
    const sum = bytes.reduce((total, byte) => total + byte, 0);
    return Buffer.concat([Buffer.of(level), number(id), number(bytes.length), bytes, number(sum).subarray(0, 2)]);
  }
  return Buffer.concat([
    Buffer.from("789f3e220100", "hex"),
    attribute(1, 0x69007, Buffer.concat([number(1252), number(0)])),
    attribute(1, 0x69003, propertiesOf(properties)),
    ...files.flatMap(([name, content, more = {}]) => [
      attribute(2, 0x69002, Buffer.alloc(14)),
      attribute(2, 0x18010, Buffer.from(`${name}\0`, "latin1")),
      attribute(2, 0x6800f, Buffer.from(content)),
      attribute(2, 0x69005, propertiesOf(more)),
    ]),
  ]);
}

/** The headers and text of a multipart entity. Each part is its content type and its text. */
export function multipart(subtype, parts, boundary = subtype) {
  const written = parts.map((part) => (Array.isArray(part) ? part : [part["content-type"], part.text]));
  const text = `${written.map(([type, body]) => `--${boundary}\nContent-Type: ${type}\n\n${body}\n`).join("")}--${boundary}--`;
  return { "content-type": `multipart/${subtype}; boundary=${boundary}`, text };
}

export const base64Part = (type, bytes) => [`${type}\nContent-Transfer-Encoding: base64`, bytes.toString("base64")];

export const invitationOf = (event, method = "REQUEST") =>
  ["BEGIN:VCALENDAR", `METHOD:${method}`, "BEGIN:VEVENT", ...event, "END:VEVENT", "END:VCALENDAR"].join("\r\n");

export const journalOf = (mail, recipients, disposition = "attachment") => ({
  "X-MS-Journal-Report": "",
  from: "Microsoft Outlook <exchange@corp.example>",
  to: "journal@vault.example",
  ...multipart("mixed", [
    ["text/plain", `Sender: ann@corp.example\nSubject: Note\n${recipients}`],
    [`message/rfc822\nContent-Disposition: ${disposition}`, mail],
  ]),
});

const mail = (subject, more) => eml({ id: `<${subject.replaceAll(" ", "-")}@misread.example>`, subject, ...more });

export const MISREAD = {
  "a footer beside HTML": [
    mail(
      "footer",
      multipart("mixed", [
        ["text/html", "<p>The clay comes on Friday.</p>"],
        ["text/plain", "Corp Ltd, Leeds."],
      ]),
    ),
    { subject: "footer", text: "The clay comes on Friday.\n\nCorp Ltd, Leeds." },
  ],
  "a placeholder for HTML": [
    mail(
      "placeholder",
      multipart("alternative", [
        ["text/plain", "Needs HTML."],
        ["text/html", "<p>The glaze is late.</p>"],
      ]),
    ),
    { subject: "placeholder", text: "The glaze is late." },
  ],
  "unclosed tags": [
    mail("deep", { "content-type": "text/html", text: `<p>First.${"<font>".repeat(600)}<div>Last.` }),
    { subject: "deep", text: "First.\nLast." },
  ],
  "a From line in an mbox": [
    mboxOf([mail("split", { text: "Hello,\n\nFrom 09:30 the yard is shut.\nReason: resurfacing.\n\nAnn" })]),
    { subject: "split", text: "Hello,\n\nFrom 09:30 the yard is shut.\nReason: resurfacing.\n\nAnn" },
  ],
  "a date in the separator only": [
    mboxOf([mail("undated", { date: null })]),
    { subject: "undated", date: Date.parse("2024-03-05T10:00:00Z") },
  ],
  "a named zone": [
    mail("zone", { date: "Tue, 11 Jun 2024 14:20:00 CEST" }),
    { subject: "zone", date: Date.parse("2024-06-11T12:20:00Z") },
  ],
  "raw bytes in an encoded word": [
    Buffer.from(mail("raw", { subject: "=?iso-8859-1?Q?Gr\xfc\xdfe_aus_K=F6ln?=" }), "latin1"),
    { subject: "Grüße aus Köln" },
  ],
  "UTF-7": [
    mail("utf7", { subject: "=?utf-7?Q?B+APw-ro?=", "content-type": "text/plain; charset=UTF-7", text: "5 +IKw-" }),
    { subject: "Büro", text: "5 €" },
  ],
  Bcc: [
    mail("blind", { bcc: "Cy Moss <cy@corp.example>, owen@corp.example" }),
    { subject: "blind", bcc: [{ name: "Cy Moss", address: "cy@corp.example" }] },
  ],
  "signed S/MIME": [
    mail("signed", {
      "content-type": "application/pkcs7-mime; name=smime.p7m",
      "content-transfer-encoding": "base64",
      text: SIGNED[0],
    }),
    { subject: "signed", text: "The permit für the kiln runs until May.", attachments: [] },
  ],
  "winmail.dat": [
    mail(
      "winmail",
      multipart("mixed", [
        ["text/plain", ""],
        base64Part(
          "application/ms-tnef",
          tnefOf({ 1000: "See the lease." }, [["LEASE~1.TXT", "It costs 640.", { 3707: "Lease für 2024.txt" }]]),
        ),
      ]),
    ),
    {
      subject: "winmail",
      text: "See the lease.",
      attachments: [{ name: "Lease für 2024.txt" }],
      attachmentTexts: ["It costs 640."],
    },
  ],
  "a journal report": [
    mail(
      "report",
      journalOf(mail("journalled", { text: "The crane comes." }), "To: owen@corp.example\nBcc: Audit@corp.example"),
    ),
    {
      subject: "journalled",
      text: "The crane comes.",
      from: { address: "ann@corp.example" },
      to: [{ address: "owen@corp.example" }],
      bcc: [{ address: "audit@corp.example" }],
      attachments: [],
    },
  ],
  "an invitation": [
    mail("invitation", {
      "content-type": "text/calendar; method=REQUEST",
      text: invitationOf([
        "DTSTART:20240318T130000Z",
        "DTEND:20240318T140000Z",
        "SUMMARY:Yard walk",
        "LOCATION:Gate 4",
        "DESCRIPTION:Boots\\, hats and the pl\r\n an.",
      ]),
    }),
    {
      subject: "invitation",
      text: "Invitation: Yard walk\nWhen: Monday, 18 March 2024, 13:00 to 14:00 UTC\nWhere: Gate 4\n\nBoots, hats and the plan.",
    },
  ],
};

/** The same as the files of a folder. */
export const MISREAD_FILES = Object.fromEntries(Object.values(MISREAD).map(([file], at) => [`${at}`, file]));
