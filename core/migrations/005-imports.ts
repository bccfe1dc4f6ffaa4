import type { Kysely } from "kysely";
import { key, optionalPartOf, partOf, required } from "./columns.ts";

export async function up(db: Kysely<unknown>): Promise<void> {
  const table = (name: string) => db.schema.createTable(name);
  const numbered = (name: string) => table(name).addColumn("id", "integer", (column) => key(column).autoIncrement());
  const index = (name: string, ...columns: string[]) =>
    db.schema
      .createIndex(`${name}_by_${columns.join("_")}`)
      .on(name)
      .columns(columns);
  const mailboxes = db.schema.alterTable("mailboxes");

  const statements = [
    db.schema.alterTable("messages").addColumn("attachment_texts", "text"),
    index("messages", "mailbox_id", "date"),
    mailboxes.addColumn("hold", "text"),
    mailboxes.addColumn("retention_days", "integer"),
    mailboxes.addColumn("imported_at", "bigint"),
    mailboxes.addColumn("contacts_stale", "integer", (column) => column.notNull().defaultTo(0)),
    table("deleted_messages").addColumn("id", "text", key).addColumn("mailbox_id", "integer", partOf("mailboxes")),
    table("unindexing").addColumn("message_id", "text", key),
    numbered("imports")
      .addColumn("created_at", "bigint", required)
      .addColumn("origin", "text", required)
      .addColumn("options", "text", required)
      .addColumn("every_seconds", "integer")
      .addColumn("secret", "text")
      .addColumn("mailbox_id", "integer", optionalPartOf("mailboxes")),
    numbered("import_parts")
      .addColumn("import_id", "integer", partOf("imports"))
      .addColumn("work", "text", required)
      .addColumn("cursor", "text")
      .addColumn("tally", "text", required)
      .addColumn("due_at", "bigint")
      .addColumn("holder", "text")
      .addColumn("attempts", "integer", (column) => column.notNull().defaultTo(0))
      .addColumn("finished_at", "bigint")
      .addColumn("error", "text"),
    index("import_parts", "due_at"),
    index("import_parts", "import_id"),
    numbered("import_failures")
      .addColumn("part_id", "integer", partOf("import_parts"))
      .addColumn("place", "text", required)
      .addColumn("name", "text", required)
      .addColumn("cause", "text", required),
    index("import_failures", "part_id"),
  ];
  for (const statement of statements) await statement.execute();
}
