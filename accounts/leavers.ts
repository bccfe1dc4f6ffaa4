import { raiseAlert } from "../core/alerts.ts";
import { type Database, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { updateRows } from "../core/statements.ts";
import { DAY_MS } from "../core/time.ts";
import { DIRECTORY_GRACE_HOURS } from "../indexer/ingest/limits.ts";
import { type Actor, record } from "./audit.ts";
import { isOnlyAdmin } from "./rights.ts";
import { addUser, type User, userByEmail } from "./users.ts";

export const DIRECTORY: Actor = { actor: "The directory", via: "directory" };

/** A reporter says it again at each sync, and admins are told once a day. */
async function refuseToOffboard(db: Database, email: string, reporter: Actor): Promise<void> {
  const text = `${reporter.actor} reports that ${email} has left. They are the only admin, and keep their access until someone else is made one.`;
  const recent = db
    .selectFrom("alerts")
    .select("id")
    .where("created_at", ">", Date.now() - DAY_MS);
  if (await recent.where("text", "=", text).executeTakeFirst()) return;
  await raiseAlert(db, text);
  await record(db, reporter, "offboard", { email }, "refused");
}

/**
 * Deactivates someone who has left, and ends their tokens, sessions and chat links, with all that was made with them.
 * Their grants and history stay. Returns false if the address is no user's, or was deactivated already. The only
 * admin stays, so that nobody is locked out: that returns "refused", and the caller tries again at its next sync.
 */
export function offboard(db: Database, email: string, reporter: Actor = DIRECTORY): Promise<boolean | "refused"> {
  return transact(db, async (db) => {
    const user = await userByEmail(db, email);
    if (!user || user.deactivated) return false;
    if (await isOnlyAdmin(db, user.email)) return refuseToOffboard(db, user.email, reporter).then(() => "refused");
    await addUser(db, { email: user.email, active: false }, reporter);
    return true;
  });
}

/**
 * Offboards those whose chat account has been deactivated since the last report. It happens once for each deactivation,
 * so that an admin can activate someone who has only left the chat.
 */
export async function followChatMembers(db: Database, members: { email: string; left: boolean }[], reporter: Actor) {
  for (const { email, left } of members) {
    const user = await userByEmail(db, email);
    if (!user || Boolean(user.left_chat) === left) continue;
    await transact(db, async (db) => {
      if (left && (await offboard(db, email, reporter)) === "refused") return;
      await updateRows(db, "users", { id: user.id }, { left_chat: Number(left) });
    });
  }
}

/** Refuses someone whose tenant's directory has long been failing, as they may have left. Nothing of theirs is ended. */
export async function requireConfirmed(db: Database, { email }: Pick<User, "email">): Promise<void> {
  const failing = db
    .selectFrom("import_parts")
    .select("import_id")
    .where("mailbox_id", "is", null)
    .where("error", "is not", null);
  const tenant = await db
    .selectFrom("imports")
    .select("origin")
    .where("directory_read_at", "<", Date.now() - DIRECTORY_GRACE_HOURS * 3_600_000)
    .where("id", "in", failing)
    .where(
      "origin",
      "in",
      db.selectFrom("tenant_members").select("tenant").where("address", "=", email).where("active", "=", 1),
    )
    .executeTakeFirst();
  if (!tenant) return;
  throw new PostbagError(
    "forbidden",
    `The directory of ${tenant.origin} has not been readable for ${DIRECTORY_GRACE_HOURS} hours, so it cannot confirm your account. ` +
      "Your access returns once an admin has mended that source on the server: `postbag sources list` says why it fails.",
  );
}
