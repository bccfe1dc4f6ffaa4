// Which answer each chat message holds. It is stored here so that a bot keeps no state and can restart at any time.
import type { Database } from "../core/database.ts";
import { deleteRows, insertMissing } from "../core/statements.ts";

/** Returns true only to the first caller for this user and key. */
export const claimKey = (db: Database, user_id: number, key: string): Promise<boolean> =>
  insertMissing(db, "chat_messages", [{ key, user_id, created_at: Date.now() }]).then(Boolean);

export async function linkAnswer(db: Database, user_id: number, keys: string[], episode_id: string): Promise<void> {
  const link = { episode_id, created_at: Date.now() };
  await db
    .insertInto("chat_messages")
    .values([...new Set(keys)].sort().map((key) => ({ key, user_id, ...link })))
    .onConflict((conflict) => conflict.columns(["user_id", "key"]).doUpdateSet(link))
    .execute();
}

export async function forgetKey(db: Database, userId: number, key: string): Promise<void> {
  await deleteRows(db, "chat_messages", { user_id: userId, key });
}

export async function linkedAnswer(db: Database, userId: number, key: string, withinSeconds?: number) {
  const link = await db
    .selectFrom("chat_messages")
    .select("episode_id")
    .where("user_id", "=", userId)
    .where("key", "=", key)
    .where("created_at", ">", withinSeconds ? Date.now() - withinSeconds * 1000 : 0)
    .executeTakeFirst();
  return link?.episode_id ?? null;
}
