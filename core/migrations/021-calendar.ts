import { type Kysely, sql } from "kysely";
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
  await sql`
    create index messages_with_unread_files on messages (mailbox_id, date, id)
    where (attachments like '%"unreadable":%' or (attachments <> '[]' and attachment_texts is null))`.execute(db);
}
