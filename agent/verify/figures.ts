const UNITS =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const scaleOf = (factor: number, words: string): Record<string, number[]> =>
  Object.fromEntries(words.split(" ").map((word) => [word, [factor]]));
const SCALES: Record<string, number[]> = {
  hundred: [1e2],
  thousand: [1e3],
  k: [1e3],
  // Traders write M for a thousand and MM for a million.
  m: [1e6, 1e3],
  ...scaleOf(1e6, "million mm mil mill mln mn millions millionen millones milioni milhões miljoen mio"),
  ...scaleOf(1e9, "billion b bn bil bln milliard milliards milliarde milliarden mrd"),
};

const DIGITS = String.raw`\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+`;
const ONE_TO_NINE = UNITS.slice(1, 10).join("|");
const BELOW_HUNDRED = `(?:${TENS.join("|")})(?:[ -](?:${ONE_TO_NINE}))?|${UNITS.join("|")}`;
const IN_WORDS = String.raw`\b(?:(?:(?:a|${ONE_TO_NINE}) hundred (?:and )?(?!\w+ hundred))?(?:${BELOW_HUNDRED})|(?:half )?a(?= (?:hundred|thousand|million|billion)))\b`;
const TIME = String.raw`(?<![\d:])\d\d?:[0-5]\d(?!\d)`;
const FIGURE = new RegExp(
  String.raw`(${TIME}|${DIGITS}|${IN_WORDS})(?:\+?\s?(${Object.keys(SCALES).join("|")})\b)?`,
  "gi",
);

export interface Figure {
  text: string;
  /** Its offset in the text. */
  at: number;
  /** The number as written, before any "k" or "million". */
  bare: number;
  /** What it may amount to. */
  values: number[];
}

/** A time on a twelve-hour clock, so that "14:00" is 2 and "2:30" is 2.5. */
function clockTime(text: string): number {
  const [hours = 0, minutes = 0] = text.split(":").map(Number);
  return (hours % 12 || 12) + minutes / 60;
}

function numberOf(text: string): number {
  if (text.includes(":")) return clockTime(text);
  if (/\d/.test(text)) return Number(text.replaceAll(",", ""));
  if (/^half/i.test(text)) return 0.5;
  const wordValue = (word: string): number =>
    TENS.includes(word) ? 20 + 10 * TENS.indexOf(word) : UNITS.indexOf(word === "a" ? "one" : word);
  return text
    .toLowerCase()
    .split(/ and |[ -]/)
    .reduce((sum, word) => (word === "hundred" ? 100 * sum : sum + wordValue(word)), 0);
}

/** The numbers and times in a text, in any spelling: "1,200,000", "1.2 million", "twenty-five", "9:30". */
export function figuresIn(text: string): Figure[] {
  return [...text.matchAll(FIGURE)].map(({ 0: whole, 1: number = "", 2: scale = "", index: at }) => {
    const bare = numberOf(number);
    const factors = SCALES[scale.toLowerCase()] ?? [1];
    return { text: whole, at, bare, values: factors.map((factor) => Number((bare * factor).toPrecision(15))) };
  });
}

/** Writes "1.200,50", as most of Europe has it, as "1,200.50". */
export const withDecimalPoints = (text: string): string =>
  text.replace(/(?<![\d.,])(?:\d{1,3}(?:[.\s]\d{3})+(?:,\d+)?|\d+,\d\d?)(?![.,]?\d)/g, (number) =>
    number.replace(/\D/g, (mark) => (mark === "," ? "." : ",")),
  );
