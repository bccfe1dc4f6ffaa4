import type { Kysely } from "kysely";
import { key, partOf, required } from "./columns.ts";

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  const index = (table: string, column: string) => schema.createIndex(`${table}_by_${column}`).on(table).column(column);
  const statements = [
    schema
      .createTable("briefs")
      .addColumn("user_id", "integer", (column) => partOf("users")(column).primaryKey())
      .addColumn("time", "text", required)
      .addColumn("weekends", "integer", required)
      .addColumn("time_zone", "text", required)
      .addColumn("platform", "text")
      .addColumn("due_at", "bigint", required)
      .addColumn("delivery", "text"),
    schema
      .createTable("dismissals")
      .addColumn("user_id", "integer", partOf("users"))
      .addColumn("message_id", "text", partOf("messages"))
      .addColumn("created_at", "bigint", required)
      .addColumn("until", "bigint")
      .addPrimaryKeyConstraint("dismissals_key", ["user_id", "message_id"]),
    schema
      .createTable("watches")
      .addColumn("id", "integer", (column) => key(column).autoIncrement())
      .addColumn("user_id", "integer", partOf("users"))
      .addColumn("query", "text", required)
      .addColumn("time_zone", "text", required)
      .addColumn("platform", "text")
      .addColumn("created_at", "bigint", required),
    schema
      .createTable("arrivals")
      .addColumn("message_id", "text", (column) => partOf("messages")(column).primaryKey())
      .addColumn("stored_at", "bigint", required),
    schema
      .createTable("watch_matches")
      .addColumn("watch_id", "integer", partOf("watches"))
      .addColumn("mail", "text", required)
      .addColumn("message_id", "text", partOf("messages"))
      .addColumn("stored_at", "bigint", required)
      .addColumn("delivery", "text")
      .addPrimaryKeyConstraint("watch_matches_key", ["watch_id", "mail"]),
    schema.createTable("mailbox_requests").addColumn("who", "text", key).addColumn("created_at", "bigint", required),
    index("dismissals", "message_id"),
    index("watches", "user_id"),
    index("arrivals", "stored_at"),
    index("watch_matches", "message_id"),
    index("watch_matches", "delivery"),
  ];
  for (const statement of statements) await statement.execute();
}
