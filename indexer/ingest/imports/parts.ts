// Workers take turns with the parts of imports. Whoever holds a part keeps its lease by moving `due_at` on.
import { randomUUID } from "node:crypto";
import { type Selectable, sql, type Updateable } from "kysely";
import type { Database } from "../../../core/database.ts";
import type { Tables } from "../../../core/tables.ts";

export const LEASE_MS = 30_000;

export type Part = Selectable<Tables["import_parts"]> & { holder: string };
export type Import = Selectable<Tables["imports"]>;

/** The part has passed to another worker, or its import has been paused or removed. */
export class PartLost extends Error {}

export async function updatePart(
  db: Database,
  { id, holder }: Part,
  changes: Updateable<Tables["import_parts"]>,
): Promise<void> {
  const updated = await db
    .updateTable("import_parts")
    .set(changes)
    .where("id", "=", id)
    .where("holder", "=", holder)
    .executeTakeFirst();
  if (!updated.numUpdatedRows) throw new PartLost();
}

/** A paused tenant still follows its directory, for the leavers. */
export const dueParts = (db: Database) =>
  db
    .selectFrom("import_parts")
    .innerJoin("imports", "imports.id", "import_id")
    .where("due_at", "<=", Date.now())
    .where(({ eb, or, and }) =>
      or([
        eb("paused", "=", 0),
        and([eb("directory_read_at", "is not", null), eb("import_parts.mailbox_id", "is", null)]),
      ]),
    );

/** Sources come first, so that neither a large import nor a tenant's first sync holds up today's mail, or a leaver. */
export async function claimPart(db: Database): Promise<Part | undefined> {
  const due = dueParts(db)
    .select("import_parts.id")
    .orderBy(sql`every_seconds is null or (import_parts.mailbox_id is not null and finished_at is null)`)
    .orderBy("due_at")
    .orderBy("import_parts.id")
    .limit(1);
  return (await db
    .updateTable("import_parts")
    .set(({ eb }) => ({ holder: randomUUID(), due_at: Date.now() + LEASE_MS, attempts: eb("attempts", "+", 1) }))
    .where("id", "in", due)
    .returningAll()
    .executeTakeFirst()) as Part | undefined;
}
