// What an import could not read.
import { type Database, inStatements } from "../../../core/database.ts";
import type { Failure } from "./tally.ts";

/**
 * A new failure replaces an earlier one of the same item. `settled` has the places of items that no longer fail,
 * where a place is one mail.
 */
export async function storeFailures(
  db: Database,
  part_id: number,
  failures: (Failure & { place: string })[],
  settled: string[],
): Promise<void> {
  const forget = db.deleteFrom("import_failures").where("part_id", "=", part_id);
  for (const places of inStatements(settled)) await forget.where("place", "in", places).execute();
  for (const names of inStatements(failures.map(({ name }) => name))) await forget.where("name", "in", names).execute();
  for (const some of inStatements(failures.map((failure) => ({ ...failure, part_id }))))
    await db.insertInto("import_failures").values(some).execute();
}

const failedItems = (db: Database, id: number) =>
  db.selectFrom("import_failures").innerJoin("import_parts", "import_parts.id", "part_id").where("import_id", "=", id);

/** The number of items that failed. A tenant's mailboxes that fail as a whole are not among them. */
export async function countFailures(db: Database, id: number): Promise<number> {
  return (await failedItems(db, id).select(db.fn.countAll<number>().as("count")).executeTakeFirstOrThrow()).count;
}

/** The number of different causes for which items failed. */
export async function countCauses(db: Database, id: number): Promise<number> {
  const count = db.fn.count<number>("cause").distinct().as("count");
  return (await failedItems(db, id).select(count).executeTakeFirstOrThrow()).count;
}

/** A tenant's mailboxes that cannot be read, and then the items. */
export async function failuresOf(db: Database, id: number): Promise<Failure[]> {
  const mailboxes = await db
    .selectFrom("import_parts")
    .innerJoin("mailboxes", "mailboxes.id", "mailbox_id")
    .select(["name", "error as cause"])
    .where("import_id", "=", id)
    .where("error", "is not", null)
    .$narrowType<{ cause: string }>()
    .orderBy("name")
    .execute();
  const items = failedItems(db, id).select(["name", "cause"]).orderBy("part_id").orderBy("import_failures.id");
  return [...mailboxes, ...(await items.execute())];
}
