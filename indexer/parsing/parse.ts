import { createHash } from "node:crypto";
import { compile } from "html-to-text";
import { type AddressObject, type Attachment, type EmailAddress, type ParsedMail, simpleParser } from "mailparser";
import type { Correspondent, MessageContent } from "../message.ts";
import { namesInExportHeader, tidyName } from "./names.ts";

export interface ParsedMessage extends MessageContent {
  headerId: string | undefined;
  references: string[];
  /** Tell apart mails that differ only in what is attached. */
  attachmentChecksums: string[];
}

const PARSER_OPTIONS = { skipHtmlToText: true, skipTextToHtml: true, skipTextLinks: true, keepCidLinks: true };
const MAX_HTML_DEPTH = 500;

const htmlToText = compile({
  wordwrap: false,
  limits: { maxDepth: MAX_HTML_DEPTH, maxInputLength: Number.POSITIVE_INFINITY },
  selectors: [
    { selector: "a", options: { ignoreHref: true } },
    { selector: "img", format: "skip" },
    { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { prefix: "", suffix: " " } })),
    ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
  ],
});

const rawHeaders = (mail: ParsedMail, name: string): string[] =>
  mail.headerLines.filter(({ key }) => key === name).map(({ line }) => line.slice(line.indexOf(":") + 1).trim());

/** Read from the raw headers, because mailparser puts the present in place of a date that it cannot read. */
function dateOf(mail: ParsedMail): number | null {
  const received = rawHeaders(mail, "received").map((header) => header.slice(header.lastIndexOf(";") + 1));
  for (const header of [...rawHeaders(mail, "date"), ...received]) {
    const text = header
      .replace(/\(.*?\)/g, "")
      .replace(/\s+/g, " ")
      .trim();
    // Date.parse finds a day in nearly anything, and would read a time without a zone in this machine's.
    if (!/\d[ -][a-z]{3,9}\.?,?[ -]\d\d|[a-z]{3} \d\d?,? .*\d{4}|\d{4}-\d\d-\d\d/i.test(text)) continue;
    const hasZone = /\s[+-]\d{4}$|:\d\d ?[+-]\d\d:?\d\d$|\dZ$|\b(GMT|UTC?|[ECMP][SD]T)\b/i.test(text);
    const date = Date.parse(hasZone ? text : `${text}${/\dT\d/.test(text) ? "Z" : " UTC"}`);
    if (!Number.isNaN(date)) return date;
  }
  return null;
}

function correspondents(header: AddressObject | AddressObject[] | undefined, exported: unknown): Correspondent[] {
  const members = (entry: EmailAddress): EmailAddress[] => entry.group ?? [entry];
  const entries = [header ?? []].flat().flatMap(({ value }) => value.flatMap(members));
  const exportedText = typeof exported === "string" ? exported : "";
  const names = entries.length > 1 ? namesInExportHeader(exportedText) : [tidyName(exportedText)];
  return entries.map(({ name, address = "" }, position) => ({
    name: tidyName(name) || (names.length === entries.length && names[position]) || "",
    address: address.toLowerCase(),
  }));
}

/** `From: Doe, Jane <jane@example.com>`, without quotes, parses as a bare name followed by an address. */
function senderOf(mail: ParsedMail): Correspondent {
  const entries = correspondents(mail.from, mail.headers.get("x-from"));
  const position = Math.max(
    entries.findIndex(({ address }) => address),
    0,
  );
  const names = entries.slice(0, position + 1).map(({ name }) => name);
  return { name: tidyName(names.filter(Boolean).join(", ")), address: entries[position]?.address ?? "" };
}

/** A text attachment changes its line endings when the mail is saved on another system, and is still the same. */
function checksumOf({ contentType, content, checksum }: Attachment): string {
  if (!/^(text|message)\//.test(contentType)) return checksum;
  return createHash("sha256").update(content.toString("latin1").replace(/\s+/g, ""), "latin1").digest("hex");
}

export async function parseMail(bytes: Buffer): Promise<ParsedMessage> {
  // mailparser takes a mail whose lines end in a bare carriage return for one long header.
  const lined = bytes.includes("\n") ? bytes : Buffer.from(bytes.toString("latin1").replaceAll("\r", "\n"), "latin1");
  const mail = await simpleParser(lined, PARSER_OPTIONS);
  if (!mail.headerLines.some(({ key }) => key)) throw new Error("no mail headers at its start");
  const text = mail.text?.trim() || htmlToText(mail.html || "");
  const references = [...rawHeaders(mail, "references"), ...rawHeaders(mail, "in-reply-to")].join(" ");
  return {
    headerId: mail.messageId,
    references: [...new Set(references.match(/<[^<>\s]+>/g))],
    subject: (mail.subject ?? "").replace(/\s+/g, " ").trim(),
    date: dateOf(mail),
    from: senderOf(mail),
    to: correspondents(mail.to, mail.headers.get("x-to")),
    cc: correspondents(mail.cc, mail.headers.get("x-cc")),
    text: text.replace(/\r\n?/g, "\n").replaceAll("\0", "").trim(),
    attachments: mail.attachments.map((file) => ({
      name: file.filename ?? "",
      type: file.contentType,
      bytes: file.size,
    })),
    attachmentChecksums: mail.attachments.map(checksumOf),
  };
}
