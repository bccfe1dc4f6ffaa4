/** Larger than any mail server lets through, and small enough to parse in memory. */
export const MAX_MAIL_BYTES = 150 * 1024 * 1024;

export const TOO_LARGE = `larger than the limit of ${MAX_MAIL_BYTES / 1024 / 1024} MB for one mail`;

/** `name` tells a person where to look: a path, and a place within the file if it holds several mails. */
export interface RawMail {
  name: string;
  bytes: Buffer;
}

export interface Failure {
  name: string;
  cause: string;
}

export interface MailFile {
  path: string;
  size: number;
  /** The start of the file, without a byte order mark or blank lines, one character for each byte. */
  head: string;
  /** Where `head` begins. */
  start: number;
}

/** One kind of file that holds mail. Kinds are told apart by content, since real files have any name. */
export interface Source {
  recognises(file: MailFile): boolean;
  read(file: MailFile): AsyncIterable<RawMail | Failure>;
}
