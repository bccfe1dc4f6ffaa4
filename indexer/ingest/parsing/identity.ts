// What makes two mails the same. It is taken from headers and bytes, so that the parsers may change and ids stay.
// Stored ids and erasures depend on every detail here.
import { createHash, hash } from "node:crypto";
import { type MimeNode, Splitter, type SplitterChunk } from "@zone-eu/mailsplit";
import libmime from "libmime";
import { piecesOf } from "../../long-texts.ts";
import type { AttachedFile, ParsedMail } from "./parsed-mail.ts";

export const digestOf = (...values: unknown[]): string => hash("sha256", JSON.stringify(values));

/** A message's id. Those of earlier releases have 20 digits. */
export const idOf = (mailboxId: number, identity: string): string => digestOf(mailboxId, identity).slice(0, 24);

/** Copies of a text differ in how their lines are wrapped. In pieces, because replacing in a huge text takes gigabytes. */
export function* squeezedPieces(text: string, space = /\s{2,}|[^\S ]/g): Generator<string> {
  let endsInSpace = false;
  for (const piece of piecesOf(text)) {
    const squeezed = piece.replace(space, " ");
    yield endsInSpace ? squeezed.replace(/^ /, "") : squeezed;
    endsInSpace = squeezed.endsWith(" ");
  }
}

/** Bytes are held as Latin-1, in which only ASCII's white space is sure to be any. */
function wordsDigest(text: string): string {
  const digest = createHash("sha256");
  let [start, end] = [0, text.length];
  while (text.charCodeAt(start) <= 0x20) start++;
  while (text.charCodeAt(end - 1) <= 0x20) end--;
  for (const piece of squeezedPieces(text.slice(start, end), /[ \t\r\n]{2,}|[\t\r\n]/g)) digest.update(piece);
  return digest.digest("hex");
}

/** Line endings change when a mail is saved on another system, except inside Base64. */
function contentDigest(bytes: Buffer, hasLines: boolean): string {
  let end = bytes.length;
  while (hasLines && (bytes[end - 1] === 0x0a || bytes[end - 1] === 0x0d)) end--;
  const content = bytes.subarray(0, end);
  const same =
    hasLines && content.includes("\r")
      ? Buffer.from(content.toString("latin1").replace(/\r\n?/g, "\n"), "latin1")
      : content;
  return hash("sha256", same);
}

function decoded(body: Buffer, encoding: string | false): Buffer {
  if (encoding === "base64")
    return Buffer.concat(
      body
        .toString("latin1")
        .split(/=+/)
        .map((run) => Buffer.from(run, "base64")),
    );
  if (encoding !== "quoted-printable") return body;
  const byteOf = (_: string, hex?: string): string => (hex ? String.fromCharCode(Number.parseInt(hex, 16)) : "");
  return Buffer.from(body.toString("latin1").replace(/=(?:([\da-f]{2})|[ \t]*(?:\r\n?|\n|$))/gi, byteOf), "latin1");
}

function partDigest({ contentType, filename, disposition, encoding }: MimeNode, body: Buffer): string {
  const [type, bytes] = [contentType || "text/plain", decoded(body, encoding)];
  if (/^text\/(plain|html)$/.test(type) && !filename && disposition !== "attachment")
    return digestOf(type, wordsDigest(bytes.toString("latin1")));
  return digestOf(filename, contentDigest(bytes, encoding !== "base64" || /^(text|message)\//.test(type)));
}

const squeezed = (header: string): string => header.replace(/\s+/g, " ").trim();

function addressesIn(header: string): string[] | string {
  const words = header.toLowerCase().split(/[\s<>,;:"()]+/);
  const addresses = [...new Set(words.filter((word) => word.includes("@")))].sort();
  return addresses.length ? addresses : squeezed(header);
}

/** Servers write the same moment in their own zone. */
function momentIn(header: string): number | string {
  const [moment] = squeezed(header).match(/\d\d? [a-z]{3} \d{4} \d\d:\d\d(?::\d\d)? (?:[+-]\d{4}|GMT)/i) ?? [];
  return Date.parse(moment ?? "") || squeezed(header);
}

/**
 * Of the sender, the open recipients, the date, the subject and each part. A copy may have another Message-ID, other
 * names and trace headers, and be encoded or wrapped otherwise.
 */
export async function identityOfMime(bytes: Buffer, headersNamed: (name: string) => string[]): Promise<string> {
  const chunks: SplitterChunk[] = await new Splitter({ ignoreEmbedded: true }).end(bytes).toArray();
  const bodies = new Map<MimeNode, Buffer[]>();
  for (const chunk of chunks) {
    if (chunk.type === "node" && !chunk.multipart) bodies.set(chunk, []);
    else if (chunk.type === "body") bodies.get(chunk.node)?.push(chunk.value);
  }
  const parts = [...bodies].map(([node, body]) => partDigest(node, Buffer.concat(body)));
  const header = (name: string): string => headersNamed(name).join(" ");
  return digestOf(
    ["from", "to", "cc"].map((name) => addressesIn(header(name))),
    momentIn(header("date") || (headersNamed("received")[0]?.split(";").at(-1) ?? "")),
    squeezed(libmime.decodeWords(header("subject"))),
    // A mail whose boundary is wrong has no parts.
    parts.length ? parts : wordsDigest(bytes.toString("latin1")),
  );
}

export const fileDigest = ({ name, content }: AttachedFile): string =>
  digestOf(name, Buffer.isBuffer(content) ? contentDigest(content, false) : content.identity);

/** The same of an Outlook item's properties. */
export const identityOfItem = (
  { from, to, cc, date, subject, files }: Pick<ParsedMail, "from" | "to" | "cc" | "date" | "subject" | "files">,
  { plain, html }: ParsedMail["versions"],
): string =>
  digestOf(
    [[from], to, cc].map((people) => people.map(({ name, address }) => address || name).sort()),
    date,
    subject,
    [wordsDigest(plain), wordsDigest(html), ...files.map(fileDigest)],
  );

/** A mail with no date of its own takes one from outside, which is then all that tells it from yesterday's. */
export const withDate = (mail: ParsedMail, date: number | null): ParsedMail =>
  mail.date === null && date !== null ? { ...mail, date, identity: digestOf(mail.identity, date) } : mail;
