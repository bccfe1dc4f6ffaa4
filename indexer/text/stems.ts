import { termsOf } from "./terms.ts";

const MAX_WORD_LETTERS = 48;
/** With more places than this to look at, cutting the whole text into terms is as quick. */
const MAX_PLACES = 200;

/**
 * False if no run of letters in these folded texts has the stem, be it a word or a part of a compound. That is far
 * quicker to tell than their terms.
 */
export function mayHoldStem(texts: string[], stem: string): boolean {
  if (!/^[a-z]{3,}$/.test(stem)) return true;
  // All that the stemmer writes into a word is a last "e" or "i", or the end of "ble".
  const start = stem.replace(/(?<=b)le?$|[ei]$/, "");
  let places = 0;
  for (const text of texts)
    for (let at = text.indexOf(start); at >= 0; at = text.indexOf(start, at + 1)) {
      if (++places > MAX_PLACES) return true;
      const [letters = ""] = text.slice(at, at + MAX_WORD_LETTERS).match(/^[a-z]+/) ?? [];
      for (let end = start.length; end <= letters.length; end++)
        if (termsOf(letters.slice(0, end))[0] === stem) return true;
    }
  return false;
}
