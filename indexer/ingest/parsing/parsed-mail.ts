import type { Correspondent, MessageContent } from "../../message.ts";

export interface AttachedFile {
  name: string;
  type: string;
  charset?: string | undefined;
  /** Its bytes, or a mail that was attached as an Outlook item. */
  content: Buffer | ParsedMail;
  /** Why its content is not there. */
  missing?: string | undefined;
  /** The name by which the mail's HTML may embed it. */
  contentId?: string | undefined;
  /** It decorates the mail's text, as a signature's logo does, and is no attachment. */
  isLogo?: boolean | undefined;
}

/** A mail as any format gives it, before the text of its attachments is read. */
export interface ParsedMail extends Omit<MessageContent, "attachments"> {
  headerId: string | undefined;
  references: string[];
  files: AttachedFile[];
  /** When a server last took it in. Unlike `date`, it does not depend on the sender's clock. */
  receivedAt?: number | null | undefined;
  /** Outlook's mark on a mail that was never sent. */
  isDraft?: boolean | undefined;
  /** The text of each of its iCalendar parts. `unwrap` finds them. */
  calendars?: string[] | undefined;
  /** Folders that the mail itself says it is in, as Gmail's labels do. */
  labels?: string[] | undefined;
  /** Whether its headers say that it is Exchange's envelope around another mail. */
  isJournalReport?: boolean | undefined;
  /** Its bytes as they came, if it came whole as MIME. */
  original?: Buffer | undefined;
  /** Its Internet headers, for composing an original where there is none. */
  headers?: string | undefined;
  /** Its body as it came. Either may be empty. */
  versions: { plain: string; html: string };
  /** The same for every copy of the mail, in any mailbox. */
  identity: string;
  /** The address of the assistant who sent it for `from`. */
  sentBy?: string | undefined;
  /** The mail as it was before `unwrap` opened its containers. */
  wrapped?: ParsedMail | undefined;
}

/** Something in an archive that is not mail, and is left out without counting as a failure. The message is the reason. */
export class NotMail extends Error {}

export const tidySubject = (subject = ""): string => subject.replaceAll("\0", "").replace(/\s+/g, " ").trim();
export const tidyText = (text: string): string => text.replace(/\r\n?/g, "\n").replaceAll("\0", "").trim();
export const messageIdsIn = (headers: string): string[] => [...new Set(headers.match(/<[^<>\s]+>/g))];

/** Each address once. Someone who has only a name is known by that. */
export function withoutRepeats(people: Correspondent[], known: Correspondent[] = []): Correspondent[] {
  const seen = new Set(known.map(({ name, address }) => address || name));
  return people.filter(({ name, address }) => !seen.has(address || name) && seen.add(address || name));
}

/** Those of these people who are not open recipients. Some exports repeat Cc as Bcc. */
export const blindCopies = ({ to, cc }: Pick<ParsedMail, "to" | "cc">, people: Correspondent[]): Correspondent[] =>
  people.length ? withoutRepeats(people, [...to, ...cc]) : [];
