export interface DirectoryTables {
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
  /** What each invitation, update or cancellation says of an event. All that share a `uid` make up its state. */
  events: {
    message_id: string;
    position: number;
    uid: string;
    /** Every occurrence lies between these two, in any time zone. */
    starts_at: number;
    ends_at: number;
    /** JSON: an `EventVersion`. */
    version: string;
  };
}
