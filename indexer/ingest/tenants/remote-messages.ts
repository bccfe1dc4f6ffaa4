// Which mail of a tenant each message is. That spares fetching it again, gives its link, and shows when it is deleted.
import type { Database } from "../../../core/database.ts";
import { findRow, upsert } from "../../../core/statements.ts";
import type { RemoteMail, Removal } from "./tenant.ts";

/** `messageId` is given for a mail that has just been fetched and stored. */
export type RemoteChange = { present: RemoteMail; messageId?: string | undefined } | { removed: Removal };

export async function knownRemoteIds(db: Database, mailboxId: number, mails: RemoteMail[]): Promise<Set<string>> {
  if (!mails.length) return new Set();
  const ids = mails.map(({ id }) => id);
  const known = db.selectFrom("remote_messages").select("remote_id").where("mailbox_id", "=", mailboxId);
  const rows = await known.where("remote_id", "in", ids).execute();
  return new Set(rows.map(({ remote_id }) => remote_id));
}

export async function recordRemoteChange(db: Database, mailbox_id: number, change: RemoteChange): Promise<void> {
  const update = db.updateTable("remote_messages").where("mailbox_id", "=", mailbox_id);
  if ("removed" in change) {
    // A mail that has been seen in another folder since was moved, and stays.
    const { folder, id } = change.removed;
    const inFolder = update.set({ gone: 1 }).where("folder", "=", folder);
    await (id === undefined ? inFolder.where("gone", "=", 0) : inFolder.where("remote_id", "=", id)).execute();
    return;
  }
  const { id: remote_id, folder, link, isTrashed } = change.present;
  const seen = { folder, gone: Number(Boolean(isTrashed)), link: link?.startsWith("https://") ? link : undefined };
  if (!change.messageId) await update.set(seen).where("remote_id", "=", remote_id).execute();
  else {
    const row = { ...seen, mailbox_id, remote_id, message_id: change.messageId };
    await upsert(db, "remote_messages", ["mailbox_id", "remote_id"], row, seen);
  }
}

/** Where a message opens in Outlook or Gmail, if it is still there. */
export const linkOf = async (db: Database, message_id: string): Promise<string | undefined> =>
  (await findRow(db, "remote_messages", { message_id, gone: 0 }))?.link ?? undefined;

/** A mailbox's messages of which the tenant has no copy left. That is certain only right after a whole sync. */
export const deletedAtSource = (db: Database, mailboxId: number, limit: number) =>
  db
    .selectFrom("remote_messages as copy")
    .select(["copy.message_id as id", "copy.mailbox_id"])
    .distinct()
    .where("copy.mailbox_id", "=", mailboxId)
    .where("copy.gone", "=", 1)
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom("remote_messages as other")
            .select("other.gone")
            .whereRef("other.message_id", "=", "copy.message_id")
            .where("other.gone", "=", 0),
        ),
      ),
    )
    .limit(limit)
    .execute();
