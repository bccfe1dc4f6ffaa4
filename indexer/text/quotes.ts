// Tells a mail's own words from the earlier mails that it quotes or forwards.
import { type Header, headerAt, type Lines, type Quotation, withHeaderLines } from "./quote-headers.ts";

export type { Quotation };

const MAX_HEADER_LINE_CHARACTERS = 300;
/** A shorter line was not wrapped. */
const MIN_WRAPPED_CHARACTERS = 50;
const QUOTE_MARKS = /^[\s>]*/;
const UNKNOWN_QUOTATION: Quotation = { author: "", date: "", subject: "" };

export interface TextPart {
  text: string;
  /** Missing from the mail's own words. The parts of one quoted mail share one object. */
  quoted?: Quotation | undefined;
}

function linesIn(raw: string[]): Lines {
  const text: Lines = { lines: [], depths: [] };
  for (const line of raw) {
    const marks = line.match(QUOTE_MARKS)?.[0] ?? "";
    const start = line.slice(marks.length, marks.length + MAX_HEADER_LINE_CHARACTERS);
    text.lines.push(
      start
        .replace(/[\u200e\u200f\ufeff]/g, "")
        .replace(/[\t\u00a0\u202f]/g, " ")
        .trim(),
    );
    text.depths.push(marks ? marks.split(">").length - 1 : 0);
  }
  return text;
}

/** A program that wraps a quoted line again leaves its rest with fewer marks. */
const isRestOf = (above: string, line: string): boolean =>
  !!above && (/^\p{Ll}/u.test(line) || (above.length >= MIN_WRAPPED_CHARACTERS && !/[.?!:]$/.test(above)));

/** A mail's text in order, cut where the speaker changes, without the quoted mails' headers. */
export function splitQuotes(text: string): TextPart[] {
  const raw = withHeaderLines(text).split("\n");
  const read = linesIn(raw);
  const { lines, depths } = read;
  const parts: TextPart[] = [];
  /** Whose words have each number of marks. Nothing stands for the mail's writer. */
  let speakers: (Quotation | undefined)[] = [undefined];
  let [start, depth] = [0, 0];
  let quoted: Quotation | undefined;
  function close(end: number, next: Quotation | undefined): void {
    const partText = raw.slice(start, end).join("\n");
    if (/[^\s>]/.test(partText) || quoted?.subject) parts.push({ text: partText, quoted });
    [start, quoted] = [end, next];
  }
  // A header is known only at a line inside it, so headers are found first.
  const headers = new Map<number, Header>();
  for (let at = 0, floor = 0; at < lines.length; at++) {
    const header = headerAt(read, at, floor);
    if (header) [floor, at] = [header.end, header.end - 1];
    if (header) headers.set(header.start, header);
  }
  for (let at = 0; at < lines.length; at++) {
    const header = headers.get(at);
    if (header) {
      const { author, date, subject, end } = header;
      let first = end;
      while (first < lines.length && !lines[first]) first++;
      const own = Math.min(depths[at] ?? 0, depths[end - 1] ?? 0);
      depth = Math.max(own, Math.min(depths[first] ?? 0, own + 1));
      speakers = speakers.slice(0, depth);
      speakers[depth] = { author, date, subject };
      close(at, speakers[depth]);
      [start, at] = [end, end - 1];
    } else if (lines[at] && depths[at] !== depth) {
      const marks = depths[at] ?? 0;
      if (marks < depth && isRestOf(lines[at - 1] ?? "", lines[at] ?? "")) continue;
      depth = marks;
      const speaker = speakers[depth] ?? (depth ? UNKNOWN_QUOTATION : undefined);
      if (speaker !== quoted) close(at, speaker);
    }
  }
  close(lines.length, undefined);
  return parts;
}
