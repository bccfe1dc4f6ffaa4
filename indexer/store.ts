import { createHash } from "node:crypto";
import { type Database, inStatements, transact } from "../core/database.ts";
import { mineDefinitions } from "./directory/definitions.ts";
import { type Correspondent, topicOf } from "./message.ts";
import type { ParsedMessage } from "./parsing/parse.ts";

/**
 * Copies of a mail get the same id, whatever their Message-ID or line wrapping. Stored ids depend on this:
 * changing it would make a repeated import store everything twice.
 */
function idOf(mailboxId: number, message: ParsedMessage): string {
  const { from, to, date, subject, text, attachmentChecksums } = message;
  const addresses = (people: Correspondent[]): string[] => people.map(({ address }) => address).sort();
  const identity = [mailboxId, from.address, addresses(to), date, subject, attachmentChecksums];
  return createHash("sha256")
    .update(JSON.stringify(identity))
    .update(text.replace(/\s+/g, " "))
    .digest("hex")
    .slice(0, 20);
}

async function storeMessage(db: Database, mailboxId: number, message: ParsedMessage): Promise<boolean> {
  const { from, to, cc, date, subject, text } = message;
  const id = idOf(mailboxId, message);
  const headerId = message.headerId ?? `<${id}@postbag.invalid>`;
  const inserted = await db
    .insertInto("messages")
    .values({
      id,
      mailbox_id: mailboxId,
      header_id: headerId,
      date,
      subject,
      topic: topicOf(subject),
      correspondents: JSON.stringify({ from, to, cc }),
      attachments: JSON.stringify(message.attachments),
      text,
    })
    .onConflict((conflict) => conflict.doNothing())
    .returning("id")
    .executeTakeFirst();
  await db
    .insertInto("header_ids")
    .values({ message_id: id, header_id: headerId })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  if (!inserted) return false;

  await db.insertInto("unindexed").values({ message_id: id }).execute();
  for (const rows of inStatements(message.references.map((header_id) => ({ message_id: id, header_id })))) {
    await db.insertInto("header_references").values(rows).execute();
  }
  for (const rows of inStatements(mineDefinitions(text).map((definition) => ({ message_id: id, ...definition })))) {
    await db.insertInto("definitions").values(rows).execute();
  }
  return true;
}

/** Stores all of the messages or none, and returns how many were new to the mailbox. */
export function storeMessages(db: Database, mailboxId: number, messages: ParsedMessage[]): Promise<number> {
  return transact(db, async (db) => {
    let added = 0;
    for (const message of messages) if (await storeMessage(db, mailboxId, message)) added++;
    return added;
  });
}
