// Writes that may find their work done already. Each returns whether it has changed anything.
import type { Insertable, Selectable } from "kysely";
import type { Database } from "../core/database.ts";
import type { AnyDatabase } from "../core/engines/engine.ts";
import type { Tables } from "../core/tables.ts";

/** Adds those of the rows that are not there yet. */
export async function addRows<Name extends keyof Tables>(db: Database, table: Name, rows: Insertable<Tables[Name]>[]) {
  if (!rows.length) return false;
  const insert = (db as unknown as AnyDatabase).insertInto<string>(table).values(rows);
  const result = await insert.onConflict((conflict) => conflict.doNothing()).executeTakeFirstOrThrow();
  return Boolean(result.numInsertedOrUpdatedRows);
}

/** Deletes the rows that have all of these values. */
export async function deleteRows<Name extends keyof Tables>(
  db: Database,
  table: Name,
  values: Partial<Selectable<Tables[Name]>>,
) {
  const deletion = (db as unknown as AnyDatabase).deleteFrom<string>(table).where(({ and }) => and(values));
  return (await deletion.executeTakeFirstOrThrow()).numDeletedRows > 0;
}
