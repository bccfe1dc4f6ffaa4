// winmail.dat: Outlook's Transport Neutral Encapsulation Format (MS-OXTNEF). It is read here because node-tnef, the
// package for it, replaces `String.prototype.replaceAll` for the whole process and writes its log to standard output.
import { decompressRTF } from "@kenjiuno/decompressrtf";
import { MAX_MAIL_DEPTH } from "../limits.ts";
import { charsetOfCodePage, decodeText } from "./charsets.ts";
import { parsedMailOfItem } from "./outlook.ts";
import type { AttachedFile, ParsedMail } from "./parsed-mail.ts";

const SIGNATURE = Buffer.from([0x78, 0x9f, 0x3e, 0x22]);
const GUID_BYTES = 16;

const ATTRIBUTE = {
  subject: 0x8004,
  body: 0x800c,
  fileContent: 0x800f,
  fileName: 0x8010,
  fileStart: 0x9002,
  mailProperties: 0x9003,
  fileProperties: 0x9005,
  codePage: 0x9007,
};

const PROPERTY = {
  subject: 0x0037,
  senderName: 0x0c1a,
  senderAddress: 0x0c1f,
  body: 0x1000,
  rtf: 0x1009,
  html: 0x1013,
  displayName: 0x3001,
  fileContent: 0x3701,
  longFileName: 0x3707,
  mimeType: 0x370e,
  htmlCodePage: 0x3fde,
};

const TYPE = { object: 0x0d, string: 0x1e, unicode: 0x1f, binary: 0x102, multiple: 0x1000 };
/** The bytes of a value, by its type. Types that are missing here take four, or state their length. */
const WIDE_TYPES: Record<number, number> = { 5: 8, 6: 8, 7: 8, 20: 8, 64: 8, 72: GUID_BYTES };

/** The mail or one of its files: the first value of each attribute and MAPI property, by its id. */
type Values = Map<number, { type: number; bytes: Buffer }>;

export const isTnef = (bytes: Buffer): boolean => bytes.subarray(0, SIGNATURE.length).equals(SIGNATURE);

class Reader {
  private readonly bytes: Buffer;
  private position = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  get left(): number {
    return this.bytes.length - this.position;
  }

  take(length: number): Buffer {
    if (length > this.left) throw new Error("it is cut short");
    this.position += length;
    return this.bytes.subarray(this.position - length, this.position);
  }

  /** Properties are padded to a multiple of four bytes. */
  takePadded(length: number): Buffer {
    const value = this.take(length);
    this.take(Math.min(this.left, -length & 3));
    return value;
  }

  number(bytes = 4): number {
    return this.take(bytes).readUIntLE(0, bytes);
  }
}

function readProperties(reader: Reader, into: Values): void {
  for (let left = reader.number(); left > 0; left--) {
    const [flaggedType, id] = [reader.number(2), reader.number(2)];
    const [type, isNamed] = [flaggedType & ~TYPE.multiple, id >= 0x8000];
    if (isNamed) {
      reader.take(GUID_BYTES);
      reader.takePadded(reader.number() ? reader.number() : 4);
    }
    const statesLength = [TYPE.object, TYPE.string, TYPE.unicode, TYPE.binary].includes(type);
    const count = statesLength || flaggedType & TYPE.multiple ? reader.number() : 1;
    for (let at = 0; at < count; at++) {
      const bytes = reader.takePadded(statesLength ? reader.number() : (WIDE_TYPES[type] ?? 4));
      if (!at && !isNamed) into.set(id, { type, bytes });
    }
  }
}

function readValues(tnef: Buffer): { mail: Values; files: Values[] } {
  const [reader, mail, files] = [new Reader(tnef), new Map() as Values, [] as Values[]];
  reader.take(SIGNATURE.length + 2);
  // Some gateways add a line ending after the last attribute.
  while (reader.left > 10) {
    const [level, id] = [reader.number(1), reader.number() & 0xffff];
    const bytes = reader.take(reader.number());
    reader.take(2);
    if (id === ATTRIBUTE.fileStart) files.push(new Map());
    const values = (level === 2 && files.at(-1)) || mail;
    if (id === ATTRIBUTE.mailProperties || id === ATTRIBUTE.fileProperties) readProperties(new Reader(bytes), values);
    else values.set(id, { type: TYPE.string, bytes });
  }
  return { mail, files };
}

/** Throws if the file is damaged. */
export async function parseTnef(tnef: Buffer, depth = 0): Promise<ParsedMail> {
  const { mail, files } = readValues(tnef);
  function textIn(values: Values, id: number, codePageId = ATTRIBUTE.codePage): string | undefined {
    const [value, page] = [values.get(id), mail.get(codePageId)?.bytes.readUInt32LE()];
    const charset = value?.type === TYPE.unicode ? "utf-16le" : page ? charsetOfCodePage(page) : undefined;
    return (value && decodeText(value.bytes, charset).replaceAll("\0", "")) || undefined;
  }
  async function fileOf(values: Values): Promise<AttachedFile> {
    const names = [PROPERTY.longFileName, ATTRIBUTE.fileName, PROPERTY.displayName].map((id) => textIn(values, id));
    const file = {
      name: names.find(Boolean) ?? "",
      type: textIn(values, PROPERTY.mimeType) ?? "application/octet-stream",
    };
    const value = values.get(PROPERTY.fileContent) ?? values.get(ATTRIBUTE.fileContent);
    const content = value?.bytes.subarray(value.type === TYPE.object ? GUID_BYTES : 0) ?? Buffer.alloc(0);
    if (!isTnef(content) || depth >= MAX_MAIL_DEPTH) return { ...file, content };
    return { ...file, type: "message/rfc822", content: await parseTnef(content, depth + 1) };
  }
  const rtf = mail.get(PROPERTY.rtf)?.bytes;
  return parsedMailOfItem({
    subject: textIn(mail, PROPERTY.subject) ?? textIn(mail, ATTRIBUTE.subject),
    from: { name: textIn(mail, PROPERTY.senderName), addresses: [textIn(mail, PROPERTY.senderAddress)] },
    text: textIn(mail, PROPERTY.body) ?? textIn(mail, ATTRIBUTE.body),
    html: () => textIn(mail, PROPERTY.html, PROPERTY.htmlCodePage),
    rtf: () => rtf && Buffer.from(decompressRTF([...rtf])),
    files: await Promise.all(files.map(fileOf)),
  });
}
