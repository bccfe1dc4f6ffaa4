// An .eml for mail that did not come as one: Outlook's items, and Apple Mail's with their attachments in other files.
import { createHash } from "node:crypto";
import type { Correspondent } from "../../message.ts";
import { wrapAddress } from "./addresses.ts";
import type { AttachedFile, ParsedMail } from "./parsed-mail.ts";

/** Composing writes these headers itself. */
const COMPOSED = /^(from|to|cc|bcc|subject|date|message-id|references|mime-version|content-[\w-]+)[ \t]*:/i;

export const bytesOf = async ({ content }: AttachedFile): Promise<Buffer> =>
  Buffer.isBuffer(content) ? content : originalOf(content);

async function attachmentOf(file: AttachedFile) {
  const { name, type, charset, contentId } = file;
  return {
    filename: name || (false as const),
    contentType: type.startsWith("multipart/")
      ? "application/octet-stream"
      : type + (charset ? `; charset=${charset}` : ""),
    contentDisposition: "attachment" as const,
    headers: contentId ? { "Content-ID": `<${contentId}>` } : {},
    content: await bytesOf(file),
  };
}

/** Tells by its boundary. A mail of one part has none, and is the same as it would have come. */
export const isComposed = (original: Buffer): boolean =>
  /boundary="--_NmP-[\da-f]{20}-/.test(original.toString("latin1", 0, original.indexOf("\r\n\r\n") + 1));

/** The mail's bytes as they came, or else composed. The same mail always gives the same bytes, so it is kept once. */
export async function originalOf(
  parsedMail: Omit<ParsedMail, "identity" | "versions"> & Partial<ParsedMail>,
): Promise<Buffer> {
  if (parsedMail.original) return parsedMail.original;
  const { from, to, cc, bcc, subject, date, text, references, headers = "" } = parsedMail;
  const hash = createHash("sha256").update(`${date} ${subject} ${text}`).digest("hex").slice(0, 20);
  const named = (people: Correspondent[]): Correspondent[] =>
    people.flatMap(({ name, address }) => (name || address ? [{ name, address: wrapAddress(address) }] : []));
  const { default: MailComposer } = await import("nodemailer/lib/mail-composer");
  const root = new MailComposer({
    from: named([from])[0],
    to: named(to),
    cc: named(cc),
    bcc: named(bcc),
    subject,
    references,
    date: new Date(date ?? 0),
    messageId: parsedMail.headerId ?? `<${hash}@postbag.invalid>`,
    text,
    html: parsedMail.versions?.html || undefined,
    attachments: await Promise.all(parsedMail.files.map(attachmentOf)),
    baseBoundary: hash,
    newline: "\r\n",
    disableFileAccess: true,
    disableUrlAccess: true,
  }).compile();
  root.keepBcc = true;
  const composed = (await root.build()).toString("latin1");
  const kept = headers.split(/\r?\n(?![ \t])/).filter((header) => /^[\w-]+:/.test(header) && !COMPOSED.test(header));
  return Buffer.concat([
    Buffer.from(kept.map((header) => `${header.trimEnd()}\r\n`).join("")),
    // The library writes a Date whether or not there is one.
    Buffer.from(date === null ? composed.replace(/^Date: .*\r\n/m, "") : composed, "latin1"),
  ]);
}
