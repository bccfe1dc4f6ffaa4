import type { Generated } from "kysely";
import type { CopyOrder } from "./copy-order.ts";

export interface MailTables {
  mailboxes: {
    id: Generated<number>;
    name: string;
    given_owner: string | null;
    inferred_owner: string | null;
    /** The reason for a legal hold. */
    hold: string | null;
    retention_days: number | null;
    /** When an import or a sync last reached it. */
    imported_at: number | null;
    contacts_stale: Generated<number>;
    /** The origin of an import that was cancelled while it was filling the mailbox, until that is imported whole. */
    cancelled_origin: string | null;
  };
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
  };
  /** The rest of a very long text, in pieces numbered from 1, so that reading a message's row stays cheap. */
  text_continuations: { message_id: string; position: number; text: string };
  /** A corrected message keeps its id. `id` is the one that its corrected content would have. */
  message_aliases: { id: string; message_id: string };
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
  /** The ids of mails that an admin has deleted, which no import may bring back. */
  deleted_messages: { id: string; mailbox_id: number };

  /** With `every_seconds` it is a source. `options` is JSON, and `secret` is encrypted. */
  imports: {
    id: Generated<number>;
    created_at: number;
    origin: string;
    options: string;
    every_seconds: number | null;
    secret: string | null;
    mailbox_id: number | null;
    paused: Generated<number>;
  };
  /** `work`, `cursor` and `tally` are JSON. `due_at` is null once nothing is left to do. */
  import_parts: {
    id: Generated<number>;
    import_id: number;
    work: string;
    cursor: string | null;
    tally: string;
    due_at: number | null;
    holder: string | null;
    attempts: Generated<number>;
    finished_at: number | null;
    error: string | null;
    /** Set for the part that reads one mailbox of a tenant. */
    mailbox_id: number | null;
  };
  /** The mailboxes that an import may fill. `mailbox_id` is null once one is deleted, and it is then not made again. */
  import_mailboxes: { import_id: number; name: string; mailbox_id: number | null };
  /** A failure that is `retrying` counts until its part has been read again. */
  import_failures: {
    id: Generated<number>;
    part_id: number;
    place: string;
    name: string;
    cause: string;
    retrying: Generated<number>;
  };
  /** The accounts of a tenant's directory, as they were last seen. They outlast the source, whose origin `tenant` is. */
  tenant_members: {
    id: string;
    tenant: string;
    address: string;
    active: number;
    /** Whether it was the directory that deactivated the user, and so may activate them again. */
    offboarded: number;
    /** Null once the mailbox is deleted, and it is then not made again. */
    mailbox_id: number | null;
  };
  /** The copies of a message in a tenant's mailbox. `gone` is set when one is deleted there. */
  remote_messages: {
    mailbox_id: number;
    remote_id: string;
    message_id: string;
    folder: string;
    link: string | null;
    gone: number;
  };

  /** Rebuilt from a mailbox's headers after each import. `message_id` is the first mail with this address. */
  contacts: {
    message_id: string;
    mailbox_id: number;
    first_date: number | null;
    address: string;
    name: string;
    /** Mails from the mailbox's owner to this address. */
    written_to: number;
    mails: number;
  };
  /** The words of each contact's name and address, by which a question finds them. */
  contact_words: { mailbox_id: number; word: string; address: string };
  /** Acronyms and project codes that a message explains. `term` is in lower case. */
  definitions: { message_id: string; term: string; meaning: string };
  glossary: { term: string; meaning: string };
}

export const MAIL_COPY_ORDER: CopyOrder<MailTables> = {
  mailboxes: 1,
  messages: 2,
  text_continuations: 3,
  message_aliases: 3,
  ocr_queue: 3,
  originals: 3,
  pending_packs: 1,
  header_ids: 3,
  header_references: 3,
  unindexed: 3,
  unindexing: 1,
  deleted_messages: 3,
  imports: 2,
  import_parts: 3,
  import_mailboxes: 3,
  import_failures: 4,
  tenant_members: 2,
  remote_messages: 3,
  contacts: 3,
  contact_words: 4,
  definitions: 3,
  glossary: 1,
};
