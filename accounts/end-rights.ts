import type { Database } from "../core/database.ts";
import type { Actor } from "./audit.ts";
import { revoke } from "./grants.ts";
import { removeMember } from "./groups.ts";
import { setReviewer } from "./reviewers.ts";
import { groupsOf } from "./rights.ts";
import { addUser, type User } from "./users.ts";

/** Ends a user's admin role, groups, grants and reviews, as when their address passes on. Returns those, in words. */
export async function endAllRights(db: Database, { id, email, admin }: User, by: Actor): Promise<string[]> {
  const mailboxesIn = (table: "grants" | "reviewers") =>
    db.selectFrom(table).innerJoin("mailboxes", "id", "mailbox_id").select("name").where("user_id", "=", id).execute();
  const ended = admin ? ["the admin role"] : [];
  await addUser(db, { email, admin: false }, by);
  for (const { name } of await groupsOf(db, id).execute()) {
    await removeMember(db, name, email, by);
    ended.push(`the group ${name}`);
  }
  for (const { name } of await mailboxesIn("grants")) {
    await revoke(db, email, name, by);
    ended.push(`the mailbox ${name}`);
  }
  for (const { name } of await mailboxesIn("reviewers")) {
    await setReviewer(db, email, name, false, by);
    ended.push(`the review of ${name}`);
  }
  return ended;
}
