import type { Kysely } from "kysely";
import { key, partOf, required } from "./columns.ts";

export async function up(db: Kysely<unknown>): Promise<void> {
  const table = (name: string) => db.schema.createTable(name);
  const numbered = (name: string) => table(name).addColumn("id", "integer", (column) => key(column).autoIncrement());
  const ofGroup = (name: string, column: string, parent: string) =>
    table(name)
      .addColumn("group_id", "integer", partOf("groups"))
      .addColumn(column, "integer", partOf(parent))
      .addPrimaryKeyConstraint(`${name}_key`, ["group_id", column]);
  const index = (name: string, ...columns: string[]) =>
    db.schema.createIndex(`${name}_by_${columns[0]}`).on(name).columns(columns);

  const statements = [
    db.schema.alterTable("users").addColumn("deactivated", "integer", (column) => column.notNull().defaultTo(0)),
    db.schema.alterTable("votes").addColumn("reason", "text"),
    numbered("groups").addColumn("name", "text", (column) => column.notNull().unique()),
    ofGroup("group_members", "user_id", "users"),
    ofGroup("group_grants", "mailbox_id", "mailboxes"),
    table("discord_accounts")
      .addColumn("id", "text", key)
      .addColumn("user_id", "integer", (column) => partOf("users")(column).unique()),
    table("link_codes")
      .addColumn("hash", "text", key)
      .addColumn("user_id", "integer", partOf("users"))
      .addColumn("expires_at", "bigint", required),
    table("chat_jobs")
      .addColumn("key", "text", key)
      .addColumn("platform", "text", required)
      .addColumn("account", "text")
      .addColumn("payload", "text")
      .addColumn("attempts", "integer", required)
      .addColumn("held_until", "bigint")
      .addColumn("created_at", "bigint", required),
    index("chat_jobs", "held_until"),
    index("chat_jobs", "account", "created_at"),
    index("chat_jobs", "created_at"),
    index("chat_messages", "episode_id"),
    numbered("audit")
      .addColumn("created_at", "bigint", required)
      .addColumn("actor", "text", required)
      .addColumn("via", "text", required)
      .addColumn("action", "text", required)
      .addColumn("outcome", "text", required),
  ];
  for (const statement of statements) await statement.execute();
}
