// Which parts of a text to mark.

/** The end is not included. */
export type Span = [start: number, end: number];

/** More marks point at nothing, and would make a long mail slow to draw. */
const MAX_MARKED_WORDS = 200;
/** A shorter word is marked only where it stands alone: "PO" is not sought in "post". */
const MIN_PREFIX_CHARACTERS = 4;
const LETTER = String.raw`[\p{L}\p{N}]`;
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;

/**
 * Where a passage stands in a mail's text, in order. A passage has lost the mail's line breaks and quotation marks, and
 * may join sentences that do not stand together, so it is matched run by run.
 */
export function findPassage(text: string, passage: string): Span[] {
  const words = [...text.matchAll(/[^\s>]+/g)];
  const wanted = passage.match(/[^\s>]+/g) ?? [];
  const runs: Span[] = [];
  for (let from = 0; from < wanted.length; ) {
    let [bestAt, best] = [0, 0];
    for (let at = 0; at < words.length; at++) {
      let length = 0;
      while (from + length < wanted.length && words[at + length]?.[0] === wanted[from + length]) length++;
      if (length > best) [bestAt, best] = [at, length];
    }
    const [first, last] = [words[bestAt], words[bestAt + best - 1]];
    // One or two words alone match by chance.
    if (first && last && best >= Math.min(3, wanted.length)) runs.push([first.index, last.index + last[0].length]);
    from += Math.max(1, best);
  }
  return runs.sort(([a], [b]) => a - b);
}

function patternOf(word: string): string {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  if (UNSPACED.test(word)) return literal;
  return `(?<!${LETTER})${literal}${word.length < MIN_PREFIX_CHARACTERS ? `(?!${LETTER})` : `${LETTER}*`}`;
}

/** Where the text has these words, or longer ones that start with them, in any case. */
export function findWords(text: string, words: string[]): Span[] {
  const patterns = words.filter(Boolean).map(patternOf);
  const found = patterns.length ? [...text.matchAll(new RegExp(patterns.join("|"), "giu"))] : [];
  return found.slice(0, MAX_MARKED_WORDS).map(({ index, 0: word }) => [index, index + word.length]);
}

/** A passage from the sentence on that shares most words with an answer, for where only its first lines are shown. */
export function fromBestSentence(passage: string, answer: string): string {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const said = new Set(wordsOf(answer));
  const sentences = passage.split(/(?<=[.!?]\s|\n)/);
  const shared = sentences.map((sentence) => new Set(wordsOf(sentence).filter((word) => said.has(word))).size);
  const best = shared.indexOf(Math.max(...shared));
  return (best ? "… " : "") + sentences.slice(best).join("");
}

/** The words that a query seeks in a mail's subject or text. */
export const wordsIn = (query: string): string[] =>
  query
    .replace(/(?<![^\s({])(subject|body):/gi, "")
    .replace(/(?<![^\s({])((-|NOT\s+)(\w+:)?|\w+:)("[^"]*"|\([^)]*\)|\S*)|\b(OR|AND)\b/g, "")
    .match(/[\p{L}\p{N}]+/gu) ?? [];
