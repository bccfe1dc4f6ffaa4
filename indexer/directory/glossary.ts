import * as z from "zod";
import { type Database, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { deleteRows, upsert } from "../../core/statements.ts";
import type { Definition } from "./definitions.ts";

const line = (max: number) =>
  z
    .string()
    .trim()
    .max(max)
    .regex(/^.*[\p{L}\p{N}].*$/u, "must be one line with a letter or a digit in it");

export const GlossaryEntry = z.object({ term: line(60), meaning: line(200) });

export const listGlossary = async (db: Database): Promise<Definition[]> =>
  (await db.selectFrom("glossary").selectAll().execute()).sort((a, b) => a.term.localeCompare(b.term, "en"));

/** A term keeps its case, but is one term in any. SQLite knows the case of ASCII letters only, so they are compared here. */
async function deleteTerm(db: Database, typed: string): Promise<boolean> {
  const stored = (await listGlossary(db)).find(({ term }) => term.toLowerCase() === typed.trim().toLowerCase());
  if (stored) await deleteRows(db, "glossary", { term: stored.term });
  return stored !== undefined;
}

export async function defineTerm(db: Database, entry: z.output<typeof GlossaryEntry>): Promise<void> {
  await transact(db, async (db) => {
    await deleteTerm(db, entry.term);
    await upsert(db, "glossary", ["term"], entry);
  });
}

export async function removeTerm(db: Database, term: string): Promise<void> {
  if (!(await deleteTerm(db, term))) throw new PostbagError("not_found", `The glossary has no term "${term}".`);
}
