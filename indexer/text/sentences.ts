const MAX_SENTENCE_WORDS = 30;

/** The routing lines of a forwarded or quoted mail, with the lines that a long list of recipients spills onto. */
const QUOTED_RECIPIENTS =
  /^[ \t]*(?:b?cc:.*|to:(?:(?=.*[@;]).*|.*(?=\n[ \t]*(?:cc|subject):)))(?:\n(?![ \t]*\w+:)(?=.*[@;]).*)*$/gim;
const QUOTE_MARKS = /^(?:[ \t]*>)+/gm;
/** The first group is a web address, in which such runs stay. */
const RULES = /(https?:\/\/\S+)|[-_=*~#]{3,}|Original Message/g;
const SENTENCE_END =
  /(?<=[.!?])(?<!^(?:\d{1,2}|[a-z])\.)(?<!\b(?:[A-Z]|Mrs?|Ms|Dr|St|No|Inc|Co|[ap]\.m)\.)\s+(?=["(\p{Lu}\d$])|(?<=[。！？])/u;
/** Scripts without spaces are cut every few characters, so that their passages are no longer than others. */
const PIECE =
  /[^\s(]{0,60}\(?https?:\/\/\S{1,4000} ?|[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}]{1,2} ?|[^\s\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}]{1,60} ?/gu;

/** Mail programs wrap plain text at a column in this range. */
const [MIN_WRAP_COLUMN, MAX_WRAP_COLUMN] = [64, 100];
/** A line of a table: it has bars, or gaps between columns. */
const ROW = /^\||\S(?:\t| {3})[ \t]*\S/;
/** A list item, or a label with its value. */
const ITEM = /^(?:[-*+•·–]\s|\(?(?:\d{1,2}|[a-z])[.)]\s|\p{Lu}[\p{L}-]*(?: [\p{L}-]+)?:\s)/u;
const LOWER_CASE_WORD = /^\p{Ll}[\p{L}'’-]*[,.;:!?)]*(?:\s|$)/u;

/** Characters that take no room: padding, and Unicode's tags, which spell out text that only a program reads. */
const INVISIBLE =
  /[\u00ad\u180e\u200b\u2060-\u2064\ufeff\u{e0000}-\u{e007f}]|\u034f|(?<=^|\s|\u034f|\p{Cf})\p{Join_Control}/gu;

export const withoutInvisibles = (text: string): string => text.replace(INVISIBLE, "");

export interface Sentence {
  text: string;
  words: number;
  /** A reader sees it start a line or a paragraph. The continuation of a hard-wrapped line starts none. */
  startsLine: boolean;
}

/** Whether a mail program broke the line between these two, and not the writer. */
function isWrapped(line: string, next: string): boolean {
  if (!line || !next || line.length > MAX_WRAP_COLUMN || ITEM.test(next) || ROW.test(line)) return false;
  // Quoting wraps lines again, which leaves a short rest between two long ones.
  if (LOWER_CASE_WORD.test(next)) return Math.max(line.length, next.length) >= MIN_WRAP_COLUMN / 2;
  // After a full stop, a short line is more often a greeting or a signature than the rest of a paragraph.
  if (/[.!?:]$/.test(line) && next.length < MIN_WRAP_COLUMN && !/[.!?]$/.test(next)) return false;
  return next.length <= MAX_WRAP_COLUMN && !ROW.test(next) && line.length + next.search(/\s|$/) >= MIN_WRAP_COLUMN;
}

/** The lines that the writer meant, with hard-wrapped ones joined again. */
function linesOf(text: string): string[] {
  const lines: string[] = [];
  let previous = "";
  for (const raw of text.split("\n")) {
    const line = raw.trim();
    if (isWrapped(previous, line)) lines[lines.length - 1] += ` ${line}`;
    else if (line) lines.push(line);
    previous = line;
  }
  return lines;
}

function cutToLength(text: string): Omit<Sentence, "startsLine">[] {
  const words = text.match(PIECE) ?? [];
  if (words.length <= MAX_SENTENCE_WORDS) return words.length ? [{ text: text.trim(), words: words.length }] : [];
  const parts = Math.ceil(words.length / MAX_SENTENCE_WORDS);
  return Array.from({ length: parts }, (_, part) => {
    const [start, end] = [part, part + 1].map((cut) => Math.round((cut * words.length) / parts));
    const some = words.slice(start, end);
    return { text: some.join("").trim(), words: some.length };
  });
}

/** Struck-out text that runs over several sentences is marked in each, since a passage may show only one. */
function withStrikesClosed<Piece extends { text: string }>(pieces: Piece[]): Piece[] {
  const marksIn = ({ text }: Piece): number => text.split("~~").length - 1;
  if (pieces.length < 2 || pieces.reduce((sum, piece) => sum + marksIn(piece), 0) % 2) return pieces;
  let isOpen = false;
  return pieces.map((piece) => {
    const opening = isOpen ? "~~" : "";
    isOpen = isOpen !== (marksIn(piece) % 2 === 1);
    return { ...piece, text: opening + piece.text + (isOpen ? "~~" : "") };
  });
}

export const textOf = (sentences: Sentence[]): string =>
  sentences.map(({ text, startsLine }, at) => (at ? `${startsLine ? "\n" : " "}${text}` : text)).join("");

/** As many whole sentences from the start as fit. */
export function openingOf(sentences: Sentence[], maxWords: number): string {
  let words = 0;
  const end = sentences.findIndex((sentence) => {
    words += sentence.words;
    return words > maxWords;
  });
  return textOf(end < 0 ? sentences : sentences.slice(0, end));
}

/** A mail's text as short sentences, without quote marks, rules and the recipient lists of quoted mail. */
export function sentencesOf(text: string): Sentence[] {
  const bare = withoutInvisibles(text)
    .replace(QUOTE_MARKS, "")
    .replace(QUOTED_RECIPIENTS, "")
    .replace(RULES, (_, address) => address ?? " ");
  return linesOf(bare)
    .filter((line) => /[^\s|:]/.test(line))
    .flatMap((line) =>
      withStrikesClosed(
        line
          // Single spaces are left alone, because replacing each with itself is slow.
          .replace(/\s{2,}|[^\S ]/g, " ")
          .split(SENTENCE_END)
          .flatMap(cutToLength),
      ).map(({ text, words }, at) => ({ text, words, startsLine: at === 0 })),
    );
}
