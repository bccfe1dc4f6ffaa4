// Who may read which mailbox now, and who is an admin now.
import type { Database } from "../core/database.ts";
import type { User } from "./users.ts";

/**
 * The OpenID provider does not report what it takes away. So the groups and the admin role that its claims gave count
 * only for this long after it last stated them, which is also how long a session lasts.
 */
export const CLAIM_MS = 12 * 60 * 60_000;

export const hasFreshClaims = ({ claimed_at }: User): boolean => (claimed_at ?? 0) > Date.now() - CLAIM_MS;

export const isAdmin = (user: User): boolean => Boolean(user.admin) && (!user.admin_by_claim || hasFreshClaims(user));

export async function activeAdmins(db: Database): Promise<User[]> {
  const admins = db.selectFrom("users").selectAll().where("admin", "=", 1).where("deactivated", "=", 0);
  return (await admins.orderBy("email").execute()).filter(isAdmin);
}

/** Pairs of `user_id` and `mailbox_id`, by a grant or through a group. Claims count if they were made after `since`. */
export function rightsOf(db: Database, since = Date.now() - CLAIM_MS) {
  const throughGroups = db
    .selectFrom("group_grants")
    .innerJoin("group_members", "group_members.group_id", "group_grants.group_id")
    .innerJoin("users", "users.id", "user_id")
    .select(["user_id", "mailbox_id"])
    .where(({ eb, or }) => or([eb("by_claim", "=", 0), eb("claimed_at", ">", since)]));
  return db.selectFrom("grants").select(["user_id", "mailbox_id"]).unionAll(throughGroups).as("rights");
}
