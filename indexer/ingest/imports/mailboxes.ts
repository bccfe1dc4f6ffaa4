// The mailboxes that an import fills. One that is deleted while the import or the source exists is not made again.
import { type Database, transact } from "../../../core/database.ts";
import { deleteRows, findRow, insertRow } from "../../../core/statements.ts";
import { holdsByMailbox, isHeld } from "../../keeping.ts";
import type { ImportOptions } from "./options.ts";
import { claimTarget, findTarget, type Target } from "./targets.ts";

export const MAILBOX_DELETED = "its mailbox was deleted";

export const importsWithDeletedMailbox = (db: Database) =>
  db.selectFrom("import_mailboxes").select("import_id").where("mailbox_id", "is", null);

/** The names that lead an import to mailboxes under a legal hold. A tenant's part has only its `own`. */
export async function heldTargets(
  db: Database,
  import_id: number,
  own?: { mailbox: string; mailboxId: number },
): Promise<string[]> {
  if (own) return (await isHeld(db, own.mailboxId)) ? [own.mailbox] : [];
  const holds = await holdsByMailbox(db);
  const links = await db.selectFrom("import_mailboxes").selectAll().where("import_id", "=", import_id).execute();
  return links.flatMap(({ name, mailbox_id }) => (holds.has(mailbox_id ?? 0) ? [name] : []));
}

/** Links an import to the existing mailboxes that it may come to fill, and forgets those that were deleted. */
export async function linkMailboxes(
  db: Database,
  import_id: number,
  place: string | undefined,
  options: ImportOptions,
): Promise<void> {
  await deleteRows(db, "import_mailboxes", { import_id });
  const known = db.selectFrom("mailboxes").select("name").union(db.selectFrom("mailbox_origins").select("name"));
  for (const { name } of options.mailbox === undefined ? await known.execute() : [{ name: options.mailbox }]) {
    const target: Target = { ...options, name, place };
    const found = await findTarget(db, target);
    if (!found) continue;
    // With --each-folder, the import may turn out to have no mail for this mailbox.
    if (options.mailbox !== undefined) await claimTarget(db, target);
    await insertRow(db, "import_mailboxes", { import_id, name, mailbox_id: found.id });
  }
}

/** The id of the mailbox that this name leads to in an import, which is made if it is new. Null if it was deleted. */
export function mailboxOfImport(db: Database, import_id: number, name: string): Promise<number | null> {
  return transact(db, async (db) => {
    const link = await findRow(db, "import_mailboxes", { import_id, name });
    const row = await findRow(db, "imports", { id: import_id });
    const options: ImportOptions | undefined = row && JSON.parse(row.options);
    if (!options || link?.mailbox_id === null) return null;
    if (link && options.mailbox !== undefined) return link.mailbox_id;
    const { id: mailbox_id } = await claimTarget(db, { ...options, name, place: row?.origin });
    if (!link) await insertRow(db, "import_mailboxes", { import_id, name, mailbox_id });
    return link?.mailbox_id ?? mailbox_id;
  });
}
