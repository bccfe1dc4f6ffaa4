import type { Generated } from "kysely";

export interface ImportTables {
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
    /** When a tenant's leavers were last followed. */
    directory_read_at: number | null;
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
    /** When it began to fail. */
    failing_since: number | null;
  };
  /** The paths, addresses and fingerprints that have filled a mailbox, each with the `name` that its import gave or guessed. */
  mailbox_origins: { mailbox_id: number; name: string; origin: string };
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
    /** Whether they have been given their user and their grant, which happens once. */
    admitted: Generated<number>;
    /** Null once the mailbox is deleted, and it is then not made again. */
    mailbox_id: number | null;
  };
  /** Why OCR cannot start with this value of POSTBAG_OCR. */
  ocr_faults: { languages: string; cause: string; tried_at: number };
  /** The copies of a message in a tenant's mailbox. `gone` is set when one is deleted there. */
  remote_messages: {
    mailbox_id: number;
    remote_id: string;
    message_id: string;
    folder: string;
    link: string | null;
    gone: number;
  };
}
