// Reads PDF and Office files. This runs in a thread of its own, which is ended if a file takes too long or too much.
import { MAX_DOCUMENT_BYTES, maxAttachmentExpansion, TOO_EXPANDED_ATTACHMENT } from "../limits.ts";
import { membersOfZip } from "../sources/members.ts";
import { commentBy } from "./marks.ts";
import type { OfficeKind } from "./office/kinds.ts";
import { readOpenDocument } from "./office/open-document.ts";
import { readSlides } from "./office/slides.ts";
import { readWord } from "./office/word.ts";
import { PASSWORD, paragraphs, type Reading } from "./reading.ts";

export interface Document {
  kind: OfficeKind | "pdf" | "compound";
  content: Uint8Array;
}

const readWorkbook = async (bytes: Buffer): Promise<Reading> =>
  (await import("./office/sheets.ts")).readWorkbook(bytes);

/** Office's files from before 2007, and later ones with a password. */
async function readCompound(bytes: Buffer): Promise<Reading> {
  const hasStream = (name: string): boolean => bytes.includes(name, 0, "utf16le");
  if (hasStream("EncryptedPackage")) throw new Error(PASSWORD);
  if (hasStream("WordDocument")) {
    const word = await new (await import("word-extractor")).default().extract(bytes);
    const [headers, annotations] = [word.getHeaders({ includeFooters: false }), word.getAnnotations().trim()];
    const comments = annotations && commentBy(undefined, annotations);
    const notes = [word.getTextboxes(), word.getFootnotes(), word.getEndnotes(), comments];
    return { text: paragraphs([headers, word.getBody(), ...notes, word.getFooters()].map((text) => text.trim())) };
  }
  const { CFB } = await import("@e965/xlsx");
  if (["/Workbook", "/Book"].some((name) => CFB.find(CFB.read(bytes, { type: "buffer" }), name)))
    return readWorkbook(bytes);
  throw new Error("a PowerPoint or other Office file in the format from before 2007");
}

/** Unpacks the file once first, because a library would trust the sizes that it states. */
async function requireWithinLimits(bytes: Buffer): Promise<void> {
  let unpacked = 0;
  for await (const { size = 0 } of membersOfZip(bytes)) {
    unpacked += size;
    if (unpacked > MAX_DOCUMENT_BYTES)
      throw new Error(`it unpacks to more than the limit of ${MAX_DOCUMENT_BYTES / 2 ** 20} MB`);
    if (unpacked > maxAttachmentExpansion(bytes.length)) throw new Error(TOO_EXPANDED_ATTACHMENT);
  }
  for await (const { open } of membersOfZip(bytes)) for await (const _ of await open());
}

const OFFICE_READERS = {
  word: readWord,
  workbook: readWorkbook,
  slides: readSlides,
  "open document": readOpenDocument,
};

export default async function readDocument({ kind, content }: Document): Promise<Reading> {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.length);
  if (kind === "pdf") return (await import("./pdf.ts")).readPdf(bytes);
  if (kind === "compound") return readCompound(bytes);
  await requireWithinLimits(bytes);
  return OFFICE_READERS[kind](bytes);
}
