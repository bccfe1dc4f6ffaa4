// Mail whose real content is inside an attachment: journal reports, signed S/MIME, winmail.dat and bare invitations.
import type { Correspondent } from "../../message.ts";
import { MAX_MAIL_DEPTH } from "../limits.ts";
import { eml, HEADER_LINE } from "../sources/eml.ts";
import { COMPOUND_FILE } from "../sources/msg.ts";
import { joinTexts } from "./body.ts";
import { calendarText, ICALENDAR } from "./calendar.ts";
import { decodeText } from "./charsets.ts";
import { withDate } from "./identity.ts";
import { parseMail } from "./parse.ts";
import { type AttachedFile, blindCopies, type ParsedMail, tidyText } from "./parsed-mail.ts";
import { isTnef, parseTnef } from "./tnef.ts";

/** The object identifier of CMS's SignedData (RFC 5652), as its bytes. */
const SIGNED_DATA = Buffer.from("06092a864886f70d010702", "hex");
const ENVELOPE_RECIPIENT = /^(?:To|Cc|Bcc|Recipient): *(?:[^\n<@]*<)?(?:smtp:)?([^\s<>,:"]+@[^\s<>,"]+)/gim;

/** The mail that is attached as this file, if it is one. */
export async function attachedMail({ name, type, content }: AttachedFile): Promise<ParsedMail | undefined> {
  if (!Buffer.isBuffer(content)) return content;
  const [head, label] = [content.toString("latin1", 0, 8192), `${type} ${name}`];
  if (head.startsWith(COMPOUND_FILE) && /ms-outlook |\.msg$/i.test(label))
    return (await import("./msg.ts")).parseMsg(content);
  return /^message\/|\.eml$/i.test(label) && eml.recognises(head) ? parseMail(content) : undefined;
}

/** Exchange's journal wraps each mail in a report, whose text lists everyone who really received it. */
async function journalledMail(report: ParsedMail): Promise<ParsedMail | undefined> {
  const [file, ...others] = report.files;
  if (!report.isJournalReport || !file || !/^Sender:/im.test(report.text)) return undefined;
  const mail = await attachedMail(file);
  if (!mail) return undefined;
  const received = [...report.text.matchAll(ENVELOPE_RECIPIENT)].map(
    ([, address = ""]): Correspondent => ({ name: "", address: address.toLowerCase() }),
  );
  return {
    ...withDate(mail, report.date),
    bcc: blindCopies(mail, [...mail.bcc, ...received]),
    files: [...mail.files, ...others],
    receivedAt: report.receivedAt ?? mail.receivedAt,
    labels: report.labels,
    original: report.original,
    wrapped: report,
  };
}

/** What was signed. The signature is not checked. */
async function signedContent(cms: Buffer): Promise<Buffer | undefined> {
  const { fromBER, Constructed, OctetString } = await import("asn1js");
  let block = fromBER(cms, { maxContentLength: cms.length, maxNodes: cms.length }).result;
  // ContentInfo.content, its SignedData, that one's encapContentInfo, its eContent, and the octets in that.
  for (const position of [1, 0, 2, 1, 0]) {
    const inner = block instanceof Constructed ? block.valueBlock.value[position] : undefined;
    if (!inner) return undefined;
    block = inner;
  }
  return block instanceof OctetString ? Buffer.from(block.getValue()) : undefined;
}

/** The text and files that this file holds for its mail, if it is a container. */
async function contentOf({ type, content }: AttachedFile): Promise<ParsedMail | undefined> {
  if (!Buffer.isBuffer(content)) return undefined;
  if (isTnef(content)) return parseTnef(content);
  // Outlook keeps the MIME of a clear-signed mail as one attachment.
  if (type === "multipart/signed") return parseMail(content);
  const entity = content.subarray(0, 20).includes(SIGNED_DATA) ? await signedContent(content) : undefined;
  const head = entity?.toString("latin1", 0, 200) ?? "";
  if (!entity || !(HEADER_LINE.test(head) || /^\r?\n/.test(head))) return undefined;
  return parseMail(Buffer.concat([Buffer.from("MIME-Version: 1.0\r\n"), entity]));
}

const calendarIn = ({ content, charset }: AttachedFile): string[] =>
  Buffer.isBuffer(content) && ICALENDAR.test(content.toString("latin1", 0, 100)) ? [decodeText(content, charset)] : [];

/** The mail as its sender wrote it. A container that is damaged stays an attachment. */
export async function unwrap(parsedMail: ParsedMail, depth = 0): Promise<ParsedMail> {
  if (!parsedMail.files.length || depth >= MAX_MAIL_DEPTH) return parsedMail;
  const journalled = await journalledMail(parsedMail).catch(() => undefined);
  if (journalled) return unwrap(journalled, depth + 1);

  let { text, hiddenText, conceals, wrapped, versions } = parsedMail;
  const files: AttachedFile[] = [];
  for (const file of parsedMail.files) {
    const content = await contentOf(file).catch(() => undefined);
    const inner = content && (await unwrap(content, depth + 1));
    if (inner) {
      [text, hiddenText] = [joinTexts(text, inner.text), joinTexts(hiddenText, inner.hiddenText)];
      versions = { plain: joinTexts(versions.plain, inner.versions.plain), html: versions.html || inner.versions.html };
      conceals ||= inner.conceals;
      wrapped ??= parsedMail;
    }
    files.push(...(inner?.files ?? [file]));
  }
  const calendars = files.flatMap(calendarIn);
  if (!text && calendars[0]) text = tidyText(calendarText(calendars[0]));
  return { ...parsedMail, files, calendars, text, hiddenText, conceals, wrapped, versions };
}
