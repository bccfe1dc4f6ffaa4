import { type Selectable, sql } from "kysely";
import type { Database } from "../core/database.ts";
import type { Attachment } from "../core/mail-schemas.ts";
import type { Scope } from "../core/scope.ts";
import type { Tables } from "../core/tables.ts";

/** `loadMessages` never cuts a mail of this size. */
const SHORT_MAIL_BYTES = 50_000;
/** What it keeps of one longer mail: about 200 pages. */
const MAX_LOADED_CHARACTERS = 500_000;
/** What it keeps of the longer mails of one call together. Past this, each is cut to the size of a short one. */
const LONG_MAILS_CHARACTERS = 2_000_000;

/** Either part may be empty. The address is in lower case. */
export interface Correspondent {
  name: string;
  address: string;
}

export interface Correspondents {
  from: Correspondent;
  to: Correspondent[];
  cc: Correspondent[];
  /** Those who are in neither `to` nor `cc`. Only a sender's copy or a journal report has any. */
  bcc: Correspondent[];
  /** The address of the list that sent the mail in its own name, and says that `from` wrote it. */
  via?: string | undefined;
}

export interface MessageContent extends Correspondents {
  subject: string;
  date: number | null;
  /** As its reader saw it. */
  text: string;
  /** What styles hide, and what only the plain alternative of an HTML mail says. No model or passage may get it. */
  hiddenText: string;
  /** Whether styles hide more than a preheader. */
  conceals: boolean;
  /** A mass mailing, or any mail that a program sent. */
  bulk: boolean;
  /** An out-of-office reply, a bounce or a receipt. */
  autoReply: boolean;
  attachments: Attachment[];
}

/** What other mails of its mailbox show about a mail's sentences, each given by its text. */
export interface Annotations {
  /** Banners and footers. */
  boilerplate?: string[];
  /** Answers that the writer typed into the mail that is quoted. */
  answers?: string[];
  /** The mail that it answers is quoted from this sentence on, with no mark or known header. */
  quotation?: { start: string; author: string; date: string };
}

export interface Message extends MessageContent {
  id: string;
  mailboxId: number;
  headerId: string;
  /** In the order of `attachments`. Empty where one has no text, or is missing where they have not been read. */
  attachmentTexts: string[];
  annotations?: Annotations | undefined;
}

/** The mail's own text, and then that of each attachment that has one. */
export function partsOf({ text, attachments, attachmentTexts }: Message): { file?: string; text: string }[] {
  const fileAt = (at: number): string => attachments[at]?.name || `attachment ${at + 1}`;
  return [{ text }, ...attachmentTexts.flatMap((text, at) => (text ? [{ file: fileAt(at), text }] : []))];
}

/** The calendar part of an invitation is listed for its text, but its reader sees no file. */
export const hasFile = ({ attachments }: Message): boolean =>
  attachments.some(({ name, type }) => name || type !== "text/calendar");

export const wholeTextOf = (message: Message): string =>
  partsOf(message)
    .map(({ text }) => text)
    .join("\n\n");

export const correspondentsFromJson = (json: string): Correspondents => ({ bcc: [], ...JSON.parse(json) });

type MessageRow = Omit<Selectable<Tables["messages"]>, "parser_version" | "received_at" | "identity" | "item_identity">;

/** A very long text is cut short in its row. `withWholeText` adds the rest. */
export function messageFromRow(row: MessageRow): Message {
  const { id, subject, date, text } = row;
  const correspondents = correspondentsFromJson(row.correspondents);
  const attachments: Attachment[] = JSON.parse(row.attachments);
  return {
    id,
    mailboxId: row.mailbox_id,
    headerId: row.header_id,
    subject,
    date,
    text,
    hiddenText: row.hidden_text ?? "",
    conceals: !!row.conceals,
    bulk: !!row.bulk,
    autoReply: !!row.auto_reply,
    annotations: row.annotations ? JSON.parse(row.annotations) : undefined,
    attachments,
    attachmentTexts: JSON.parse(row.attachment_texts ?? "[]"),
    ...correspondents,
  };
}

/** Every query for mail on someone's behalf starts here. */
export function messagesInScope(db: Database, { mailboxIds, before }: Scope) {
  // Callers know something narrower than the mailbox, and `+ 0` keeps SQLite from walking the mailbox's index instead.
  // No mailbox has the id 0; it is there because an empty list is not valid SQL everywhere.
  const query = db.selectFrom("messages").where(sql`messages.mailbox_id + 0`, "in", [0, ...mailboxIds]);
  return before === undefined ? query : query.where("messages.date", "<", before);
}

/** Cuts a message's text, and then that of its attachments, to this many characters in all. */
function shortened(message: Message, characters: number): Message {
  let room = characters;
  function cut(text: string): string {
    const kept = text.length > room ? text.slice(0, room).toWellFormed() : text;
    room -= kept.length;
    return kept;
  }
  return { ...message, text: cut(message.text), attachmentTexts: message.attachmentTexts.map(cut) };
}

/**
 * The messages among `ids` that lie in the scope, in the order of `ids`, for answering a question or ranking. Long ones
 * are cut short, so that no mail can make either slow.
 */
export async function loadMessages(db: Database, scope: Scope, ids: readonly string[]): Promise<Message[]> {
  if (!ids.length) return [];
  const rows = messagesInScope(db, scope).selectAll();
  // Both databases know these lengths without reading the texts.
  const bytes = sql`octet_length(text) + coalesce(octet_length(attachment_texts), 0) + octet_length(correspondents)
    + coalesce(octet_length(hidden_text), 0)`;
  const short = await rows.where("id", "in", ids).where(bytes, "<=", SHORT_MAIL_BYTES).execute();
  const byId = new Map(short.map((row) => [row.id, messageFromRow(row)]));

  let budget = LONG_MAILS_CHARACTERS;
  for (const id of ids) {
    const row = !byId.has(id) && (await rows.where("id", "=", id).executeTakeFirst());
    if (!row) continue;
    const message = shortened(messageFromRow(row), Math.max(SHORT_MAIL_BYTES, Math.min(MAX_LOADED_CHARACTERS, budget)));
    budget -= partsOf(message).reduce((sum, { text }) => sum + text.length, 0);
    byId.set(id, message);
    // SQLite answers without leaving the event loop's turn, and other requests are waiting for one.
    await new Promise(setImmediate);
  }
  return ids.flatMap((id) => byId.get(id) ?? []);
}

export const formatCorrespondent = ({ name, address }: Correspondent): string =>
  name && address ? `${name} <${address}>` : name || address;

export function envelopeOf({ id, headerId, subject, from, date }: Message) {
  const isoDate = date === null ? null : new Date(date).toISOString();
  return { id, messageId: headerId, subject, from: formatCorrespondent(from), date: isoDate };
}

/** "Re:" and "Fwd:" as mail programs translate them, also behind a list's or a gateway's tag such as "[EXT]". */
const REPLY_PREFIXES =
  /^(\s*(\[[^\]]{1,30}\]\s*)?(re|fwd?|aw|wg|sv|vs|vb|vl|tr|rv|res|enc|r|i|rif|antw|doorst|odp|pd|ynt|[iİ]lt|vá|továbbítás|atb|bls|απ|σχετ|πρθ|отв|ответ|пересл|відп|השב|הועבר|رد|إعادة توجيه|回复|回覆|答复|转发|轉寄|返信|転送|회신|답장|전달)\s*(\[\d+\]\s*)?[:：])+/iu;

/** PostgreSQL cannot index a value of over 2,700 bytes, and a character may take four. */
export const MAX_KEY_CHARACTERS = 600;

export const bareSubject = (subject: string): string => subject.replace(REPLY_PREFIXES, "").trim();
export const topicOf = (subject: string): string =>
  [...bareSubject(subject).toLowerCase()].slice(0, MAX_KEY_CHARACTERS).join("");
export const isReply = (subject: string): boolean => REPLY_PREFIXES.test(subject);
