// Which parts of a text to mark.

/** The end is not included. */
export type Span = [start: number, end: number];

/** More marks point at nothing, and would make a long mail slow to draw. */
const MAX_MARKED_WORDS = 200;
const MAX_MARKED_SHARE = 0.8;
/** A shorter word is marked only where it stands alone: "PO" is not sought in "post". */
const MIN_PREFIX_CHARACTERS = 4;
const LETTER = String.raw`[\p{L}\p{N}]`;
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}]/u;

/**
 * Where a passage stands in a mail's text, in order. A passage has lost the mail's line breaks and quotation marks, and
 * may join sentences that do not stand together, so it is matched run by run.
 */
function findPassage(text: string, passage: string): Span[] {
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

/** A passage's sentences, each with how many words it shares with a text. */
function sentencesLike(passage: string, text: string): { sentences: string[]; shared: number[]; most: number } {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const sought = new Set(wordsOf(text));
  const sentences = passage.split(/(?<=[.!?] |\n)/);
  const shared = sentences.map((sentence) => new Set(wordsOf(sentence).filter((word) => sought.has(word))).size);
  return { sentences, shared, most: Math.max(...shared) };
}

/** A passage for a list, which shows only its first lines: from the sentence that is most like `sought`, as running text. */
export function excerptOf(passage: string, sought: string): string {
  const { sentences, shared, most } = sentencesLike(passage.replace(/ \(https?:\S+\)/g, ""), sought);
  const best = shared.indexOf(most);
  const text = sentences.slice(best).join("");
  return (
    (best ? "… " : "") +
    text
      .split("|")
      .map((cell) => cell.trim())
      .filter(Boolean)
      .join(" · ")
  );
}

const lengthOf = (spans: Span[]): number => spans.reduce((sum, [start, end]) => sum + end - start, 0);

/**
 * The marks for each of a mail's texts. Only the one with the sentences most like the answer gets any, since a
 * passage's signature also stands in each quoted mail. Where the passage is nearly all of it, only those are marked.
 */
export function findProof(texts: string[], passage: string, answer: string): Span[][] {
  const { sentences, shared, most } = sentencesLike(passage, answer);
  const telling = sentences.filter((_, at) => 2 * (shared[at] ?? 0) >= most).join("");
  const lengths = texts.map((text) => lengthOf(findPassage(text, telling)));
  const best = lengths.indexOf(Math.max(...lengths));
  return texts.map((text, at) => {
    if (at !== best) return [];
    const spans = findPassage(text, passage);
    return lengthOf(spans) < MAX_MARKED_SHARE * text.length ? spans : findPassage(text, telling);
  });
}

/** The words that a query seeks in a mail's subject or text. */
export const wordsIn = (query: string): string[] =>
  query
    .replace(/(?<![^\s({])(subject|body):/gi, "")
    .replace(/(?<![^\s({])((-|NOT\s+)(\w+:)?|\w+:)("[^"]*"|\([^)]*\)|\S*)|\b(OR|AND)\b/g, "")
    .match(/[\p{L}\p{N}]+/gu) ?? [];
