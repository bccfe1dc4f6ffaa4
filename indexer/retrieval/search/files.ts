// Attached files, found by their names and by what they and their mails say.
import type { FoundFile } from "../../../core/assistant-schemas.ts";
import type { Asker } from "../../../core/scope.ts";
import { hasOriginal } from "../../ingest/originals/read.ts";
import { envelopeOf, type Message } from "../../message.ts";
import { termsOf } from "../../text/terms.ts";
import { type Archive, search } from "./search.ts";
import { parseQuery } from "./syntax.ts";

const MAX_MAILS = 20;
const MAX_FILES = 5;

/** A part without a name, such as that of an invitation, is no file to its reader. */
export function filesOf(message: Message): FoundFile[] {
  const { id, subject, from, date } = envelopeOf(message);
  return message.attachments.flatMap(({ name, bytes }, position) =>
    name ? [{ name, bytes, position, mail: { id, subject, from, date } }] : [],
  );
}

/** The files that can be downloaded. Those whose names hold most of the words come first, and then those of the best mails. */
export async function findFiles(
  archive: Archive,
  asker: Asker,
  text: string,
  signal?: AbortSignal,
): Promise<FoundFile[]> {
  const typed = parseQuery(text);
  const conditions = [...typed.conditions, { field: "has", value: "attachment" } as const];
  const { hits, query } = await search(archive, asker, { text: { ...typed, conditions }, signal });
  const files: FoundFile[] = [];
  for (const { message } of hits.slice(0, MAX_MAILS))
    if (await hasOriginal(archive.db, message.id)) files.push(...filesOf(message));
  const wordsIn = ({ name }: FoundFile): number => {
    const terms = termsOf(name.replace(/[._-]/g, " "));
    return query.terms.filter((term) => terms.includes(term)).length;
  };
  return files
    .filter((file) => files.find(({ name, bytes }) => name === file.name && bytes === file.bytes) === file)
    .sort((a, b) => wordsIn(b) - wordsIn(a))
    .slice(0, MAX_FILES);
}
