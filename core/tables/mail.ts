import type { Generated } from "kysely";

export interface MailTables {
  messages: {
    id: string;
    mailbox_id: number;
    date: number | null;
    /** The Message-ID header of the first copy that was imported. */
    header_id: string;
    subject: string;
    /** The subject without its "Re:" and "Fwd:", in lower case. */
    topic: string;
    /** JSON: `{from, to, cc, bcc}`. `bcc` is missing from mail that an older release stored. */
    correspondents: string;
    /** JSON. */
    attachments: string;
    /** JSON: the text of each attachment. Null if it has none, or if they have not been read. */
    attachment_texts: string | null;
    /** At most its first million characters. The rest is in `text_continuations`. */
    text: string;
    /** Which version of the parsers read it. A new import reads it again if that is not the current one. */
    parser_version: Generated<number>;
    /** The same for its copies in every mailbox. Null if it never came as MIME, or is not known from an earlier release. */
    identity: string | null;
    /** The same, of a copy that came as an Outlook item, or with its attachments in other files. */
    item_identity: string | null;
    /** When a server last took it in, where its headers say. */
    received_at: number | null;
    /** Text that its reader did not see. Only exact search reads it. */
    hidden_text: string | null;
    /** 1 if the hidden text says something of its own, unlike a newsletter's preheader. */
    conceals: Generated<number>;
    /** 1 for a mass mailing, and for any mail that a program sent. */
    bulk: Generated<number>;
    /** 1 for an out-of-office reply, a bounce or a receipt. */
    auto_reply: Generated<number>;
    /** JSON: what other mails of its mailbox show about its text. Null if nothing. */
    annotations: string | null;
  };
  /** The rest of a very long text, in pieces numbered from 1, so that reading a message's row stays cheap. */
  text_continuations: { message_id: string; position: number; text: string };
  /** A message keeps its id. `id` is the one that it would get today, or in its other format. */
  message_aliases: { id: string; message_id: string };
  /** Messages that wait to be read again from their original, after an upgrade. */
  rereads: { message_id: string; due_at: number };
  /** Messages with a picture or a scan that OCR has not tried yet. */
  ocr_queue: { message_id: string };
  /**
   * Where a message's original is: `length` bytes of gzip, from `start` in a pack. Messages with the same bytes share
   * a place. Deleting a message sets `message_id` to null, which tells the sweep to erase the place.
   */
  originals: { message_id: string | null; sha256: string; pack: string; start: number; length: number };
  /** Packs that may be in the store, but whose messages have not been committed. */
  pending_packs: { pack: string; created_at: number };
  /** The Message-ID of every copy of a message. */
  header_ids: { message_id: string; header_id: string };
  /** The Message-IDs in a message's References and In-Reply-To. */
  header_references: { message_id: string; header_id: string };
  /** Messages that are not in the search index yet. */
  unindexed: { message_id: string };
  /** Deleted messages that are still in it. */
  unindexing: { message_id: string };
}
