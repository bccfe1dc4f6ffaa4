import { z } from "zod";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Definition } from "./definitions.ts";

const line = (max: number) =>
  z
    .string()
    .trim()
    .max(max)
    .regex(/^.*[\p{L}\p{N}].*$/u, "must be one line with a letter or a digit in it");

export const GlossaryEntry = z.object({ term: line(60).toLowerCase(), meaning: line(200) });

export const listGlossary = (db: Database): Promise<Definition[]> =>
  db.selectFrom("glossary").selectAll().orderBy("term").execute();

export async function defineTerm(db: Database, entry: z.output<typeof GlossaryEntry>): Promise<void> {
  await db
    .insertInto("glossary")
    .values(entry)
    .onConflict((conflict) => conflict.column("term").doUpdateSet(entry))
    .execute();
}

export async function removeTerm(db: Database, term: string): Promise<void> {
  const { numDeletedRows } = await db
    .deleteFrom("glossary")
    .where("term", "=", term.trim().toLowerCase())
    .executeTakeFirst();
  if (!numDeletedRows) throw new PostbagError("not_found", `The glossary has no term "${term}".`);
}
