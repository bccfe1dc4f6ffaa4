import libmime from "libmime";
import {
  type AddressObject,
  type Attachment,
  type EmailAddress,
  type ParsedMail as MimeMail,
  simpleParser,
} from "mailparser";
import Papa from "papaparse";
import { namesInExportHeader, tidyName } from "../../directory/names.ts";
import type { Correspondent } from "../../message.ts";
import { unwrapAddress } from "./addresses.ts";
import { automaticMarksOf, type HeaderOf, isDiscussion } from "./automatic.ts";
import { type Body, bodyOf, isLogo } from "./body.ts";
import { dateIn } from "./dates.ts";
import { digestOf, fileDigest, identityOfMime } from "./identity.ts";
import { type AttachedFile, blindCopies, messageIdsIn, NotMail, type ParsedMail, tidySubject } from "./parsed-mail.ts";
import {
  mayHaveUtf7,
  withClosedHeaders,
  withLineFeeds,
  withReadableParts,
  withSoundWords,
  withUtf8,
} from "./repairs.ts";

const PARSER_OPTIONS = { skipHtmlToText: true, skipTextToHtml: true, skipTextLinks: true, keepCidLinks: true };
/** Thunderbird leaves a deleted mail in its file until the folder is compacted. */
const EXPUNGED = 0x0008;

const rawHeaders = (mail: MimeMail, name: string): string[] =>
  mail.headerLines.filter(({ key }) => key === name).map(({ line }) => line.slice(line.indexOf(":") + 1).trim());

/** The time of each hop, the last first. */
const hopTimes = (mail: MimeMail): string[] =>
  rawHeaders(mail, "received").map((header) => header.slice(header.lastIndexOf(";") + 1));

/** The headers that may give a mail's date, the best first. */
const dateHeaders = (mail: MimeMail): string[] => [...rawHeaders(mail, "date"), ...hopTimes(mail)];

const isJournalReport = (mail: MimeMail): boolean =>
  rawHeaders(mail, "x-ms-journal-report").length > 0 || rawHeaders(mail, "content-identifier")[0] === "ExJournalReport";

/** Google Takeout lists them in one header, and quotes one that has a comma. */
function labelsOf(mail: MimeMail): string[] {
  const list = libmime.decodeWords(
    `${Buffer.from(rawHeaders(mail, "x-gmail-labels").join(), "latin1")}`.replace(/\s+/g, " "),
  );
  return list ? (Papa.parse<string[]>(list, { delimiter: "," }).data[0] ?? []).map((label) => label.trim()) : [];
}

function correspondents(header: AddressObject | AddressObject[] | undefined, exported: unknown): Correspondent[] {
  const members = (entry: EmailAddress): EmailAddress[] => entry.group ?? [entry];
  const entries = [header ?? []].flat().flatMap(({ value }) => value.flatMap(members));
  const exportedText = typeof exported === "string" ? exported : "";
  const names = entries.length > 1 ? namesInExportHeader(exportedText) : [tidyName(exportedText)];
  return entries.map(({ name, address = "" }, position) => ({
    name: tidyName(name) || (names.length === entries.length && names[position]) || "",
    address: unwrapAddress(address.toLowerCase()),
  }));
}

/** `From: Doe, Jane <jane@example.com>`, without quotes, parses as a bare name followed by an address. */
function senderOf(mail: MimeMail): Correspondent {
  const entries = correspondents(mail.from, mail.headers.get("x-from"));
  const addressed = entries.findIndex(({ address }) => address);
  const position = Math.max(addressed, 0);
  // A group without members, "From: Sales:;", has only its own name.
  const names = (entries.length ? entries.slice(0, position + 1) : (mail.from?.value ?? [])).map(({ name }) => name);
  return { name: tidyName(names.filter(Boolean).join(", ")), address: entries[position]?.address ?? "" };
}

/** To pass DMARC, a list puts its own address in From, as "Ann Lee via Sales", and the writer's in another header. */
async function authorOf(mail: MimeMail, headerOf: HeaderOf): Promise<Pick<ParsedMail, "from" | "via">> {
  const from = senderOf(mail);
  const [, name] = from.name.match(/^(.+?)'? via /) ?? [];
  const original = headerOf("x-original-from") ?? headerOf("x-original-sender") ?? headerOf("reply-to");
  if (!name || !original || !isDiscussion(headerOf)) return { from };
  const { address } = senderOf(await simpleParser(Buffer.from(`From: ${original}\n\n`, "latin1")));
  return address && address !== from.address
    ? { from: { name: tidyName(name), address }, via: from.address }
    : { from };
}

/** Apple Mail keeps an attachment in a file of its own, and only its size in the mail. */
export type Detached = (partId: string) => Promise<Buffer | undefined>;

async function fileOf(attachment: Attachment, pictures: Body["pictures"], detached?: Detached): Promise<AttachedFile> {
  const { filename = "", contentType: type, headers, partId, cid: contentId } = attachment;
  const charset = (headers.get("content-type") as { params?: { charset?: string } } | undefined)?.params?.charset;
  const isDetached = headers.has("x-apple-content-length") && !attachment.content.toString("latin1").trim();
  const content = isDetached ? await detached?.(partId ?? "1") : attachment.content;
  const missing = content ? undefined : "its file is not with the mail";
  const name = filename.replaceAll("\0", "");
  const file = { name, type, charset, contentId, content: content ?? Buffer.alloc(0), missing };
  return { ...file, isLogo: isLogo(file, pictures) };
}

/** Parses the mail again if it needs repairs. Few do, and for the others this returns `first`. */
async function withRepairs(bytes: Buffer, first: MimeMail): Promise<MimeMail> {
  const type = rawHeaders(first, "content-type")[0] ?? "";
  const mayHideText = first.text?.trim() && first.html && !/^multipart\/alternative/i.test(type);
  let repaired = withSoundWords(bytes);
  if (mayHideText || mayHaveUtf7(bytes)) repaired = await withReadableParts(repaired);
  // The mail in a journal report has to stay an attachment, also where it is marked as inline.
  const options = { ...PARSER_OPTIONS, ignoreEmbedded: isJournalReport(first) };
  return repaired === bytes && !options.ignoreEmbedded ? first : simpleParser(withUtf8(repaired), options);
}

/** A mail in MIME. `unwrap` then opens the containers in it. */
export async function parseMail(bytes: Buffer, detached?: Detached): Promise<ParsedMail> {
  const lines = withLineFeeds(bytes);
  const first = await simpleParser(withUtf8(lines), PARSER_OPTIONS);
  if (!first.headerLines.some(({ key }) => key)) throw new Error("no mail headers at its start");
  if (Number.parseInt(rawHeaders(first, "x-mozilla-status")[0] ?? "", 16) & EXPUNGED)
    throw new NotMail("deleted in Thunderbird");

  const mail = await withRepairs(lines, first);
  const headerOf: HeaderOf = (name) => rawHeaders(mail, name)[0];
  const html = withClosedHeaders(mail.html || "");
  const { pictures, ...body } = bodyOf(mail.text ?? "", html);
  const content = {
    ...body,
    ...automaticMarksOf(headerOf),
    ...(await authorOf(mail, headerOf)),
    subject: tidySubject(mail.subject),
    date: dateIn(dateHeaders(mail)),
    to: correspondents(mail.to, mail.headers.get("x-to")),
    files: await Promise.all(mail.attachments.map((attachment) => fileOf(attachment, pictures, detached))),
  };
  const cc = correspondents(mail.cc, mail.headers.get("x-cc"));
  const identity = await identityOfMime(lines, (name) => rawHeaders(first, name));
  const isWhole = content.files.every((file, at) => file.missing || file.content === mail.attachments[at]?.content);
  return {
    ...content,
    cc,
    bcc: blindCopies({ to: content.to, cc }, correspondents(mail.bcc, mail.headers.get("x-bcc"))),
    headerId: mail.messageId,
    references: messageIdsIn([...rawHeaders(mail, "references"), ...rawHeaders(mail, "in-reply-to")].join(" ")),
    receivedAt: dateIn(hopTimes(mail)),
    labels: labelsOf(mail),
    isJournalReport: isJournalReport(mail),
    versions: { plain: first.text?.trim() ?? "", html },
    ...(isWhole
      ? { identity, original: bytes }
      : {
          identity: digestOf(identity, content.files.map(fileDigest)),
          headers: mail.headerLines.map(({ line }) => line).join("\r\n"),
        }),
  };
}
