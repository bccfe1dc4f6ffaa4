import { randomBytes } from "node:crypto";
import { type Kysely, sql } from "kysely";
import { key, optionalPartOf, partOf, required } from "./columns.ts";

export async function up(db: Kysely<unknown>): Promise<void> {
  const table = (name: string) => db.schema.createTable(name);
  const numbered = (name: string) => table(name).addColumn("id", "integer", (column) => key(column).autoIncrement());
  const ofMessage = (name: string) => table(name).addColumn("message_id", "text", partOf("messages"));
  const index = (name: string, ...columns: string[]) =>
    db.schema
      .createIndex(`${name}_by_${columns.join("_")}`)
      .on(name)
      .columns(columns);

  const statements = [
    table("install").addColumn("id", "text", key),
    numbered("mailboxes")
      .addColumn("name", "text", (column) => column.notNull().unique())
      .addColumn("given_owner", "text")
      .addColumn("inferred_owner", "text"),
    table("messages")
      .addColumn("id", "text", key)
      .addColumn("mailbox_id", "integer", partOf("mailboxes"))
      .addColumn("date", "bigint")
      .addColumn("header_id", "text", required)
      .addColumn("subject", "text", required)
      .addColumn("topic", "text", required)
      .addColumn("correspondents", "text", required)
      .addColumn("attachments", "text", required)
      .addColumn("text", "text", required),
    index("messages", "mailbox_id", "topic", "date"),
    ...["header_ids", "header_references"].flatMap((name) => [
      ofMessage(name)
        .addColumn("header_id", "text", required)
        .addPrimaryKeyConstraint(`${name}_key`, ["message_id", "header_id"]),
      index(name, "header_id"),
    ]),
    ofMessage("unindexed").addPrimaryKeyConstraint("unindexed_key", ["message_id"]),
    ofMessage("contacts")
      .addColumn("mailbox_id", "integer", partOf("mailboxes"))
      .addColumn("address", "text", required)
      .addColumn("name", "text", required)
      .addColumn("words", "text", required)
      .addColumn("first_date", "bigint")
      .addColumn("written_to", "integer", required)
      .addColumn("mails", "integer", required)
      .addPrimaryKeyConstraint("contacts_key", ["mailbox_id", "address"]),
    index("contacts", "message_id"),
    ofMessage("definitions")
      .addColumn("term", "text", required)
      .addColumn("meaning", "text", required)
      .addPrimaryKeyConstraint("definitions_key", ["message_id", "term"]),
    index("definitions", "term"),
    table("glossary").addColumn("term", "text", key).addColumn("meaning", "text", required),
    numbered("users")
      .addColumn("email", "text", (column) => column.notNull().unique())
      .addColumn("admin", "integer", required)
      .addColumn("time_zone", "text"),
    table("tokens")
      .addColumn("hash", "text", key)
      .addColumn("user_id", "integer", partOf("users"))
      .addColumn("created_at", "bigint", required),
    table("grants")
      .addColumn("user_id", "integer", partOf("users"))
      .addColumn("mailbox_id", "integer", partOf("mailboxes"))
      .addPrimaryKeyConstraint("grants_key", ["user_id", "mailbox_id"]),
    table("episodes")
      .addColumn("id", "text", key)
      .addColumn("user_id", "integer", optionalPartOf("users"))
      .addColumn("created_at", "bigint", required)
      .addColumn("model", "text", required)
      .addColumn("status", "text", required)
      .addColumn("record", "text", required),
    index("episodes", "user_id", "created_at"),
    ofMessage("episode_messages")
      .addColumn("episode_id", "text", partOf("episodes"))
      .addPrimaryKeyConstraint("episode_messages_key", ["episode_id", "message_id"]),
    index("episode_messages", "message_id"),
    table("votes")
      .addColumn("episode_id", "text", partOf("episodes"))
      .addColumn("user_id", "integer", partOf("users"))
      .addColumn("vote", "text", required)
      .addColumn("correction", "text")
      .addColumn("created_at", "bigint", required)
      .addPrimaryKeyConstraint("votes_key", ["episode_id", "user_id"]),
    table("chat_messages")
      .addColumn("key", "text", required)
      .addColumn("user_id", "integer", partOf("users"))
      .addColumn("episode_id", "text", optionalPartOf("episodes"))
      .addColumn("created_at", "bigint", required)
      .addPrimaryKeyConstraint("chat_messages_key", ["user_id", "key"]),
  ];
  for (const statement of statements) await statement.execute();
  await sql`insert into install (id) values (${randomBytes(6).toString("hex")})`.execute(db);
}
