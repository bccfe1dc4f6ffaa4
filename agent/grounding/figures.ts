const UNITS =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const SCALES: Record<string, number[]> = {
  hundred: [1e2],
  thousand: [1e3],
  k: [1e3],
  // Traders write M for a thousand and MM for a million.
  m: [1e6, 1e3],
  mm: [1e6],
  million: [1e6],
  b: [1e9],
  bn: [1e9],
  billion: [1e9],
};

const DIGITS = String.raw`\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+`;
const IN_WORDS = String.raw`\b(?:(?:${TENS.join("|")})(?:[ -](?:${UNITS.slice(1, 10).join("|")}))?|${UNITS.join("|")}|a(?= (?:hundred|thousand|million|billion)))\b`;
const FIGURE = new RegExp(String.raw`(${DIGITS}|${IN_WORDS})(?:\s?(${Object.keys(SCALES).join("|")})\b)?`, "gi");

export interface Figure {
  text: string;
  /** The number as written, before any "k" or "million". */
  bare: number;
  /** What it may amount to. */
  values: number[];
}

function numberOf(text: string): number {
  if (/\d/.test(text)) return Number(text.replaceAll(",", ""));
  if (/^a$/i.test(text)) return 1;
  const wordValue = (word: string): number =>
    TENS.includes(word) ? 20 + 10 * TENS.indexOf(word) : UNITS.indexOf(word);
  return text
    .toLowerCase()
    .split(/[ -]/)
    .reduce((sum, word) => sum + wordValue(word), 0);
}

/** The numbers in a text, in any spelling: "1,200,000", "1.2 million", "twenty-five". A full hour has no minutes. */
export function figuresIn(text: string): Figure[] {
  return [...text.replace(/(?<=\d):00\b/g, "").matchAll(FIGURE)].map(([whole, number = "", scale = ""]) => {
    const bare = numberOf(number);
    const factors = SCALES[scale.toLowerCase()] ?? [1];
    return { text: whole, bare, values: factors.map((factor) => Number((bare * factor).toPrecision(15))) };
  });
}

export const withoutFigures = (text: string): string => text.replace(FIGURE, " ");
