// Finds the stored copy of a mail whose identity the database does not know yet.
import type { Database } from "../../core/database.ts";
import { findRow } from "../../core/statements.ts";
import { type Message, messageFromRow } from "../message.ts";
import { findStored, identityColumnOf, type NewMessage, type StoredMessage } from "./store.ts";

const MAX_CANDIDATES = 20;

type Content = Pick<Message, "from" | "to" | "cc" | "subject" | "text" | "attachments">;

const contentOf = ({ from, to, cc, subject, text, attachments }: Content): string =>
  JSON.stringify([
    [[from], to, cc].map((people) => people.map(({ address }) => address).sort()),
    subject,
    text.replace(/\s+/g, " "),
    attachments.map(({ name, bytes }) => [name, bytes]),
  ]);

/** Whether `findCopy` can find anything for a mail in MIME. In most mailboxes every message is known as that. */
export const mayHaveCopies = async (db: Database, mailbox_id: number): Promise<boolean> =>
  !!(await findRow(db, "messages", { mailbox_id, identity: null }));

/** The message that an earlier release made of this mail, or that came as an Outlook item where this is MIME, or the reverse. */
export async function findCopy(db: Database, message: NewMessage): Promise<StoredMessage | undefined> {
  const released = [...(await findStored(db, message.releasedIds)).values()].map(({ id }) => id);
  const namesakes = await db
    .selectFrom("header_ids")
    .innerJoin("messages", "messages.id", "message_id")
    .select("id")
    .where("header_ids.header_id", "=", message.headerId ?? "")
    .where((eb) => eb(eb("mailbox_id", "+", 0), "=", message.mailboxId))
    .limit(MAX_CANDIDATES)
    .execute();
  const ids = [...released, ...namesakes.map(({ id }) => id)];
  // A message has one identity of each kind, so it is the copy of at most one mail of that kind.
  const unidentified = db.selectFrom("messages").where(identityColumnOf(message), "is", null);
  const rows = ids.length ? await unidentified.selectAll().where("id", "in", ids).execute() : [];
  const copy =
    rows.find(({ id }) => released.includes(id)) ??
    rows.find((row) => {
      const stored = messageFromRow(row);
      // The first release misread some mail, so that only its headers tell.
      const isMisread =
        !row.parser_version &&
        stored.from.address === message.from.address &&
        (row.date ?? message.date) === message.date;
      return isMisread || (row.date === message.date && contentOf(stored) === contentOf(message));
    });
  return copy && (await findStored(db, [copy.id])).get(copy.id);
}
