import type { Database } from "../core/database.ts";

/** What lets its holder act as a user, and can be made with another user's token or session. */
const ISSUED = ["tokens", "chat_accounts", "link_codes", "console_keys"] as const;

/**
 * Ends a user's tokens, sessions, link codes and linked chat accounts, and the OpenID provider's tokens for them, and their
 * brief and watches. Whoever held one of these may have made credentials for other users, and further ones with those, so they end too. Returns
 * those other users' addresses. The caller holds a transaction.
 */
export async function endCredentials(db: Database, userId: number): Promise<string[]> {
  await db.updateTable("users").set({ revoked_at: Date.now() }).where("id", "=", userId).execute();
  for (const table of [...ISSUED, "briefs", "watches"] as const)
    await db.deleteFrom(table).where("user_id", "=", userId).execute();
  const exposed = new Set([userId]);
  // The set grows while it is walked.
  for (const id of exposed) {
    await db.deleteFrom("console_keys").where("user_id", "=", id).execute();
    for (const table of ISSUED) {
      const ended = await db.deleteFrom(table).where("issued_by", "=", id).returning("user_id").execute();
      // An unused code has let nobody in.
      if (table !== "link_codes") for (const { user_id } of ended) exposed.add(user_id);
    }
  }
  const users = await db
    .selectFrom("users")
    .select(["id", "email"])
    .where("id", "in", [...exposed])
    .orderBy("email")
    .execute();
  return users.flatMap(({ id, email }) => (id === userId ? [] : [email]));
}
