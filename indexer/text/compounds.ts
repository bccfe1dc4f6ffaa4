// Splits German compounds at their hyphenation points, like Lucene's HyphenationCompoundWordTokenFilter without a
// dictionary. Some of the parts are no words, which does no harm, as nobody searches for them.
import { createRequire } from "node:module";
import type createHyphenator from "hyphen";
import { likeliestLanguage } from "./language.ts";
import { termsOf, withoutInvisibles } from "./terms.ts";

const LONG_WORD = /(?<!\p{L})[a-zäöüß]{8,48}(?!\p{L})/gu;
const MIN_PART_LETTERS = 3;
const MAX_PART_SYLLABLES = 5;
const MAX_COMPOUNDS = 5000;
/** The language is judged by this many characters from the start. */
const SAMPLE_CHARACTERS = 5000;

// The patterns take 750 kB, so they are loaded only for German mail.
const require = createRequire(import.meta.url);

/** A heading may have no common word, and then its letters tell. */
function isGerman(text: string): boolean {
  const language = likeliestLanguage(text);
  return language ? language === "de" : /[äöüß]/i.test(text);
}

function runsOf(syllables: string[]): string[] {
  return syllables.flatMap((_, start) => {
    const following = syllables.slice(start, start + MAX_PART_SYLLABLES);
    return following.map((_, last) => following.slice(0, last + 1).join(""));
  });
}

/** The terms of the parts of a German text's long words: "lizenz" and "nummer" for "Lizenznummer". */
export function compoundPartsOf(text: string): string[] {
  if (!isGerman(text.slice(0, SAMPLE_CHARACTERS))) return [];
  const words = new Set(withoutInvisibles(text).normalize().toLowerCase().match(LONG_WORD));
  if (!words.size) return [];
  // A hyphenator remembers every word that it has seen, so none is kept.
  const hyphenate = (require("hyphen") as typeof createHyphenator)(require("hyphen/patterns/de-1996.js"));
  const parts = [...words].slice(0, MAX_COMPOUNDS).flatMap((word) => {
    const runs = runsOf((hyphenate(word) as string).split("\u00ad"));
    return runs.filter((run) => run.length >= MIN_PART_LETTERS && run !== word);
  });
  return [...new Set(termsOf(parts.join(" ")))];
}
