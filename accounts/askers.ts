import type { Database } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { type Asker, askerOf } from "../core/scope.ts";
import { notifyUser } from "./chat-notices.ts";
import { hasFreshClaims, rightsOf } from "./rights.ts";
import { grantedMailboxes, type User } from "./users.ts";

export interface Narrowing {
  mailbox?: string | undefined;
  asOf?: string | undefined;
  timeZone?: string | undefined;
}

/** Grants are read on every request, so revoking one takes effect at once. A request can only narrow them. */
export async function askerFor(
  db: Database,
  user: User,
  standardZone: string,
  { mailbox, asOf, timeZone }: Narrowing = {},
): Promise<Asker> {
  const granted = await grantedMailboxes(db, user.id);
  const chosen = mailbox === undefined ? granted : granted.filter(({ name }) => name === mailbox.normalize());
  if (mailbox !== undefined && !chosen.length) {
    throw new PostbagError("not_found", "You have no mailbox of this name. GET /v1/me lists yours.");
  }
  const mailboxIds = chosen.map(({ id }) => id);
  return { ...askerOf(mailboxIds, timeZone ?? user.time_zone ?? standardZone, asOf), address: user.email };
}

/** Tells a user, once after each sign-in, that mailboxes which a claim gave are no longer searched. */
export async function tellOfLapsedClaims(db: Database, user: User, publicUrl: string): Promise<void> {
  if (user.claimed_at === null || hasFreshClaims(user)) return;
  const idsIn = (since?: number) =>
    db.selectFrom(rightsOf(db, since)).select("mailbox_id").where("user_id", "=", user.id);
  const lapsed = await db
    .selectFrom("mailboxes")
    .select("name")
    .where("id", "in", idsIn(0).except(idsIn()))
    .orderBy("name")
    .execute();
  if (!lapsed.length) return;
  const text =
    `I am leaving out ${lapsed.map(({ name }) => name).join(", ")}. You have that through a group of your company account, ` +
    `which counts for 12 hours after you sign in. Sign in again at ${publicUrl}`;
  await notifyUser(db, user.id, text, `lapsed:${user.id}:${user.claimed_at}`);
}
