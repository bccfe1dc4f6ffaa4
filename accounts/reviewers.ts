// A reviewer may read a mailbox's training data while the mailbox is opted in, but may not search it.
import { type Database, transact } from "../core/database.ts";
import { deleteRows, insertMissing } from "../core/statements.ts";
import { mailboxIdOf } from "../indexer/mailboxes.ts";
import { type Actor, POSTBAG, record } from "./audit.ts";
import { tellOwner } from "./owner-notices.ts";
import { userOf } from "./users.ts";

export function setReviewer(db: Database, address: string, mailbox: string, reviews: boolean, by: Actor = POSTBAG) {
  return transact(db, async (db) => {
    const { id: user_id, email } = await userOf(db, address);
    const row = { user_id, mailbox_id: await mailboxIdOf(db, mailbox) };
    const changed = await (reviews ? insertMissing(db, "reviewers", [row]) : deleteRows(db, "reviewers", row));
    if (!changed) return;
    await record(db, by, reviews ? "add reviewer" : "end reviewer", { email, mailbox });
    if (reviews)
      await tellOwner(
        db,
        row.mailbox_id,
        [email],
        (reviewer) => `${reviewer} can now read what training uses of your mailbox ${mailbox}, while it is opted in.`,
      );
  });
}

export async function reviewedMailboxIds(db: Database, userId: number): Promise<number[]> {
  const rows = await db
    .selectFrom("reviewers")
    .innerJoin("training_mailboxes", "training_mailboxes.mailbox_id", "reviewers.mailbox_id")
    .select("reviewers.mailbox_id")
    .where("user_id", "=", userId)
    .where("opted_in", "=", 1)
    .execute();
  return rows.map(({ mailbox_id }) => mailbox_id);
}
