// Rewrites what mailparser would misread into what it reads well. The original is kept as it came.
import { isUtf8 } from "node:buffer";
import { buffer } from "node:stream/consumers";
import { type MimeNode, Splitter, type SplitterChunk } from "@zone-eu/mailsplit";
import { decodeText, isDeclared } from "./charsets.ts";
import { escapeHtml } from "./visibility.ts";

const UTF7 = /^(cs)?(unicode-?1-?1-?)?utf-?7$/i;
const ENCODED_WORD = /=\?([\w.-]+)(?:\*[\w-]+)?\?([bq])\?([^?\r\n]*)\?=/gi;
const EIGHT_BIT = /[\x80-\xff]/;
/** mailparser refuses a mail with more headers than this. */
const MAX_HEAD_BYTES = 1024 * 1024;

const decodeAny = (bytes: Buffer, charset?: string): string =>
  decodeText(bytes, charset && UTF7.test(charset) ? "utf-7" : charset);

/** mailparser takes a mail whose lines end in a bare carriage return for one long header. */
export const withLineFeeds = (bytes: Buffer): Buffer =>
  bytes.includes("\n") ? bytes : Buffer.from(bytes.toString("latin1").replaceAll("\r", "\n"), "latin1");

/** mailparser takes a header's raw bytes, and a text whose charset is not named, for UTF-8. */
export function withUtf8(bytes: Buffer): Buffer {
  if (isUtf8(bytes) && !bytes.includes("unknown-8bit")) return bytes;
  const raw = bytes.toString("latin1");
  const end = raw.search(/\r?\n\r?\n|$/);
  const declared = raw.match(/^(?:content-type:|[ \t]).*?charset="?([\w.-]+)/im)?.[1];
  if (isDeclared(declared) || /^content-transfer-encoding:\s*binary/im.test(raw)) {
    const head = bytes.subarray(0, end);
    return isUtf8(head)
      ? bytes
      : Buffer.concat([Buffer.from(decodeText(head, declared?.replace(/utf-?8/i, ""))), bytes.subarray(end)]);
  }
  const label = EIGHT_BIT.test(raw.slice(end)) ? "utf-8" : "windows-1252";
  return Buffer.from(decodeText(bytes).replace(/(?<=charset="?|=\?)unknown-8bit/gi, label));
}

function soundWord(word: string, charset: string, encoding: string, encoded: string): string {
  const isRaw = EIGHT_BIT.test(encoded);
  if (!isRaw && !UTF7.test(charset)) return word;
  const byteOf = (_: string, hex: string): string => String.fromCharCode(Number.parseInt(hex, 16));
  const bytes = /q/i.test(encoding)
    ? Buffer.from(encoded.replaceAll("_", " ").replace(/=([\da-f]{2})/gi, byteOf), "latin1")
    : Buffer.from(encoded, isRaw ? "latin1" : "base64");
  // Raw bytes that are valid UTF-8 are hardly ever anything else, whatever the label says.
  const text = isRaw && isUtf8(bytes) ? `${bytes}` : decodeAny(bytes, charset.replace(/^utf-?8$/i, ""));
  return `=?utf-8?B?${Buffer.from(text).toString("base64")}?=`;
}

/** Encoded words (RFC 2047) that hold raw 8-bit bytes, or UTF-7, become UTF-8. Without any, it returns `bytes` itself. */
export function withSoundWords(bytes: Buffer): Buffer {
  const blankLines = [bytes.indexOf("\n\n"), bytes.indexOf("\n\r\n")].filter((at) => at >= 0);
  const head = bytes.toString("latin1", 0, Math.min(...blankLines, MAX_HEAD_BYTES));
  const sound = head.replace(ENCODED_WORD, soundWord);
  return sound === head ? bytes : Buffer.concat([Buffer.from(sound, "latin1"), bytes.subarray(head.length)]);
}

export const mayHaveUtf7 = (bytes: Buffer): boolean =>
  ["f-7", "F-7", "tf7", "TF7"].some((end) => bytes.includes(end)) &&
  /charset\s*=\s*"?[\w-]{0,14}utf-?7/i.test(bytes.toString("latin1"));

function alternativesAround(node: MimeNode): MimeNode[] {
  const found: MimeNode[] = [];
  for (let above = node.parentNode; above; above = above.parentNode)
    if (above.multipart === "alternative") found.push(above);
  return found;
}

/**
 * Turns parts in UTF-7 into UTF-8, and plain text that has no HTML alternative into HTML, as mailparser would leave it out
 * beside HTML parts. Without any such part, it returns `bytes` itself.
 */
export async function withReadableParts(bytes: Buffer): Promise<Buffer> {
  const chunks: SplitterChunk[] = await new Splitter().end(bytes).toArray();
  const inline = chunks
    .filter((chunk) => chunk.type === "node")
    .filter(({ disposition }) => !disposition || disposition === "inline");
  const plain = inline.filter(({ contentType }) => (contentType || "text/plain") === "text/plain");
  const html = inline.filter(({ contentType }) => contentType === "text/html");
  const withHtml = new Set(html.flatMap(alternativesAround));
  const lost = html.length ? plain.filter((node) => !alternativesAround(node).some((each) => withHtml.has(each))) : [];
  const inUtf7 = [...plain, ...html].filter(({ charset }) => UTF7.test(charset || ""));
  const bodies = new Map([...lost, ...inUtf7].map((node): [MimeNode, Buffer[]] => [node, []]));
  if (!bodies.size) return bytes;

  for (const chunk of chunks) if (chunk.type === "body") bodies.get(chunk.node)?.push(chunk.value);
  async function rewritten(node: MimeNode, body: Buffer[]): Promise<Buffer[]> {
    const text = decodeAny(await buffer(node.getDecoder().end(Buffer.concat(body))), node.charset || undefined);
    const isLost = lost.includes(node);
    if (isLost) node.setContentType("text/html");
    node.setCharset("utf-8");
    const encoded = await buffer(node.getEncoder("base64").end(isLost ? `<pre>${escapeHtml(text)}</pre>` : text));
    return [node.getHeaders(), encoded, Buffer.from("\r\n")];
  }
  const output: Buffer[] = [];
  for (const chunk of chunks) {
    if (chunk.type === "node") {
      const body = bodies.get(chunk);
      output.push(...(body ? await rewritten(chunk, body) : [chunk.getHeaders()]));
    } else if (chunk.type === "data" || !bodies.has(chunk.node)) output.push(chunk.value);
  }
  return Buffer.concat(output);
}

/** mailparser writes the headers of a mail inside another as a table, with opening tags where closing ones belong. */
export const withClosedHeaders = (html: string): string =>
  html.includes('<table class="mp_head">')
    ? html.replaceAll("<td></tr><table>", "</td></tr></table>").replaceAll("<td></tr>", "</td></tr>")
    : html;
