// Which mailboxes have only part of their mail, so that none looks whole when it is not.
import * as z from "zod";
import type { Database } from "../../../core/database.ts";
import type { ImportOptions } from "./options.ts";
import type { Tally } from "./tally.ts";

export const Incompleteness = z.object({
  origin: z.string().describe("The import or source that has not been read to its end."),
  state: z.enum(["running", "paused", "stopped", "cancelled"]),
});
export type Incompleteness = z.output<typeof Incompleteness>;

/** The mailbox of an import that fills only one, once that is settled. */
export async function onlyMailboxOf(db: Database, import_id: number, options: ImportOptions): Promise<string | null> {
  if (options.mailbox === undefined || !options.isNameGuessed) return options.mailbox ?? null;
  const linked = db.selectFrom("import_mailboxes").select("mailbox_id").where("import_id", "=", import_id);
  return (await db.selectFrom("mailboxes").select("name").where("id", "in", linked).executeTakeFirst())?.name ?? null;
}

/** By the mailbox's name. With `importId`, only those that this import leaves incomplete. */
export async function incompleteMailboxes(db: Database, importId?: number): Promise<Map<string, Incompleteness>> {
  const found = new Map<string, Incompleteness>();
  if (importId === undefined) {
    const cancelled = db.selectFrom("mailboxes").selectAll().where("cancelled_origin", "is not", null);
    for (const { name, cancelled_origin } of await cancelled.execute())
      found.set(name, { origin: cancelled_origin ?? "", state: "cancelled" });
  }
  const unfinished = await db
    .selectFrom("import_parts")
    .innerJoin("imports", "imports.id", "import_id")
    .leftJoin("mailboxes", "mailboxes.id", "import_parts.mailbox_id")
    .select(["import_id", "origin", "options", "paused", "due_at", "error", "name"])
    .where("finished_at", "is", null)
    .$if(importId !== undefined, (query) => query.where("import_id", "=", importId ?? 0))
    .execute();
  /** With --each-folder, which mailboxes a part fills is known only as it is read. So all that were begun count. */
  const begun = new Map<number, string[]>();
  async function begunBy(id: number): Promise<string[]> {
    const parts = db.selectFrom("import_parts").where("import_id", "=", id).where("mailbox_id", "is", null);
    const mailboxesIn = ({ tally }: { tally: string }) => (JSON.parse(tally) as Tally).mailboxes;
    if (!begun.has(id)) begun.set(id, (await parts.select("tally").execute()).flatMap(mailboxesIn));
    return begun.get(id) ?? [];
  }
  for (const { import_id, origin, options, paused, due_at, error, name } of unfinished) {
    const only = name ?? (await onlyMailboxOf(db, import_id, JSON.parse(options)));
    const state = paused ? "paused" : error || due_at === null ? "stopped" : "running";
    for (const mailbox of only ? [only] : await begunBy(import_id)) found.set(mailbox, { origin, state });
  }
  return found;
}
