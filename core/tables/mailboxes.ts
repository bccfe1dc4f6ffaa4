import type { Generated } from "kysely";
import type { CopyOrder } from "./copy-order.ts";

export interface MailboxTables {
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
  /** The ids of mails that an admin has deleted, which no import may bring back. */
  deleted_messages: { id: string; mailbox_id: number };
}

export const MAILBOX_COPY_ORDER: CopyOrder<MailboxTables> = {
  mailboxes: 1,
  deleted_messages: 3,
};
