// The files inside an attached zip, within limits that all of a mail's zips share.
import { buffer } from "node:stream/consumers";
import { rootCause } from "../../../core/errors.ts";
import * as limits from "../limits.ts";
import { type Member, membersOfZip } from "../sources/members.ts";
import { PASSWORD, paragraphs, type Reading } from "./reading.ts";

const MAX_NAME_CHARACTERS = 300;
const SYSTEM_FILE = /^(__MACOSX|\.DS_Store|Thumbs\.db|desktop\.ini)$/i;
const PARTLY = "not all of its files were read: ";

/** What is left for a mail's zips. */
export interface ZipBudget {
  entries: number;
  bytes: number;
  /** When the time for them ends. It starts with the first. */
  deadline?: number;
}

export const zipBudgetFor = (packedBytes: number): ZipBudget => ({
  entries: limits.MAX_ZIP_ENTRIES,
  bytes: Math.min(limits.MAX_ZIP_BYTES, limits.maxAttachmentExpansion(packedBytes)),
});

/** A file under its name, as part of the text of a zip or an attached mail. */
export const underName = (name: string, { text, unreadable }: Reading): string =>
  paragraphs([unreadable ? `${name} (${unreadable})` : name, text]);

/** The stated size is charged before anything is unpacked, and unpacking stops at that size. */
async function contentOf({ size = 0, open }: Member, budget: ZipBudget): Promise<Buffer> {
  if (size > budget.bytes) throw new Error("it unpacks to more than the limit for a mail's zips");
  budget.bytes -= size;
  return buffer(await open());
}

export async function readZip(
  bytes: Buffer,
  budget: ZipBudget,
  read: (name: string, content: Buffer) => Promise<Reading>,
): Promise<Reading> {
  budget.deadline ??= Date.now() + 1000 * limits.MAX_EXTRACTION_SECONDS;
  const [texts, hidden, causes]: [string[], string[], string[]] = [[], [], []];
  let characters = 0;
  for await (const member of membersOfZip(bytes)) {
    const limit =
      (--budget.entries < 0 && `${limits.MAX_ZIP_ENTRIES} files`) ||
      (Date.now() > budget.deadline && `${limits.MAX_EXTRACTION_SECONDS} s`) ||
      (characters > limits.MAX_ATTACHMENT_CHARACTERS && "text");
    if (limit) {
      causes.unshift(`past the limit of ${limit}`);
      break;
    }
    if (member.path.split("/").some((name) => SYSTEM_FILE.test(name))) continue;
    const reading: Reading = await contentOf(member, budget)
      .then((content) => read(member.path, content))
      .catch((error) => ({
        text: "",
        unreadable: rootCause(error).startsWith(PASSWORD) ? PASSWORD : rootCause(error),
      }));
    const text = underName(member.path.slice(-MAX_NAME_CHARACTERS), reading);
    texts.push(text);
    hidden.push(reading.hidden ?? "");
    characters += text.length + (reading.hidden?.length ?? 0);
    if (reading.unreadable) causes.push(reading.unreadable);
  }
  const [cause] = causes;
  const unreadable = cause && (cause.startsWith(PARTLY) ? cause : `${PARTLY}${cause}`);
  return { text: paragraphs(texts), hidden: paragraphs(hidden), unreadable };
}
