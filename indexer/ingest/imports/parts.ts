// Workers take turns with the parts of imports, each under a lease.
import { type Selectable, sql, type Updateable } from "kysely";
import type { Database } from "../../../core/database.ts";
import { acquire, renew } from "../../../core/leases.ts";
import type { Tables } from "../../../core/tables.ts";

export type Part = Selectable<Tables["import_parts"]> & { holder: string };
export type Import = Selectable<Tables["imports"]>;

export const updatePart = (db: Database, { id, holder }: Part, changes?: Updateable<Tables["import_parts"]>) =>
  renew(db, "import_parts", { id, holder }, changes);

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
  const [part] = await acquire(db, "import_parts", (where) => where("id", "in", due), {
    attempts: (eb) => eb("attempts", "+", 1),
  });
  return part;
}
