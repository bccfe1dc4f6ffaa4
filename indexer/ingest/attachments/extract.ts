// Extracts the text of attachments. Kinds are told apart by content where they can be, since senders label files carelessly.
import Papa from "papaparse";
import { rootCause } from "../../../core/errors.ts";
import type { Attachment } from "../../../core/mail-schemas.ts";
import { formatCorrespondent } from "../../message.ts";
import * as limits from "../limits.ts";
import { calendarText, ICALENDAR } from "../parsing/calendar.ts";
import { decodeText } from "../parsing/charsets.ts";
import { bytesOf } from "../parsing/compose.ts";
import { attachedMail, unwrap } from "../parsing/containers.ts";
import { readHtml } from "../parsing/html.ts";
import { rtfToText } from "../parsing/outlook.ts";
import { type AttachedFile, type ParsedMail, tidyText } from "../parsing/parsed-mail.ts";
import { isTnef } from "../parsing/tnef.ts";
import { zip } from "../sources/members.ts";
import { COMPOUND_FILE } from "../sources/msg.ts";
import { threadFor } from "../worker-thread.ts";
import type { Document } from "./documents.ts";
import { isPicture } from "./ocr.ts";
import { officeKindOf } from "./office/kinds.ts";
import { paragraphs, type Reading } from "./reading.ts";
import { tableText } from "./tables.ts";
import { PICTURE } from "./unreadable.ts";
import { readZip, underName, type ZipBudget, zipBudgetFor } from "./zip.ts";

const PDF = /^[\s\S]{0,100}%PDF-/;
/** Only this much of a text file is decoded, which is more than is kept. */
const MAX_TEXT_BYTES = 4 * limits.MAX_ATTACHMENT_CHARACTERS + 4;

const readDocument = threadFor<Document, Reading>(
  "dist/indexer/ingest/attachments/documents.js",
  limits.MAX_EXTRACTION_HEAP_MB,
);

/** How deeply a file lies inside mails and zips. */
interface Place {
  mails: number;
  zips: number;
  budget: ZipBudget;
}

async function readMail(parsedMail: ParsedMail, place: Place): Promise<Reading> {
  const { from, date, subject, text } = parsedMail;
  const { attachments, texts, hiddenText } = await readFiles(parsedMail.files, { ...place, mails: place.mails + 1 });
  const heading = [
    `From: ${formatCorrespondent(from)}`,
    date && `Date: ${new Date(date).toUTCString()}`,
    `Subject: ${subject}`,
  ];
  const inner = attachments.map(({ name, unreadable }, at) => underName(name, { text: texts[at] ?? "", unreadable }));
  return {
    text: paragraphs([heading.filter(Boolean).join("\n"), text, ...inner]),
    hidden: paragraphs([parsedMail.hiddenText, hiddenText]),
  };
}

function readArchive(bytes: Buffer, place: Place): Promise<Reading> {
  if (place.zips >= limits.MAX_ARCHIVE_DEPTH)
    throw new Error(`inside more than the limit of ${limits.MAX_ARCHIVE_DEPTH} zips`);
  return readZip(bytes, place.budget, (name, content) =>
    readFile({ name, type: "", content }, { ...place, zips: place.zips + 1 }),
  );
}

function readCsv(text: string): Reading {
  const { data } = Papa.parse<string[]>(tidyText(text), { skipEmptyLines: "greedy" });
  return { text: tableText(data.map((row) => row.map((text) => ({ text })))) };
}

/** If the file cannot be read, the error's message is the reason. */
async function readFile(file: AttachedFile, place: Place): Promise<Reading> {
  const { name, type, charset, missing } = file;
  if (missing) throw new Error(missing);
  if (place.mails >= limits.MAX_MAIL_DEPTH)
    throw new Error(`inside more than the limit of ${limits.MAX_MAIL_DEPTH} mails`);
  const mail = await attachedMail(file);
  if (mail) return readMail(await unwrap(mail), place);
  const content = await bytesOf(file);
  const head = content.toString("latin1", 0, 8192);
  const isNamed = (pattern: RegExp): boolean => pattern.test(`${type} ${name}`);
  const decoded = (): string => decodeText(content.subarray(0, MAX_TEXT_BYTES), charset);
  // A small buffer is a view of a larger one, all of which would be copied to the thread.
  const readAs = (kind: Document["kind"]) => readDocument({ kind, content: new Uint8Array(content) });

  if (zip.recognises(head))
    return officeKindOf(content).then((kind) => (kind ? readAs(kind) : readArchive(content, place)));
  if (head.startsWith(COMPOUND_FILE)) return readAs("compound");
  if (PDF.test(head)) return readAs("pdf");
  if (ICALENDAR.test(head)) return { text: calendarText(decoded()) };
  if (isTnef(content)) throw new Error("a damaged winmail.dat");
  if (isNamed(/pkcs7-mime |\.p7m$/i)) throw new Error("encrypted, or not a signed mail");
  if (head.startsWith("{\\rtf1")) return { text: rtfToText(content) };
  if (isPicture(content) || isNamed(/^image\/|\.(png|jpe?g|gif|tiff?|heic)$/i)) throw new Error(PICTURE);
  // Programs that export "to Excel" often write HTML under that name.
  if (isNamed(/\/html |\.html?$/i) || (isNamed(/\.xls$/i) && /<(html|table)\b/i.test(head))) return readHtml(decoded());
  if (!isNamed(/^(text|message)\/|\.(txt|csv|tsv|md|log|json|xml|ics|vcf)$/i))
    throw new Error("a kind of file that Postbag does not read");
  return isNamed(/\/csv |\.[ct]sv$/i) ? readCsv(decoded()) : { text: decoded() };
}

/** As much of an attachment's text as is kept, beside those of the mail's other attachments. */
export function withinLimits(whole: string, others: string[]): { text: string; unreadable?: string } {
  const room = others.reduce((left, { length }) => left - length, limits.MAX_CHARACTERS_OF_ALL_ATTACHMENTS);
  const text = whole.slice(0, Math.min(room, limits.MAX_ATTACHMENT_CHARACTERS)).toWellFormed();
  if (text.length === whole.length) return { text };
  return { text, unreadable: `past the limit for text, after ${text.length} characters` };
}

/** `texts` has an entry for each attachment. `hiddenText` is what the files hold but do not show, for exact search alone. */
async function readFiles(files: AttachedFile[], place: Place) {
  const [attachments, texts]: [Attachment[], string[]] = [[], []];
  let hiddenText = "";
  for (const file of files) {
    const { name, type, content } = file;
    const reading = await readFile(file, place).catch((error): Reading => ({ text: "", unreadable: rootCause(error) }));
    const text = tidyText(reading.text);
    const { text: kept, unreadable = reading.unreadable } = withinLimits(text, texts);
    texts.push(kept);
    hiddenText = paragraphs([hiddenText, reading.hidden]).slice(0, limits.MAX_ATTACHMENT_CHARACTERS);
    attachments.push({
      name,
      type,
      bytes: Buffer.isBuffer(content) ? content.length : Buffer.byteLength(text),
      ...(unreadable && { unreadable }),
    });
  }
  return { attachments, texts, hiddenText: tidyText(hiddenText).toWellFormed() };
}

/** An attachment that cannot be read is listed with the reason, and fails nothing. */
export function readAttachments({ files }: Pick<ParsedMail, "files">) {
  const bytes = files.reduce((sum, { content }) => sum + (Buffer.isBuffer(content) ? content.length : 0), 0);
  return readFiles(files, { mails: 0, zips: 0, budget: zipBudgetFor(bytes) });
}
