// What an admin can delete: a mail, a mailbox or a person. Each deletion is one transaction.
import { setImmediate as letOthersRun } from "node:timers/promises";
import * as z from "zod";
import { type Database, inStatements, scrub, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { deleteRows, findRow, insertMissing, upsert } from "../../core/statements.ts";
import { senderDigest } from "../../indexer/ingest/left-out.ts";
import { schedulePurge } from "../../indexer/ingest/purge.ts";
import { mailboxIdOf } from "../../indexer/mailboxes.ts";
import type { Correspondents } from "../../indexer/message.ts";
import { findMessage } from "../../indexer/retrieval/reading/view.ts";
import { retireTrainedOn } from "../../models/registry.ts";
import { userByEmail } from "../users.ts";
import { eraseHistory } from "./history.ts";
import { heldMailboxesAskedBy, nameOfMailbox, requireNoHold } from "./holds.ts";
import { addToLedger, type EntryOf } from "./ledger.ts";
import { eraseMessages, type MessageKey, requireErasable } from "./messages.ts";

const SCANNED_AT_ONCE = 500;

export const Deletion = z.object({ messages: z.number(), account: z.boolean().optional() });
export type Deletion = z.output<typeof Deletion>;

/** With `preview`, a deletion only counts what it would delete. */
interface Options {
  preview?: boolean;
}

/** Keeps mails from being imported again. */
export async function addTombstones(db: Database, entry: EntryOf<"tombstones">): Promise<void> {
  const mailbox = await findRow(db, "mailboxes", { name: entry.mailbox });
  const ids = mailbox ? entry.ids.map((id) => ({ id, mailbox_id: mailbox.id })) : [];
  const identities = entry.identities.map((identity) => ({ identity }));
  await insertMissing(db, "deleted_messages", ids);
  await insertMissing(db, "erased_mail", identities);
  await addToLedger(db, entry);
}

export async function addErasedSender(db: Database, entry: EntryOf<"sender">): Promise<void> {
  const row = { digest: entry.digest, erased_at: entry.erasedAt };
  await upsert(db, "erased_senders", ["digest"], row);
  await addToLedger(db, entry);
}

export async function eraseForGood(db: Database, messages: MessageKey[]): Promise<void> {
  for (const mailboxId of new Set(messages.map(({ mailbox_id }) => mailbox_id))) {
    const mailbox = await nameOfMailbox(db, mailboxId);
    for (const ids of inStatements(messages.flatMap(({ id, mailbox_id }) => (mailbox_id === mailboxId ? [id] : [])))) {
      const rows = await db
        .selectFrom("messages")
        .select(["identity", "item_identity"])
        .where("id", "in", ids)
        .execute();
      const identities = rows.flatMap(Object.values).filter((identity) => identity !== null);
      await addTombstones(db, { kind: "tombstones", mailbox, ids, identities });
    }
  }
  await eraseMessages(db, messages);
}

async function deleting(db: Database, work: (db: Database) => Promise<Deletion>): Promise<Deletion> {
  const deletion = await transact(db, work);
  await scrub(db);
  return deletion;
}

export const deleteMail = (db: Database, mailbox: string, wanted: string): Promise<Deletion> =>
  deleting(db, async (db) => {
    const mailbox_id = await mailboxIdOf(db, mailbox);
    const { id } = await findMessage(db, { mailboxIds: [mailbox_id] }, wanted);
    await eraseForGood(db, [{ id, mailbox_id }]);
    return { messages: 1 };
  });

/** Call this in a transaction. */
export async function eraseMailbox(db: Database, id: number, { preview }: Options = {}): Promise<Deletion> {
  await requireNoHold(db, [id]);
  const messages = await db.selectFrom("messages").select(["id", "mailbox_id"]).where("mailbox_id", "=", id).execute();
  if (preview) await requireErasable(db, messages);
  else {
    await eraseMessages(db, messages);
    await retireTrainedOn(db, id, "a mailbox that it trained on has been deleted");
    await db.deleteFrom("preference_models").execute();
    await addToLedger(db, { kind: "mailbox", name: await nameOfMailbox(db, id) });
    await deleteRows(db, "mailboxes", { id });
    await schedulePurge(db, Date.now());
  }
  return { messages: messages.length };
}

export const deleteMailbox = (db: Database, name: string, options: Options = {}): Promise<Deletion> =>
  deleting(db, async (db) => eraseMailbox(db, await mailboxIdOf(db, name), options));

/** Reads the archive in pages, so that other requests are served meanwhile. */
export async function messagesFrom(db: Database, isSender: (address: string) => boolean): Promise<MessageKey[]> {
  const sent: MessageKey[] = [];
  const all = db
    .selectFrom("messages")
    .select(["id", "mailbox_id", "correspondents"])
    .orderBy("id")
    .limit(SCANNED_AT_ONCE);
  for (
    let page = await all.execute();
    page.length;
    page = await all.where("id", ">", page.at(-1)?.id ?? "").execute()
  ) {
    for (const { correspondents, ...message } of page)
      if (isSender((JSON.parse(correspondents) as Correspondents).from.address)) sent.push(message);
    await letOthersRun();
  }
  return sent;
}

/** Deletes a person's account, their questions, and the mail that they sent, in every mailbox. */
export async function deletePerson(db: Database, email: string, { preview }: Options = {}): Promise<Deletion> {
  const sent = await messagesFrom(db, (address) => address === email);
  return deleting(db, async (db) => {
    const user = await userByEmail(db, email);
    if (!user && !sent.length)
      throw new PostbagError("not_found", `${email} has no account, and no mail is from them.`);
    await requireNoHold(db, user ? await heldMailboxesAskedBy(db, user.id) : []);
    await requireErasable(db, sent);
    if (!preview) {
      if (user) {
        await eraseHistory(db, user.id);
        await deleteRows(db, "users", { id: user.id });
      }
      await deleteRows(db, "mailbox_requests", { who: email });
      await eraseForGood(db, sent);
      await addErasedSender(db, { kind: "sender", digest: senderDigest(email), erasedAt: Date.now() });
      await schedulePurge(db, Date.now());
    }
    return { messages: sent.length, account: user !== undefined };
  });
}
