// Mail that Postbag deletes by itself: what is past its mailbox's retention period, or gone from its tenant.
import { type Database, scrub, transact } from "../../core/database.ts";
import { deletedAtSource } from "../../indexer/ingest/tenants/remote-messages.ts";
import { EARLIEST_REAL_DATE, expiryOf, mayExpire } from "../../indexer/keeping.ts";
import { record } from "../audit.ts";
import { nameOfMailbox } from "./holds.ts";
import { eraseMessages, type MessageKey, withoutHeld } from "./messages.ts";

/** Keeps transactions short, so that questions are still answered while years of mail go. */
const ERASED_AT_ONCE = 2000;
const ALL = Number.MAX_SAFE_INTEGER;

type Finder = (db: Database, mailboxId: number, limit: number) => Promise<MessageKey[]>;

/** A sender's clock may be wrong, so a mail must also have been received that long ago. */
const pastRetention: Finder = async (db, mailboxId, limit) => {
  const expiry = await expiryOf(db, mailboxId);
  if (expiry === undefined) return [];
  return db
    .selectFrom("messages")
    .select(["id", "mailbox_id"])
    .where("mailbox_id", "=", mailboxId)
    .where("date", "<", expiry)
    .where(({ between, fn }) => between(fn.coalesce("received_at", "date"), EARLIEST_REAL_DATE, expiry))
    .limit(limit)
    .execute();
};

const goneFromTenant: Finder = async (db, mailboxId, limit) =>
  (await mayExpire(db, mailboxId)) ? deletedAtSource(db, mailboxId, limit) : [];

/** Deletes one batch. Returns whether there was any. */
async function eraseSome(db: Database, mailboxId: number, find: Finder, actor: string): Promise<boolean> {
  const isErased = await transact(db, async (db) => {
    const first = await find(db, mailboxId, ERASED_AT_ONCE);
    let due = await withoutHeld(db, first);
    // Mail that held answers quote may fill a whole batch.
    if (!due.length && first.length === ERASED_AT_ONCE)
      due = (await withoutHeld(db, await find(db, mailboxId, ALL))).slice(0, ERASED_AT_ONCE);
    if (!due.length) return false;
    await eraseMessages(db, due);
    await record(db, { actor, via: "worker" }, "delete mails", {
      count: due.length,
      mailbox: await nameOfMailbox(db, mailboxId),
    });
    return true;
  });
  if (isErased) await scrub(db);
  return isErased;
}

/** Deletes some of the mail that is past its mailbox's retention period. Returns whether there was any. */
export async function expireMail(db: Database): Promise<boolean> {
  // When a mail of an earlier release was received is known only once it has been read again.
  const unread = db
    .selectFrom("rereads")
    .innerJoin("messages", "id", "message_id")
    .select("mailbox_id")
    .where("due_at", "=", 0);
  const expiring = db
    .selectFrom("mailboxes")
    .select("id")
    .where("retention_days", "is not", null)
    .where("id", "not in", unread);
  for (const { id } of await expiring.execute())
    if ((await pastRetention(db, id, 1)).length && (await eraseSome(db, id, pastRetention, "retention"))) return true;
  return false;
}

/** Deletes the mail that a tenant's mailbox no longer has. Under a legal hold it stays, until a sync after that is lifted. */
export async function followDeletions(db: Database, mailboxId: number): Promise<void> {
  while (await eraseSome(db, mailboxId, goneFromTenant, "source deletions"));
}

/** All the mail that is due to go, as things stand. */
export async function dueMail(db: Database, followsDeletions: boolean): Promise<MessageKey[]> {
  const found = new Map<string, MessageKey>();
  for (const { id } of await db.selectFrom("mailboxes").select("id").execute())
    for (const find of followsDeletions ? [pastRetention, goneFromTenant] : [pastRetention])
      for (const message of await find(db, id, ALL)) found.set(message.id, message);
  return withoutHeld(db, [...found.values()]);
}
