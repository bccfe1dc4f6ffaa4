// Finds words as they are written, without stemming. Case, accents and what stands between two words do not count.
import { anyGroupingOf } from "./numbers.ts";
import { fold, spellingsOf, termsOf, UNSPACED, withoutInvisibles, withSignsSpelled } from "./terms.ts";

const UNSPACED_CHARACTER = new RegExp(`[${UNSPACED}]`, "gu");
/** What folded text has between words. Unicode classes would take milliseconds to compile for each word of a query. */
const GAP = String.raw`\0-/:-\x60{-\x7f`;
const WORD = new RegExp(String.raw`\d{1,3}(?:,\d{3})+(?![^${GAP}])|[^${GAP}]+`, "g");

/** A text ready for `Phrase.isIn`: one string, or two where it has umlauts ("kohn" and "koehn"). */
export type FoldedText = string[];

export interface Phrase {
  isIn(text: FoldedText): boolean;
  /** Terms that the index has for every mail with this phrase. There may be none. */
  terms: string[];
  /** The same, but narrower: such a mail has all the terms of one of these lists. */
  termLists: string[][];
}

/** Symbols become spaces first, or "Raptor™" would fold to one word. Each character of an unspaced script is a word. */
const foldBeyondAscii = (run: string): string =>
  fold(run.replace(/[^\p{L}\p{N}\p{M}]/gu, " ")).replace(UNSPACED_CHARACTER, " $& ");

export const foldText = (text: string): FoldedText =>
  spellingsOf(withSignsSpelled(withoutInvisibles(text))).map((spelling) =>
    spelling.toLowerCase().replace(/[^\0-\x7f]+/g, foldBeyondAscii),
  );

/** What was typed between spaces, less bare punctuation. */
export const typedWordsOf = (text: string): string[] => text.split(/\s+/).filter((word) => /[\p{L}\p{N}]/u.test(word));

const wordsOf = (folded: string): string[] => (folded.match(WORD) ?? []).map((word) => word.replaceAll(",", ""));

/** "1000" and "1,000" are one number. */
function wordPattern(word: string): string {
  if (!/^\d{4,15}$/.test(word)) return word;
  return String.raw`(?:${word}|(?<!\d,)${word.replace(/\B(?=(\d{3})+$)/g, ",")}(?!,\d))`;
}

/** What must stand before and after a phrase. A sign that was typed as part of a word counts: .NET, Notepad++, 15%. */
function edgesOf(typed: string): [before: string, after: string] {
  const before = typed.startsWith("*") ? "" : /^\.\p{L}/u.test(typed) ? "\\." : `(?<![^${GAP}])`;
  const pluses = typed.match(/(?<=\p{L}{2}|\d)\++$/u)?.[0].replaceAll("+", "\\+");
  return [before, typed.endsWith("*") ? "" : (pluses ?? (/\d%$/.test(typed) ? "\\s?%" : `(?![^${GAP}])`))];
}

/** Up to three digits may be the tail of "12,500", and of the unspaced scripts only Han is indexed by character. */
const isIndexedWhole = (word: string): boolean =>
  !/^\d{1,3}(\D|$)/.test(word) && (word.search(UNSPACED_CHARACTER) < 0 || /\p{sc=Han}/u.test(word));

/** With `*` at its start or its end, the word there may go on. A phrase without words is in no text. */
export function phraseOf(typed: string): Phrase {
  const [before, after] = edgesOf(typed);
  const folded = foldText(typed);
  const spellings = folded.map(wordsOf);
  const written = spellings.filter(({ length }) => length).map((words) => words.map(wordPattern).join(`[${GAP}]+`));
  const number = anyGroupingOf(folded[0] ?? "");
  const patterns = [...written, ...(number ? [number.pattern] : [])].map((words) => new RegExp(before + words + after));
  const [words = [], otherSpelling = words] = spellings;
  const isWhole = (at: number): boolean => (at > 0 || before !== "") && (at < words.length - 1 || after !== "");
  const certain = words.filter((word, at) => isWhole(at) && word === otherSpelling[at]);
  const terms = certain.filter(isIndexedWhole).flatMap(termsOf);
  return {
    isIn: (text) => patterns.some((pattern) => text.some((spelling) => pattern.test(spelling))),
    terms: number ? [] : terms,
    termLists: number ? [terms, after ? number.terms : []] : [terms],
  };
}
