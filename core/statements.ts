// The statements that many tables need. `values` picks the rows whose columns have all of those values.
import type { ExpressionBuilder, Insertable, Kysely, Selectable, Updateable } from "kysely";
import { type Database, inStatements } from "./database.ts";
import type { Tables } from "./tables.ts";

type Table = keyof Tables;
type Row<Name extends Table> = Selectable<Tables[Name]>;
type Values<Name extends Table> = Partial<Row<Name>>;
type NewRow<Name extends Table> = Insertable<Tables[Name]>;
type Changes<Name extends Table> = Updateable<Tables[Name]>;
type AnyTables = Record<string, Record<string, unknown>>;

/** Kysely cannot type a query whose table is a type parameter, or is known only by its name. */
export const untyped = (db: Database) => db as unknown as Kysely<AnyTables>;

/** Kysely's own `and(values)` would pass over a value that is undefined, and so match more rows. */
const having = (values: object) => (eb: ExpressionBuilder<AnyTables, string>) =>
  eb.and(Object.entries(values).map(([column, value]) => eb(column, value === null ? "is" : "=", value)));

/** One of the rows, if there is any. */
export async function findRow<Name extends Table>(db: Database, table: Name, values: Values<Name> = {}) {
  const rows = untyped(db).selectFrom<string>(table).where(having(values));
  return (await rows.selectAll().limit(1).executeTakeFirst()) as Row<Name> | undefined;
}

export async function countRows<Name extends Table>(db: Database, table: Name, values?: Values<Name>) {
  const all = untyped(db).selectFrom<string>(table);
  // SQLite counts a whole table faster if the statement has no condition at all.
  const rows = values ? all.where(having(values)) : all;
  return (await rows.select(({ fn }) => fn.countAll<number>().as("count")).executeTakeFirstOrThrow()).count;
}

export async function insertRow<Name extends Table>(db: Database, table: Name, row: NewRow<Name>) {
  await untyped(db).insertInto<string>(table).values(row).execute();
}

/** Takes any number of rows, and leaves out those whose key is taken. Returns how many it has added. */
export async function insertMissing<Name extends Table>(db: Database, table: Name, rows: NewRow<Name>[]) {
  const insert = db.insertInto(table).onConflict((conflict) => conflict.doNothing());
  let added = 0;
  for (const some of inStatements(rows))
    added += Number((await insert.values(some as never).executeTakeFirstOrThrow()).numInsertedOrUpdatedRows);
  return added;
}

/** Inserts the row, or else changes the one that has the same values in the columns of `key`. */
export async function upsert<Name extends Table>(
  db: Database,
  table: Name,
  key: (keyof Tables[Name] & string)[],
  row: NewRow<Name>,
  changes?: Changes<Name>,
) {
  const insert = untyped(db).insertInto<string>(table).values(row);
  await insert.onConflict((conflict) => conflict.columns(key).doUpdateSet(changes ?? row)).execute();
}

/** Returns whether there was such a row. */
export async function updateRows<Name extends Table>(
  db: Database,
  table: Name,
  values: Values<Name>,
  changes: Changes<Name>,
) {
  const update = untyped(db).updateTable<string>(table).where(having(values));
  return (await update.set(changes).executeTakeFirstOrThrow()).numUpdatedRows > 0;
}

/** Returns whether there was such a row. */
export async function deleteRows<Name extends Table>(db: Database, table: Name, values: Values<Name>) {
  const deletion = untyped(db).deleteFrom<string>(table).where(having(values));
  return (await deletion.executeTakeFirstOrThrow()).numDeletedRows > 0;
}
