// Many mails to a file, each after a line that starts with "From ". Bytes are handled as Latin-1, so they pass unchanged.
import { DAY_MS } from "../../../core/time.ts";
import { MAX_MAIL_BYTES, TOO_LARGE } from "../limits.ts";
import { dateIn } from "../parsing/dates.ts";
import { withDate } from "../parsing/identity.ts";
import { parseMail } from "../parsing/parse.ts";
import type { ParsedMail } from "../parsing/parsed-mail.ts";
import { failed, LEAD, type Source } from "./source.ts";

/** How much of what follows a "From " line is looked at, to tell whether a mail starts there. */
const LOOKAHEAD_BYTES = 16 * 1024;

/** A line with a time in it, or at most one word, and then something like a header. */
const CANDIDATE =
  /(?<=[\r\n])(From (?:(?=.{0,500}\d\d:\d\d).{1,1000}|\S{0,1000}[ \t]{0,100}))(?:\r\n?|\n)(?=[!-9;-~]{1,1000}[ \t]{0,100}:)/g;
const HEADER_BLOCK = /^(?:(?!From )(?:[!-9;-~]+[ \t]*:|[ \t]).*(?:\r\n?|\n|$))*/;
const MAIL_HEADERS =
  /^(from|to|cc|date|subject|message-id|received|return-path|mime-version|content-type|x-[\w-]+)(?=[ \t]*:)/gim;
/** The date of a separator as mail programs write it: "Mon Jan  1 10:00:00 2024", perhaps with a zone. */
const SEPARATOR_DATE =
  /(?<= )[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? +\d\d?:\d\d(?::\d\d)?(?: +\S+){0,2}? +\d{4}\b(?: +[+-]\d{4}| +[A-Z]{3,5}\b)?/;
/** `git format-patch` starts each patch with a separator of this date, and people paste those into mail. */
const PATCH_DATE = "Mon Sep 17 00:00:00 2001";

/** Some programs leave a body's own "From " lines unescaped. The less a line looks like the file's first, the more it takes. */
function startsMail(line: string, following: string, firstLine: string): boolean {
  const names = new Set(following.match(HEADER_BLOCK)?.[0].toLowerCase().match(MAIL_HEADERS));
  if (line === firstLine) return names.size > 0;
  if (line.endsWith(PATCH_DATE) && !firstLine.endsWith(PATCH_DATE)) return names.has("message-id");
  if (SEPARATOR_DATE.test(line)) return names.size > 0;
  if (!SEPARATOR_DATE.test(firstLine)) return names.size > 1;
  return names.has("from") && (names.has("message-id") || names.has("received"));
}

export interface MboxMail {
  separator: string;
  /** As in the file, with its "From " lines still quoted. Empty if `size` is past the limit. */
  pieces: Buffer[];
  size: number;
}

export async function* splitMbox(chunks: AsyncIterable<Buffer>): AsyncGenerator<MboxMail> {
  let mail: MboxMail = { separator: "", pieces: [], size: 0 };
  let firstLine: string | undefined;
  // The bytes before `used` have been passed on. One of them stays in the window, to tell where a line starts.
  let [window, used] = [Buffer.alloc(0), 0];

  function passOn(end: number): void {
    mail.size += end - used;
    if (mail.size > MAX_MAIL_BYTES) mail.pieces = [];
    else mail.pieces.push(window.subarray(used, end));
    used = end;
  }
  function* scan(end: number): Generator<MboxMail> {
    const text = window.toString("latin1");
    if (firstLine === undefined) {
      const [opening = "", line = ""] = text.match(/^.{0,3}?[\r\n]*(From .*)(?:\r\n?|\n|$)/) ?? [];
      [firstLine, mail.separator, used] = [line, line, opening.length];
    }
    for (const { 0: whole, 1: line = "", index } of text.matchAll(CANDIDATE)) {
      if (index >= end) break;
      if (index < used) continue;
      passOn(index);
      const after = index + whole.length;
      if (startsMail(line, text.slice(after, index + LOOKAHEAD_BYTES), firstLine)) {
        if (mail.size) yield mail;
        [mail, used] = [{ separator: line, pieces: [], size: 0 }, after];
      }
    }
    passOn(Math.max(used, end));
    [window, used] = [window.subarray(used - 1), 1];
  }

  for await (const chunk of chunks) {
    window = Buffer.concat([window, chunk]);
    if (window.length > 2 * LOOKAHEAD_BYTES) yield* scan(window.length - LOOKAHEAD_BYTES);
  }
  yield* scan(window.length);
  yield mail;
}

const replaced = (bytes: Buffer, clue: string, pattern: RegExp, replacement: string): Buffer =>
  bytes.includes(clue) ? Buffer.from(bytes.toString("latin1").replace(pattern, replacement), "latin1") : bytes;

const unquoted = (bytes: Buffer): Buffer => replaced(bytes, ">From ", /^>(>*From )/gm, "$1");

/** A file may mix the line endings of several systems. */
function parseLines(bytes: Buffer): Promise<ParsedMail> {
  const lines = replaced(bytes, "\r", /\r\n?/g, "\n");
  return parseMail(lines.at(-1) === 0x0a ? lines.subarray(0, -1) : lines);
}

async function readMail({ separator, pieces }: MboxMail): Promise<ParsedMail> {
  const bytes = unquoted(Buffer.concat(pieces.splice(0)));
  const parsedMail = await parseLines(bytes);
  // The blank line before the next separator belongs to the file, not to the mail.
  const blankLine = bytes.toString("latin1", Math.max(0, bytes.length - 3)).match(/(?<=\n)\r?\n$/)?.[0] ?? "";
  const original = bytes.subarray(0, bytes.length - blankLine.length);
  if (parsedMail.date !== null) return { ...parsedMail, original };
  const date = dateIn([separator.match(SEPARATOR_DATE)?.[0] ?? separator.replace(/^From \S* /, "")]);
  // Programs that know no date write the start of 1970, in their own zone.
  return withDate({ ...parsedMail, original }, date !== null && date > DAY_MS ? date : null);
}

export const mbox: Source = {
  recognises: (head) => /^From (?!\s*:)/.test(head.replace(LEAD, "")),
  async *read({ name, trail, bytes }) {
    let count = 0;
    for await (const mail of splitMbox(bytes())) {
      const place = { name: `${name}, mail ${++count}`, trail };
      yield mail.size > MAX_MAIL_BYTES ? failed(place, TOO_LARGE) : { ...place, read: () => readMail(mail) };
    }
  },
};
