import { readFile } from "node:fs/promises";
import { MAX_MAIL_BYTES, type Source, TOO_LARGE } from "./source.ts";

export const HEADER_LINE = /^[!-9;-~]+[ \t]*:/;
const MAIL_HEADER = /^(from|to|date|subject|message-id|received|return-path|mime-version|content-type)[ \t]*:/im;

/** One mail to a file: .eml, Maildir and plain folder trees. */
export const eml: Source = {
  recognises: ({ head }) => HEADER_LINE.test(head) && MAIL_HEADER.test(head.split(/\r?\n\r?\n/, 1)[0] ?? ""),
  async *read({ path, size, head, start }) {
    if (size > MAX_MAIL_BYTES) yield { name: path, cause: TOO_LARGE };
    else if (start + head.length === size) yield { name: path, bytes: Buffer.from(head, "latin1") };
    else yield { name: path, bytes: (await readFile(path)).subarray(start) };
  },
};
