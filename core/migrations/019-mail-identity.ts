import type { Kysely } from "kysely";

export async function up(db: Kysely<{ passage_embeddings: object; ocr_queue: object }>): Promise<void> {
  const messages = db.schema.alterTable("messages");
  for (const name of ["bulk", "auto_reply", "conceals"])
    await messages.addColumn(name, "integer", (column) => column.notNull().defaultTo(0)).execute();
  for (const name of ["hidden_text", "annotations"]) await messages.addColumn(name, "text").execute();
  await messages.addColumn("received_at", "bigint").execute();
  // Embeddings name their passages by sentence numbers, and lines now end sentences.
  await db.deleteFrom("passage_embeddings").execute();
}
