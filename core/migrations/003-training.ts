import type { Kysely } from "kysely";
import { key, partOf, required } from "./columns.ts";

export async function up(db: Kysely<unknown>): Promise<void> {
  const table = (name: string) => db.schema.createTable(name);
  const numbered = (name: string) => table(name).addColumn("id", "integer", (column) => key(column).autoIncrement());
  const ofRun = (name: string) => table(name).addColumn("run_id", "integer", partOf("runs"));
  const index = (name: string, ...columns: string[]) =>
    db.schema.createIndex(`${name}_by_${columns[0]}`).on(name).columns(columns);

  const statements = [
    numbered("runs")
      .addColumn("state", "text", required)
      .addColumn("active", "integer", (column) => column.unique())
      .addColumn("created_at", "bigint", required)
      .addColumn("holder", "text")
      .addColumn("seen_at", "bigint", required)
      .addColumn("plan", "text", required)
      .addColumn("standing", "text", required)
      .addColumn("withdrawn", "text")
      .addColumn("stale", "integer", (column) => column.notNull().defaultTo(0)),
    ofRun("run_steps")
      .addColumn("step", "integer", required)
      .addColumn("record", "text", required)
      .addPrimaryKeyConstraint("run_steps_key", ["run_id", "step"]),
    ofRun("run_episodes")
      .addColumn("episode_id", "text", (column) => partOf("episodes")(column).primaryKey())
      .addColumn("purpose", "text", required)
      .addColumn("step", "integer", required)
      .addColumn("exercise_id", "text", required)
      .addColumn("mark", "text", required),
    index("run_episodes", "run_id", "purpose", "step"),
    ofRun("run_mailboxes")
      .addColumn("mailbox_id", "integer", partOf("mailboxes"))
      .addPrimaryKeyConstraint("run_mailboxes_key", ["run_id", "mailbox_id"]),
    ofRun("run_messages")
      .addColumn("message_id", "text", partOf("messages"))
      .addPrimaryKeyConstraint("run_messages_key", ["run_id", "message_id"]),
    index("run_messages", "message_id"),
    ofRun("adapters")
      .addColumn("name", "text", key)
      .addColumn("base_model", "text", required)
      .addColumn("prompt_version", "text", required)
      .addColumn("objection", "text")
      .addColumn("created_at", "bigint", required),
    numbered("promotions")
      .addColumn("adapter", "text", (column) => column.references("adapters.name").onDelete("cascade"))
      .addColumn("created_at", "bigint", required),
    numbered("alerts").addColumn("text", "text", required).addColumn("created_at", "bigint", required),
  ];
  for (const statement of statements) await statement.execute();
}
