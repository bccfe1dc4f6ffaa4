import { type Kysely, sql } from "kysely";
import { key, partOf, required } from "./columns.ts";

const BATCH_EPISODES = 500;

type Episodes = { episodes: { id: string; user_id: number | null; record: string; ms: number | null } };

async function copyTimes(db: Kysely<Episodes>): Promise<void> {
  const asked = db.selectFrom("episodes").select(["id", "record"]).where("user_id", "is not", null);
  for (let after = ""; ; ) {
    const rows = await asked.where("id", ">", after).orderBy("id").limit(BATCH_EPISODES).execute();
    if (!rows.length) return;
    for (const { id, record } of rows) {
      await sql`update episodes set ms = ${JSON.parse(record).ms ?? null} where id = ${id}`.execute(db);
      after = id;
    }
  }
}

export async function up(db: Kysely<Episodes>): Promise<void> {
  const table = (name: string) => db.schema.createTable(name);
  const statements = [
    table("console_keys")
      .addColumn("hash", "text", key)
      .addColumn("user_id", "integer", partOf("users"))
      .addColumn("kind", "text", required)
      .addColumn("from_chat", "integer", required)
      .addColumn("expires_at", "bigint", required),
    table("reviewers")
      .addColumn("user_id", "integer", partOf("users"))
      .addColumn("mailbox_id", "integer", partOf("mailboxes"))
      .addPrimaryKeyConstraint("reviewers_key", ["user_id", "mailbox_id"]),
    table("labels")
      .addColumn("episode_id", "text", (column) => partOf("episodes")(column).primaryKey())
      .addColumn("correct", "integer", required),
    db.schema.alterTable("tasks").addColumn("voted_answer", "text"),
    db.schema.alterTable("episodes").addColumn("ms", "integer"),
    // It holds all that the usage figures need, so they never read an episode's long record.
    db.schema.createIndex("episodes_by_created_at").on("episodes").columns(["created_at", "user_id", "status", "ms"]),
    db.schema.createIndex("votes_by_created_at").on("votes").columns(["created_at", "vote"]),
  ];
  for (const statement of statements) await statement.execute();
  await copyTimes(db);
}
