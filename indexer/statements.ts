// The statements that many tables need.
import type { ExpressionBuilder, Insertable, Kysely, Selectable, Updateable } from "kysely";
import { type Database, inStatements } from "../core/database.ts";
import type { Tables } from "../core/tables.ts";

type Table = keyof Tables;
type Row<Name extends Table> = Selectable<Tables[Name]>;
type AnyTables = Record<string, Record<string, unknown>>;

/** Kysely cannot type a query whose table is a type parameter. */
const untyped = (db: Database) => db as unknown as Kysely<AnyTables>;

/** Kysely's own `and(values)` would pass over a value that is undefined, and so match more rows. */
const having = (values: object) => (eb: ExpressionBuilder<AnyTables, string>) =>
  eb.and(Object.entries(values).map(([column, value]) => eb(column, value === null ? "is" : "=", value)));

/** A row whose columns have these values, if there is one. */
export async function findRow<Name extends Table>(db: Database, table: Name, values: Partial<Row<Name>> = {}) {
  const rows = untyped(db).selectFrom(table as string);
  return (await rows.selectAll().where(having(values)).limit(1).executeTakeFirst()) as Row<Name> | undefined;
}

/** Changes the rows whose columns have these values. */
export async function updateRows<Name extends Table>(
  db: Database,
  table: Name,
  values: Partial<Row<Name>>,
  changes: Updateable<Tables[Name]>,
): Promise<void> {
  await untyped(db)
    .updateTable(table as string)
    .set(changes)
    .where(having(values))
    .execute();
}

/** Takes any number of rows, and leaves out those whose key is taken. */
export async function insertMissing<Name extends Table>(
  db: Database,
  table: Name,
  rows: Insertable<Tables[Name]>[],
): Promise<void> {
  const insert = db.insertInto(table).onConflict((conflict) => conflict.doNothing());
  for (const some of inStatements(rows)) await insert.values(some as never).execute();
}

/** Inserts the row, or else changes the one that has the same values in the columns of `key`. */
export async function upsert<Name extends Table>(
  db: Database,
  table: Name,
  key: (keyof Tables[Name] & string)[],
  row: Insertable<Tables[Name]>,
): Promise<void> {
  const insert = untyped(db)
    .insertInto(table as string)
    .values(row);
  await insert.onConflict((conflict) => conflict.columns(key).doUpdateSet(row)).execute();
}

/** The query for these mailboxes. The id 0 is there because an empty list is not valid SQL everywhere. */
export const mailboxesWith = (db: Database, ids: readonly number[]) =>
  db
    .selectFrom("mailboxes")
    .selectAll()
    .where("id", "in", [0, ...ids]);
