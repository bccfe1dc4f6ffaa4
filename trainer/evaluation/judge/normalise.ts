// Rewrites an answer and the golden one alike, so that differences of form alone do not count against the answer.

/** What mail abbreviates, and an answer may spell out. */
const SPELLED_OUT: [RegExp, string][] = [
  [/(?<=[\p{L}\d])\/d(ay)?\b| per day\b/gu, " a day"],
  [/(?<=[\p{L}\d])\/mo(nth)?\b| per month\b/gu, " a month"],
  [/(?<=[\p{L}\d])\/y(ea)?r\b| per (year|annum)\b/gu, " a year"],
  [/\b(COB|EOD|close of business|end of (the )?day)\b/gi, "close of business"],
  [/(?<=\p{L} )St\b\.?/gu, "Street"],
  [/\b(12(:00)? )?(noon|midday)\b/gi, "12:00 pm"],
];
const NAME = String.raw`\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)*`;
const ANY_NAME = String.raw`\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)*`;
/** Names that are all of an answer, or all of one of its parts. */
const LIST_OF_NAMES = new RegExp(`(?<=^|; )((?:${ANY_NAME}, )*${ANY_NAME}),? (and|or) (${ANY_NAME})(?=;|\\.?$)`, "gu");
const PERSON = /\b(\p{Lu}\p{Ll}{2,})(?: \p{Lu}\.?)? (\p{Lu}\p{L}+)/gu;
const ACRONYM = /\b\p{Lu}{2,5}\b/gu;

function inAlphabeticalOrder(_list: string, firstNames: string, conjunction: string, lastName: string): string {
  const names = [...firstNames.split(", "), lastName].sort();
  return `${names.slice(0, -1).join(", ")} ${conjunction} ${names.at(-1)}`;
}

/** The words in `known` whose initials an acronym is, or else the acronym. */
function expanded(acronym: string, known: string): string {
  for (const [name] of known.matchAll(new RegExp(NAME, "gu"))) {
    const words = name.split(" ");
    const start = words
      .map(([initial]) => initial)
      .join("")
      .indexOf(acronym);
    if (start >= 0) return words.slice(start, start + acronym.length).join(" ");
  }
  return acronym;
}

/** "Jeff" is short for "Jeffrey". One more letter makes another name, as with "Paul" and "Paula". */
const isShortFor = (short: string, long: string): boolean => long.startsWith(short) && long.length !== short.length + 1;

/** Writes "Jeffrey T Brandt" as the golden answer's "Jeff Brandt". */
function withGoldenFirstNames(text: string, golden: string): string {
  const people = [...golden.matchAll(PERSON)];
  return text.replace(PERSON, (name, first: string, surname: string) => {
    const same = people.find(
      ([, other = "", otherSurname]) =>
        otherSurname === surname && (isShortFor(first, other) || isShortFor(other, first)),
    );
    return same?.[0] ?? name;
  });
}

export function normalised(text: string, question: string, golden: string): string {
  const spelledOut = SPELLED_OUT.reduce((spelled, [short, long]) => spelled.replace(short, long), text)
    // An answer cannot itself say what an acronym stands for.
    .replace(ACRONYM, (acronym) => expanded(acronym, `${question} ${golden}`));
  const named = withGoldenFirstNames(spelledOut, golden);
  // Where the golden answer is no list, the order of an answer's names says which part each one answers.
  return golden.match(LIST_OF_NAMES) ? named.replace(LIST_OF_NAMES, inAlphabeticalOrder) : named;
}
