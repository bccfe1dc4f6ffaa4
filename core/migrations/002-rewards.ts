import type { Kysely } from "kysely";
import { key, optionalPartOf, partOf, required } from "./columns.ts";

export async function up(db: Kysely<unknown>): Promise<void> {
  const table = (name: string) => db.schema.createTable(name);
  const numbered = (name: string) => table(name).addColumn("id", "integer", (column) => key(column).autoIncrement());
  const keyedBy = (name: string, column: string, parent: string) =>
    table(name).addColumn(column, parent === "mailboxes" ? "integer" : "text", (column) =>
      partOf(parent)(column).primaryKey(),
    );
  const index = (name: string, column: string) => db.schema.createIndex(`${name}_by_${column}`).on(name).column(column);

  const statements = [
    keyedBy("training_mailboxes", "mailbox_id", "mailboxes")
      .addColumn("opted_in", "integer", required)
      .addColumn("split", "text"),
    table("golden_questions")
      .addColumn("id", "text", key)
      .addColumn("mailbox_id", "integer", partOf("mailboxes"))
      .addColumn("split", "text", required)
      .addColumn("origin", "text", required)
      .addColumn("record", "text", required),
    table("golden_messages")
      .addColumn("golden_id", "text", partOf("golden_questions"))
      .addColumn("message_id", "text", partOf("messages"))
      .addPrimaryKeyConstraint("golden_messages_key", ["golden_id", "message_id"]),
    index("golden_messages", "message_id"),
    keyedBy("taught_messages", "message_id", "messages"),
    keyedBy("tasks", "episode_id", "episodes")
      .addColumn("user_id", "integer", partOf("users"))
      .addColumn("kind", "text", required)
      .addColumn("state", "text", required)
      .addColumn("answer", "text")
      .addColumn("message_id", "text", optionalPartOf("messages")),
    index("tasks", "state"),
    index("tasks", "message_id"),
    table("judgements").addColumn("key", "text", key).addColumn("holds", "integer", required),
    keyedBy("verdicts", "episode_id", "episodes")
      .addColumn("judge", "text", required)
      .addColumn("verdict", "text", required)
      .addColumn("golden", "text", required),
    table("rewards")
      .addColumn("episode_id", "text", partOf("episodes"))
      .addColumn("term", "text", required)
      .addColumn("value", "double precision", required)
      .addColumn("weight", "double precision", required)
      .addPrimaryKeyConstraint("rewards_key", ["episode_id", "term"]),
    numbered("reward_events")
      .addColumn("kind", "text", required)
      .addColumn("episode_id", "text", partOf("episodes"))
      .addColumn("created_at", "bigint", required)
      .addColumn("handled", "integer", (column) => column.notNull().defaultTo(0)),
    index("reward_events", "handled"),
    index("reward_events", "episode_id"),
    table("calibrations")
      .addColumn("judge", "text", key)
      .addColumn("created_at", "bigint", required)
      .addColumn("record", "text", required),
    table("choices")
      .addColumn("better_id", "text", partOf("episodes"))
      .addColumn("worse_id", "text", partOf("episodes"))
      .addPrimaryKeyConstraint("choices_key", ["better_id", "worse_id"]),
    table("imported_pairs").addColumn("id", "text", key).addColumn("record", "text", required),
    numbered("preference_models").addColumn("created_at", "bigint", required).addColumn("record", "text", required),
  ];
  for (const statement of statements) await statement.execute();
}
