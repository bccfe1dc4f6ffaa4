import type { Kysely } from "kysely";

/** The starter adapter has no run and so no row in `adapters`. Its promotion names no adapter, and has this flag. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .alterTable("promotions")
    .addColumn("starter", "integer", (column) => column.notNull().defaultTo(0))
    .execute();
}
