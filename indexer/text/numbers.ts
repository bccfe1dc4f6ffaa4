// Long numbers, such as IBANs and phone numbers, are the same number however their digits are grouped.

/** A subscriber's number without its prefixes. Fewer digits are an amount, a year or a postcode. */
const KEY_CHARACTERS = 7;
/** What may stand between the groups, in folded text. */
const SEPARATOR = String.raw`[\s./()-]`;
const DIGIT_GROUPS = new RegExp(String.raw`\d+(?:${SEPARATOR}{1,3}\d+)*`, "g");
const IBAN_GROUPS = /\b[a-z]{2}\d\d(?:[a-z\d]{11,30}\b|(?: [a-z\d]{1,4}\b){3,8})/g;
const DECIMAL = /^\d+\.\d+$/;

const keyOf = (compact: string): string => `no${compact.slice(-KEY_CHARACTERS)}`;
const digitsIn = (text: string): number => text.replace(/\D/g, "").length;

/** A term for the last characters of each number in a folded text. Any of its groups may be a number's last. */
export function numberKeysOf(folded: string): string[] {
  const keys = new Set<string>();
  for (const run of [...(folded.match(DIGIT_GROUPS) ?? []), ...(folded.match(IBAN_GROUPS) ?? [])]) {
    if (run.length < KEY_CHARACTERS) continue;
    let tail = "";
    for (const group of run.match(/[a-z\d]+/g) ?? []) {
      tail = (tail + group).slice(-KEY_CHARACTERS);
      if (tail.length === KEY_CHARACTERS) keys.add(keyOf(tail));
    }
  }
  return [...keys];
}

/** Typed words, with those that may be the groups of one long number kept together. */
export function numberRunsIn(words: string[]): string[][] {
  const isGroup = (word: string): boolean => /\d/.test(word) || /^[A-Z]{1,4}$/.test(word);
  const runs: string[][] = [];
  for (const [at, word] of words.entries()) {
    const run = runs.at(-1);
    const isBetween = /^[a-z]{4}$/.test(word) && /^[a-z]{2}\d\d$/.test(words[at - 1] ?? "");
    if (run && /\d/.test(run[0] ?? "") && (isGroup(word) || isBetween)) run.push(word);
    else runs.push([word]);
  }
  return runs.flatMap((run) => (digitsIn(run.join("")) >= KEY_CHARACTERS ? [run] : run.map((word) => [word])));
}

/** For folded text that has a long number: a pattern for it in any grouping, and the terms of every text that has it. */
export function anyGroupingOf(folded: string): { pattern: string; terms: string[] } | undefined {
  if (digitsIn(folded) < KEY_CHARACTERS || /\d,\d/.test(folded) || DECIMAL.test(folded.trim())) return undefined;
  const characters = folded.match(/[a-z\d]|[^\0-\x7f]/gu) ?? [];
  const compact = characters.join("");
  // 123456.78 is an amount, and not the number 12345678.
  const noDecimal = String.raw`(?!\d+\.\d+(?![\d.]|[\s/()-]+\d))`;
  const pattern = `${noDecimal}${characters.join(`${SEPARATOR}{0,3}`)}`;
  return { pattern, terms: /^\d+$/.test(compact.slice(-KEY_CHARACTERS)) ? [keyOf(compact)] : [] };
}
