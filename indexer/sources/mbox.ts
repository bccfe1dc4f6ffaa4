import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { HEADER_LINE } from "./eml.ts";
import { type Failure, MAX_MAIL_BYTES, type RawMail, type Source, TOO_LARGE } from "./source.ts";

/** "From sender Mon Jan 1 10:00:00 2024", or just "From " and at most one word. */
const SEPARATOR = /^From (.*\d\d:\d\d.*|\S*\s*)$/;

/** Many mails to a file, read line by line. Bytes pass through unchanged as Latin-1; each mail names its own charset. */
export const mbox: Source = {
  recognises: ({ head }) => /^From (?!\s*:)/.test(head),
  async *read({ path, start }) {
    let lines: string[] = [];
    let bytes = 0;
    let count = 0;
    // Some programs leave a body's own "From " lines unescaped, so a separator counts only if a header follows it.
    let separator: string | undefined;

    function add(line: string): void {
      bytes += line.length + 1;
      if (bytes <= MAX_MAIL_BYTES) lines.push(line);
    }
    function finish(): RawMail | Failure {
      const name = `${path}, mail ${++count}`;
      const mail =
        bytes > MAX_MAIL_BYTES ? { name, cause: TOO_LARGE } : { name, bytes: Buffer.from(lines.join("\n"), "latin1") };
      [lines, bytes] = [[], 0];
      return mail;
    }

    const input = createReadStream(path, { start, encoding: "latin1" });
    let isFirstLine = true;
    for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
      if (separator !== undefined) {
        if (!HEADER_LINE.test(line)) add(separator);
        else if (bytes) yield finish();
        separator = undefined;
      }
      if (isFirstLine) isFirstLine = false;
      else if (SEPARATOR.test(line)) separator = line;
      else add(/^>+From /.test(line) ? line.slice(1) : line);
    }
    if (separator !== undefined) add(separator);
    yield finish();
  },
};
