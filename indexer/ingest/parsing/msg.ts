import { createRequire } from "node:module";
import { decompressRTF } from "@kenjiuno/decompressrtf";
import type msgreader from "@kenjiuno/msgreader";
import type { FieldsData } from "@kenjiuno/msgreader";
import { MAX_MAIL_DEPTH } from "../limits.ts";
import { ansiCharsetFor, charsetOfCodePage, decodeText } from "./charsets.ts";
import { type Party, parsedMailOfItem, requireMail } from "./outlook.ts";
import type { AttachedFile, ParsedMail } from "./parsed-mail.ts";

// Node and bundlers disagree on what the default export of this CommonJS package is.
const { default: MsgReader }: typeof msgreader = createRequire(import.meta.url)("@kenjiuno/msgreader");
type Reader = InstanceType<typeof MsgReader>;

/** MAPI's PidTagSentRepresentingName and PidTagSentRepresentingEmailAddress, and the unsent bit of PidTagMessageFlags. */
const [REPRESENTED_NAME, REPRESENTED_ADDRESS, UNSENT] = ["0042", "0065", 0x8];

function open(bytes: Buffer, ansiEncoding?: string): Reader {
  // A copy, because the library misreads a view that does not start at the start of its memory.
  const reader = new MsgReader(new Uint8Array(bytes).buffer);
  reader.parserConfig = { ansiEncoding, includeRawProps: true };
  return reader;
}

async function fileOf(reader: Reader, attachment: FieldsData, depth: number): Promise<AttachedFile> {
  const { fileName, name, attachMimeTag, innerMsgContentFields: inner, dataId } = attachment;
  const file = {
    name: fileName ?? name ?? "",
    type: attachMimeTag ?? "application/octet-stream",
    contentId: attachment.pidContentId,
    content: Buffer.alloc(0),
  };
  if (inner && depth < MAX_MAIL_DEPTH)
    return { ...file, type: "message/rfc822", content: await parsedMailOf(reader, inner, depth + 1) };
  if (inner || dataId === undefined)
    return { ...file, missing: inner ? "nested too deeply" : "its file is not with the mail" };
  return { ...file, content: Buffer.from(reader.getAttachment(attachment).content) };
}

const senderOf = (fields: FieldsData): Party => ({
  name: fields.senderName,
  addresses: [fields.senderSmtpAddress, fields.senderEmail, fields.sentRepresentingSmtpAddress],
});

/** A mail that an assistant sends on someone's behalf is from that person. */
function authorOf(fields: FieldsData): Party {
  const [name, address] = [REPRESENTED_NAME, REPRESENTED_ADDRESS].map((id) => {
    const value = fields.rawProps?.find(({ propertyTag }) => propertyTag?.startsWith(id))?.value;
    return typeof value === "string" ? value : undefined;
  });
  return name && name !== fields.senderName
    ? { name, addresses: [fields.sentRepresentingSmtpAddress, address] }
    : senderOf(fields);
}

async function parsedMailOf(reader: Reader, fields: FieldsData, depth: number): Promise<ParsedMail> {
  const { html, compressedRtf, internetCodepage, recipients = [], attachments = [] } = fields;
  const parties = (type: string) =>
    recipients
      .filter(({ recipType }) => recipType === type)
      .map(({ name, smtpAddress, email }) => ({ name, addresses: [smtpAddress, email] }));
  return parsedMailOfItem({
    subject: fields.subject,
    headerId: fields.messageId,
    date: Date.parse(fields.clientSubmitTime ?? fields.messageDeliveryTime ?? ""),
    headers: fields.headers,
    messageClass: fields.messageClass,
    receivedAt: Date.parse(fields.messageDeliveryTime ?? ""),
    from: authorOf(fields),
    sender: senderOf(fields),
    recipients: parties,
    text: fields.body,
    html: () =>
      fields.bodyHtml ??
      (html && decodeText(Buffer.from(html), internetCodepage ? charsetOfCodePage(internetCodepage) : undefined)),
    rtf: () => compressedRtf && Buffer.from(decompressRTF([...compressedRtf])),
    files: await Promise.all(attachments.map((attachment) => fileOf(reader, attachment, depth))),
  });
}

export async function parseMsg(bytes: Buffer): Promise<ParsedMail> {
  // Which code page its other texts are in is known only once it has been read.
  const { error, messageClass, messageCodepage, internetCodepage } = open(bytes).getFileData();
  if (error || !messageClass) throw new Error("an Office file, but not an Outlook mail");
  requireMail(messageClass);
  const reader = open(bytes, ansiCharsetFor(messageCodepage ?? internetCodepage ?? 1252));
  const fields = reader.getFileData();
  return { ...(await parsedMailOf(reader, fields, 0)), isDraft: Boolean((fields.messageFlags ?? 0) & UNSENT) };
}
