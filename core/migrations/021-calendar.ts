import type { Kysely } from "kysely";
import { partOf, required } from "./columns.ts";

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("events")
    .addColumn("message_id", "text", partOf("messages"))
    .addColumn("position", "integer", required)
    .addColumn("uid", "text", required)
    .addColumn("starts_at", "bigint", required)
    .addColumn("ends_at", "bigint", required)
    .addColumn("version", "text", required)
    .addPrimaryKeyConstraint("events_key", ["message_id", "position"])
    .execute();
  for (const column of ["uid", "ends_at"])
    await db.schema.createIndex(`events_by_${column}`).on("events").column(column).execute();
}
