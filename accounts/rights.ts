// Who may read which mailbox now, and who is an admin now.
import { type Selectable, sql } from "kysely";
import type { Database } from "../core/database.ts";
import type { Tables } from "../core/tables.ts";

export type User = Selectable<Tables["users"]>;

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

export async function isOnlyAdmin(db: Database, email: string): Promise<boolean> {
  const admins = await activeAdmins(db);
  return admins.length === 1 && admins[0]?.email === email;
}

/** The groups that a user is in, also by a claim that has lapsed. */
export const groupsOf = (db: Database, userId: number) =>
  db.selectFrom("group_members").innerJoin("groups", "id", "group_id").selectAll().where("user_id", "=", userId);

/** Each way in which a user has a mailbox: through a group, or by a grant if `group_id` is null. Claims count if they were made after `since`. */
export function rightsOf(db: Database, since = Date.now() - CLAIM_MS) {
  const throughGroups = db
    .selectFrom("group_grants")
    .innerJoin("group_members", "group_members.group_id", "group_grants.group_id")
    .innerJoin("users", "users.id", "user_id")
    .select(["user_id", "mailbox_id", "group_grants.group_id"])
    .where(({ eb, or }) => or([eb("by_claim", "=", 0), eb("claimed_at", ">", since)]));
  return db
    .selectFrom("grants")
    .select(["user_id", "mailbox_id", sql<number | null>`null`.as("group_id")])
    .unionAll(throughGroups)
    .as("rights");
}
