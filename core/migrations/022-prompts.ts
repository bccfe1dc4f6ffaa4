import type { Kysely } from "kysely";
import { required } from "./columns.ts";

interface Tables {
  promotions: { id: number; adapter: string | null };
  alerts: { text: string; created_at: number };
}

/** Earlier adapters have no stored prompt, so they stay listed but are not served. The admins are told if one was live. */
export async function up(db: Kysely<Tables>): Promise<void> {
  await db.schema
    .createTable("prompts")
    .addColumn("version", "text", (column) => column.primaryKey())
    .addColumn("record", "text", required)
    .execute();
  const live = await db.selectFrom("promotions").select("adapter").orderBy("id", "desc").executeTakeFirst();
  if (!live?.adapter) return;
  const text = `${live.adapter} was trained before Postbag used tool calls, so the base model answers in its place. Retrain to get an adapter again. Your golden questions and votes are kept.`;
  await db.insertInto("alerts").values({ text, created_at: Date.now() }).execute();
}
