import type { Generated } from "kysely";

export interface MailboxTables {
  mailboxes: {
    id: Generated<number>;
    name: string;
    given_owner: string | null;
    inferred_owner: string | null;
    retention_days: number | null;
    /** When an import or a sync last reached it. */
    imported_at: number | null;
    contacts_stale: Generated<number>;
    /** The origin of an import that was cancelled while it was filling the mailbox, until that is imported whole. */
    cancelled_origin: string | null;
  };
  /** The ids of mails that an admin has deleted, which no import may bring back. */
  deleted_messages: { id: string; mailbox_id: number };
  /** The identities of those mails, which keep them out of every other mailbox too. */
  erased_mail: { identity: string };
  /** A hash of each erased person's address. No import brings in what they sent before `erased_at`. */
  erased_senders: { digest: string; erased_at: number };
  /** Legal holds. One name may hold many mailboxes, and a mailbox may be under many. */
  holds: { mailbox_id: number; name: string };
  /** Entries, as JSON, that are not in the ledger's file yet. Triggers add those about rights. */
  ledger_queue: { id: Generated<number>; entry: string };
  /** One row. Unlike the install's, its id outlasts a restore. It names the ledger. */
  archive: {
    id: string;
    /** What a restore could not know. No mail expires until an admin has cleared this. */
    unconfirmed_restore: string | null;
    /** When the index's and the database's files are next written afresh, to be rid of deleted text. */
    purge_at: number | null;
  };
}
