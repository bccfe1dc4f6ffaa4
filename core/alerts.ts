import type { Database } from "./database.ts";

/** Tells the admins. Being one gives no right to read mail, so the text must hold none. */
export async function raiseAlert(db: Database, text: string): Promise<void> {
  await db.insertInto("alerts").values({ text, created_at: Date.now() }).execute();
}
