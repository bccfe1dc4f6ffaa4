// What each run has trained on, so that its adapters can be retired or flagged when that has to be forgotten.
import type { Database } from "../../core/database.ts";
import { insertMissing, updateRows } from "../../core/statements.ts";

export async function noteTrainedOn(
  db: Database,
  run_id: number,
  { mailboxIds, messageIds }: { mailboxIds: number[]; messageIds: string[] },
): Promise<void> {
  const mailboxes = [...new Set(mailboxIds)].map((mailbox_id) => ({ run_id, mailbox_id }));
  await insertMissing(db, "run_mailboxes", mailboxes);
  const messages = [...new Set(messageIds)].map((message_id) => ({ run_id, message_id }));
  await insertMissing(db, "run_messages", messages);
}

/** A run that goes on from an adapter inherits all that the adapter's own run trained on. */
export async function inheritTrainedOn(db: Database, run: number, parent: number): Promise<void> {
  const mailboxes = await db.selectFrom("run_mailboxes").selectAll().where("run_id", "=", parent).execute();
  const messages = await db.selectFrom("run_messages").selectAll().where("run_id", "=", parent).execute();
  await noteTrainedOn(db, run, {
    mailboxIds: mailboxes.map(({ mailbox_id }) => mailbox_id),
    messageIds: messages.map(({ message_id }) => message_id),
  });
  const { stale } = await db.selectFrom("runs").select("stale").where("id", "=", parent).executeTakeFirstOrThrow();
  await updateRows(db, "runs", { id: run }, { stale });
}
