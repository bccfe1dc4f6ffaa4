import { type Database, inStatements } from "../../core/database.ts";
import { deleteRows, insertMissing, insertRow, updateRows } from "../../core/statements.ts";
import { storeEvents } from "../calendar/store.ts";
import { mineDefinitions } from "../directory/definitions.ts";
import { piecesOf } from "../long-texts.ts";
import { correspondentsFromJson, MAX_KEY_CHARACTERS, type Message, messageFromRow, topicOf } from "../message.ts";
import { isNewMail } from "./arrivals.ts";
import { needsOcr } from "./attachments/unreadable.ts";
import { blindCopies, type ParsedMail, withoutRepeats } from "./parsing/parsed-mail.ts";

/** Raise it when the parsers get more out of mail, with a migration that fills `rereads`. */
export const PARSER_VERSION = 2;

export interface NewMessage
  extends Omit<Message, "headerId">,
    Pick<ParsedMail, "headerId" | "references" | "calendars" | "receivedAt" | "identity"> {
  /** It did not come whole as MIME, so its identity differs from that of a copy which did. */
  isItem: boolean;
  /** The ids that an earlier release may have given it, where its mailbox needs them. */
  releasedIds: string[];
}

export const identityColumnOf = ({ isItem }: Pick<NewMessage, "isItem">) => (isItem ? "item_identity" : "identity");

export interface StoredMessage {
  id: string;
  /** Whether today's parsers have read it. */
  isCurrent: boolean;
  hasAttachmentTexts: boolean;
  hasOriginal: boolean;
}

const fitsKey = ({ length }: string): boolean => length <= MAX_KEY_CHARACTERS;

/** The stored messages that have these ids, as their own or as an alias. */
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
    await insertMissing(db, "text_continuations", [{ message_id, position: at + 1, text }]);
  const references = message.references.filter(fitsKey).map((header_id) => ({ message_id, header_id }));
  await insertMissing(db, "header_references", references);
  const definitions = mineDefinitions(start).map((definition) => ({ message_id, ...definition }));
  await insertMissing(db, "definitions", definitions);
  if (message.calendars?.length) await storeEvents(db, message_id, message.calendars);
  if (message.attachments.some(needsOcr)) await insertMissing(db, "ocr_queue", [{ message_id }]);
}

/** Has a message whose content has changed indexed and embedded again. */
export async function markChanged(db: Database, message_id: string): Promise<void> {
  await deleteRows(db, "passage_embeddings", { message_id });
  await insertMissing(db, "unindexed", [{ message_id }]);
}

/** What OCR has read stays, since it may be turned off by now. */
function withReadPictures(message: NewMessage, had: Message): Pick<Message, "attachments" | "attachmentTexts"> {
  const [attachments, attachmentTexts] = [[...message.attachments], [...message.attachmentTexts]];
  const unmatched = had.attachments.map((file, at) => ({ file, text: had.attachmentTexts[at] ?? "" }));
  for (const [at, now] of message.attachments.entries()) {
    const position = unmatched.findIndex(({ file }) => file.name === now.name && file.bytes === now.bytes);
    const [before] = position < 0 ? [] : unmatched.splice(position, 1);
    const hadMore = before && before.text.length > (attachmentTexts[at]?.length ?? 0);
    if (now.unreadable && hadMore && !needsOcr(before.file))
      [attachments[at], attachmentTexts[at]] = [before.file, before.text];
  }
  return { attachments, attachmentTexts };
}

/** Reads a stored message afresh. It keeps its id, and with that its votes, its citations and its recipients. */
export async function rewrite(db: Database, id: string, read: NewMessage): Promise<void> {
  const had = messageFromRow(
    await db.selectFrom("messages").selectAll().where("id", "=", id).executeTakeFirstOrThrow(),
  );
  const cc = withoutRepeats([...read.cc, ...had.cc]);
  const bcc = blindCopies({ ...read, cc }, [...read.bcc, ...had.bcc]);
  const message = { ...read, cc, bcc, ...withReadPictures(read, had) };
  await updateRows(db, "messages", { id }, columnsOf(message));
  for (const table of ["text_continuations", "definitions", "events", "rereads"] as const)
    await db.deleteFrom(table).where("message_id", "=", id).execute();
  await storeDerived(db, id, message);
  await markChanged(db, id);
}

/** Records that a stored message is this mail, so that its next copy finds it by its id. */
export async function identify(db: Database, id: string, message: NewMessage): Promise<void> {
  await updateRows(db, "messages", { id }, { [identityColumnOf(message)]: message.identity });
  if (id !== message.id) await insertMissing(db, "message_aliases", [{ id: message.id, message_id: id }]);
}

/** The sender's copy of a mail may come after a recipient's, and only it names the blind copies. */
async function addBlindCopies(db: Database, id: string, more: Message["bcc"]): Promise<boolean> {
  const row = await db.selectFrom("messages").select("correspondents").where("id", "=", id).executeTakeFirstOrThrow();
  const had = correspondentsFromJson(row.correspondents);
  const bcc = blindCopies(had, [...had.bcc, ...more]);
  if (bcc.length === had.bcc.length) return false;
  await updateRows(db, "messages", { id }, { correspondents: JSON.stringify({ ...had, bcc }) });
  return true;
}

/** Call this in a transaction. `stored` is the message that this mail is a copy of, and whose id it then has. */
export async function storeMessage(db: Database, message: NewMessage, stored?: StoredMessage) {
  const id = stored?.id ?? message.id;
  const header_id = message.headerId && fitsKey(message.headerId) ? message.headerId : `<${id}@postbag.invalid>`;
  let change: "added" | "updated" | "none" = "none";
  if (!stored) {
    const row = { id, mailbox_id: message.mailboxId, header_id, [identityColumnOf(message)]: message.identity };
    await insertRow(db, "messages", { ...row, ...columnsOf(message) });
    await storeDerived(db, id, message);
    await insertMissing(db, "unindexed", [{ message_id: id }]);
    if (isNewMail(message.date)) await insertMissing(db, "arrivals", [{ message_id: id, stored_at: Date.now() }]);
    change = "added";
  } else if (!stored.isCurrent || (!stored.hasAttachmentTexts && message.attachmentTexts.length)) {
    await rewrite(db, id, message);
    change = "updated";
  } else if (message.bcc.length && (await addBlindCopies(db, id, message.bcc))) {
    await markChanged(db, id);
    change = "updated";
  }
  await insertMissing(db, "header_ids", [{ message_id: id, header_id }]);
  return { id, change };
}
