import { type Kysely, sql } from "kysely";
import { partOf, required } from "./columns.ts";

export async function up(db: Kysely<{ passage_embeddings: object }>): Promise<void> {
  const messages = db.schema.alterTable("messages");
  for (const name of ["bulk", "auto_reply", "conceals"])
    await messages.addColumn(name, "integer", (column) => column.notNull().defaultTo(0)).execute();
  for (const name of ["hidden_text", "annotations", "identity", "item_identity"])
    await messages.addColumn(name, "text").execute();
  await messages.addColumn("received_at", "bigint").execute();
  await sql`create index messages_unidentified on messages (mailbox_id) where identity is null`.execute(db);
  await sql`create index messages_released on messages (mailbox_id, item_identity) where length(id) = 20`.execute(db);

  await db.schema
    .createTable("rereads")
    .addColumn("message_id", "text", (column) => partOf("messages")(column).primaryKey())
    .addColumn("due_at", "bigint", required)
    .execute();
  await sql`insert into rereads (message_id, due_at)
    select message_id, 0 from originals where message_id is not null order by pack, start`.execute(db);
  // Reading again queues the pictures that are left, at their new positions.
  await sql`delete from ocr_queue where message_id in (select message_id from rereads)`.execute(db);
  // Embeddings name their passages by sentence numbers, and lines now end sentences.
  await db.deleteFrom("passage_embeddings").execute();
}
