import { type Kysely, sql } from "kysely";
import { key } from "./columns.ts";

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema.createTable("checkups").addColumn("due_at", "bigint", key).addColumn("record", "text").execute();
  // PostgreSQL cannot index a longer one. The subject stays whole.
  await sql`update messages set topic = substr(topic, 1, 600) where length(topic) > 600`.execute(db);
}
