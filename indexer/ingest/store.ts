// Writes an imported mail to the database: as a new message, or into the one that is already there.
import type { Insertable, Selectable } from "kysely";
import { type Database, inStatements } from "../../core/database.ts";
import type { Tables } from "../../core/tables.ts";
import { storeEvents } from "../calendar/store.ts";
import { mineDefinitions } from "../directory/definitions.ts";
import { piecesOf } from "../long-texts.ts";
import { expiryOf } from "../mailboxes.ts";
import { correspondentsFromJson, MAX_KEY_CHARACTERS, type Message, topicOf } from "../message.ts";
import { needsOcr } from "./attachments/unreadable.ts";
import type { MessageIds } from "./message-id.ts";
import { blindCopies, type ParsedMail, withoutRepeats } from "./parsing/parsed-mail.ts";

/** Raise it when the parsers get more out of mail, and importing again then reads stored mail afresh. */
const PARSER_VERSION = 1;

export type NewMessage = Omit<Message, "headerId"> &
  Pick<ParsedMail, "headerId" | "references" | "calendars" | "receivedAt"> &
  MessageIds;

export interface StoredMessage {
  id: string;
  /** Whether today's parsers have read it. */
  isCurrent: boolean;
  hasAttachmentTexts: boolean;
  hasOriginal: boolean;
}

const fitsKey = ({ length }: string): boolean => length <= MAX_KEY_CHARACTERS;

/** The stored messages with this content, by the id that the content has. A corrected one is stored under another. */
export async function findStored(db: Database, contentIds: string[]): Promise<Map<string, StoredMessage>> {
  const found = new Map<string, StoredMessage>();
  const messages = db
    .selectFrom("messages")
    .leftJoin("originals", "originals.message_id", "messages.id")
    .select(({ fn }) => [
      "messages.id",
      "parser_version",
      "pack",
      fn("octet_length", ["attachment_texts"]).as("texts"),
    ]);
  for (const ids of inStatements(contentIds)) {
    const aliased = messages.innerJoin("message_aliases", "message_aliases.message_id", "messages.id");
    const rows = await messages
      .select("messages.id as contentId")
      .where("messages.id", "in", ids)
      .unionAll(aliased.select("message_aliases.id as contentId").where("message_aliases.id", "in", ids))
      .execute();
    for (const { contentId, id, parser_version, pack, texts } of rows) {
      const isCurrent = parser_version === PARSER_VERSION;
      found.set(contentId, { id, isCurrent, hasAttachmentTexts: texts !== null, hasOriginal: pack !== null });
    }
  }
  return found;
}

/** The messages that the first version of the parsers made of this mail, where it misread it. */
export async function findMisread(db: Database, { formerIds }: MessageIds): Promise<string[]> {
  if (!formerIds.length) return [];
  const found = await findStored(db, formerIds);
  return [...new Set(formerIds)].filter((id) => found.get(id)?.isCurrent === false);
}

export async function reasonToLeaveOut(
  db: Database,
  mailbox: Selectable<Tables["mailboxes"]>,
  { id, formerIds, date }: MessageIds & Pick<Message, "date">,
): Promise<string | undefined> {
  if (date !== null && date < expiryOf(mailbox)) return "past its mailbox's retention period";
  // A fragment that an admin has deleted as rubbish does not keep its mail out.
  const deleted = db
    .selectFrom("deleted_messages")
    .select("id")
    .where("id", "in", [id, ...formerIds.slice(0, 1)]);
  return (await deleted.executeTakeFirst()) && "deleted by an admin";
}

async function insertMissing<Table extends keyof Tables>(
  db: Database,
  table: Table,
  rows: Insertable<Tables[Table]>[],
): Promise<void> {
  for (const some of inStatements(rows)) {
    await db
      .insertInto(table)
      .values(some as never)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

function columnsOf(message: NewMessage) {
  const { from, to, cc, bcc, via, date, subject, text, attachments, attachmentTexts } = message;
  const [start = ""] = piecesOf(text);
  return {
    date,
    subject,
    topic: topicOf(subject),
    correspondents: JSON.stringify({ from, to, cc, bcc, via }),
    attachments: JSON.stringify(attachments),
    attachment_texts: attachmentTexts.length ? JSON.stringify(attachmentTexts) : null,
    received_at: message.receivedAt ?? null,
    text: start,
    hidden_text: message.hiddenText || null,
    conceals: Number(message.conceals),
    bulk: Number(message.bulk),
    auto_reply: Number(message.autoReply),
    parser_version: PARSER_VERSION,
  };
}

/** What follows from a message's content, and is kept in other tables. */
async function storeDerived(db: Database, message_id: string, message: NewMessage): Promise<void> {
  const [start = "", ...rest] = piecesOf(message.text);
  for (const [at, text] of rest.entries())
    await db
      .insertInto("text_continuations")
      .values({ message_id, position: at + 1, text })
      .execute();
  const references = message.references.filter(fitsKey).map((header_id) => ({ message_id, header_id }));
  await insertMissing(db, "header_references", references);
  const definitions = mineDefinitions(start).map((definition) => ({ message_id, ...definition }));
  await insertMissing(db, "definitions", definitions);
  if (message.calendars?.length) await storeEvents(db, message_id, message.calendars);
  if (message.attachments.some(needsOcr)) await insertMissing(db, "ocr_queue", [{ message_id }]);
}

/** Has a message whose content has changed indexed and embedded again. */
export async function markChanged(db: Database, message_id: string): Promise<void> {
  await db.deleteFrom("passage_embeddings").where("message_id", "=", message_id).execute();
  await insertMissing(db, "unindexed", [{ message_id }]);
}

/** Reads a stored message afresh. It keeps its id, and with that its votes, its citations and its recipients. */
async function rewrite(db: Database, id: string, message: NewMessage): Promise<boolean> {
  const row = await db.selectFrom("messages").selectAll().where("id", "=", id).executeTakeFirstOrThrow();
  const had = correspondentsFromJson(row.correspondents);
  const cc = withoutRepeats([...message.cc, ...had.cc]);
  const bcc = blindCopies({ ...message, cc }, [...message.bcc, ...had.bcc]);
  const columns = columnsOf({ ...message, cc, bcc });
  await db.updateTable("messages").set(columns).where("id", "=", id).execute();
  for (const table of ["text_continuations", "definitions", "events"] as const)
    await db.deleteFrom(table).where("message_id", "=", id).execute();
  await storeDerived(db, id, message);

  const before = { ...row, correspondents: JSON.stringify({ from: had.from, to: had.to, cc: had.cc, bcc: had.bcc }) };
  const content = ["date", "subject", "correspondents", "attachments", "attachment_texts", "text"] as const;
  return content.some((column) => before[column] !== columns[column]);
}

/** The sender's copy of a mail may come after a recipient's, and only it names the blind copies. */
async function addBlindCopies(db: Database, id: string, more: Message["bcc"]): Promise<boolean> {
  const row = await db.selectFrom("messages").select("correspondents").where("id", "=", id).executeTakeFirstOrThrow();
  const had = correspondentsFromJson(row.correspondents);
  const bcc = blindCopies(had, [...had.bcc, ...more]);
  if (bcc.length === had.bcc.length) return false;
  await db
    .updateTable("messages")
    .set({ correspondents: JSON.stringify({ ...had, bcc }) })
    .where("id", "=", id)
    .execute();
  return true;
}

/** Removes a fragment or a second copy. What was derived from its text now derives from the message that holds it. */
async function absorb(db: Database, former: string, message_id: string): Promise<void> {
  for (const table of ["episode_messages", "golden_messages", "run_messages"] as const) {
    const rows = await db.selectFrom(table).selectAll().where("message_id", "=", former).execute();
    await insertMissing(
      db,
      table,
      rows.map((row) => ({ ...row, message_id })),
    );
  }
  await db.deleteFrom("messages").where("id", "=", former).execute();
  await insertMissing(db, "unindexing", [{ message_id: former }]);
}

export interface Outcome {
  /** The id under which the mail is stored. */
  id: string;
  change: "added" | "updated" | "none";
}

/** Call this in a transaction. `stored` is what `findStored` gives for the message's id. */
export async function storeMessage(db: Database, message: NewMessage, stored?: StoredMessage): Promise<Outcome> {
  const misread = await findMisread(db, message);
  const id = stored?.id ?? misread[0] ?? message.id;
  const header_id = message.headerId && fitsKey(message.headerId) ? message.headerId : `<${id}@postbag.invalid>`;
  const isNew = !stored && !misread.length;
  let isChanged = false;
  if (isNew) {
    const row = { id, mailbox_id: message.mailboxId, header_id, ...columnsOf(message) };
    await db.insertInto("messages").values(row).execute();
    await storeDerived(db, id, message);
  } else if (!stored?.isCurrent || (!stored.hasAttachmentTexts && message.attachmentTexts.length)) {
    isChanged = await rewrite(db, id, message);
    if (id !== message.id) await insertMissing(db, "message_aliases", [{ id: message.id, message_id: id }]);
  } else if (message.bcc.length) isChanged = await addBlindCopies(db, id, message.bcc);

  const absorbed = misread.filter((former) => former !== id);
  for (const former of absorbed) await absorb(db, former, id);
  await insertMissing(db, "header_ids", [{ message_id: id, header_id }]);
  if (isNew) await insertMissing(db, "unindexed", [{ message_id: id }]);
  else if (isChanged) await markChanged(db, id);
  return { id, change: isNew ? "added" : isChanged || absorbed.length ? "updated" : "none" };
}
