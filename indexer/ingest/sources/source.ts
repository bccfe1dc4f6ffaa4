import { buffer } from "node:stream/consumers";
import { MAX_MAIL_BYTES, TOO_LARGE } from "../limits.ts";
import type { ParsedMail } from "../parsing/parsed-mail.ts";
import type { Unwanted } from "./unwanted.ts";

/** A file on disk or in an archive. Only one of `bytes` and `localPath` may be used, and only once. */
export interface Entry {
  /** Tells a person where to look. */
  name: string;
  /** The folders that lead to it from what is being imported, and last its own name. */
  trail: string[];
  /** In bytes. Unknown for the content of a .gz or .xz. */
  size: number | undefined;
  /** The file's start, one character for each byte. */
  head: string;
  bytes(): AsyncIterable<Buffer>;
  /** For formats that jump about in a file. From an archive, it is a copy under a random name. */
  localPath(): Promise<string>;
  /** The content of Apple Mail's file for one part of this mail. */
  detached?(partId: string): Promise<Buffer | undefined>;
}

/** One mail, or what should have been one. It is parsed only when asked, so that passing over it is cheap. */
export interface Item {
  name: string;
  trail: string[];
  /** The trail ends with the mail's own file, and not with a folder or an mbox. */
  isFile?: boolean;
  /** For mail on disk, the start of the trail that names folders. A server says itself what its folders are. */
  folders?: string[];
  /** What its program has marked it as, beside the mail. */
  unwanted?: Unwanted | undefined;
  read(): Promise<ParsedMail>;
}

/** What is shared by everything inside one file on disk. */
export interface Reading {
  /** The mails in an entry, whatever its kind. */
  itemsIn(entry: Entry, reading: Reading): AsyncIterable<Item>;
  archiveDepth: number;
  /** The entry is the content of a .gz or .xz. */
  isUnwrapped?: boolean;
  /** How many more bytes may be unpacked. */
  budget: { bytes: number };
  /** A folder that is removed afterwards. */
  scratch(): Promise<string>;
}

/** One kind of file that holds mail. Kinds are told apart by content, since real files have any name. */
export interface Source {
  recognises(head: string): boolean;
  read(entry: Entry, reading: Reading): AsyncIterable<Item>;
}

export const failed = ({ name, trail }: Pick<Item, "name" | "trail">, cause: unknown): Item => ({
  name,
  trail,
  read: () => Promise.reject(cause instanceof Error ? cause : new Error(`${cause}`)),
});

/** A byte order mark and blank lines, which editors and scripts leave in front of a mail. */
export const LEAD = /^(\xEF\xBB\xBF)?[\r\n]*/;

/** All of an entry that is one mail. */
export async function wholeOf({ size = 0, head, bytes }: Entry): Promise<Buffer> {
  if (size > MAX_MAIL_BYTES) throw new Error(TOO_LARGE);
  if (size === head.length) return Buffer.from(head, "latin1");
  async function* limited(): AsyncGenerator<Buffer> {
    let length = 0;
    for await (const chunk of bytes()) {
      length += chunk.length;
      if (length > MAX_MAIL_BYTES) throw new Error(TOO_LARGE);
      yield chunk;
    }
  }
  return buffer(limited());
}
