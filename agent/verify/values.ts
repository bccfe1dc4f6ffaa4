// The values in an answer that code can look up in what the model was shown: links, addresses, identifiers and amounts.
import { type Figure, figuresIn, withDecimalPoints } from "./figures.ts";
import { bareLink, LINK, linksIn } from "./links.ts";

/** Up to this, a plain whole number may be a count, a day or a number of minutes, which are the model's to work out. */
const MAX_SMALL_NUMBER = 60;
const NEARBY_YEARS = 10;

const ADDRESS = /(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)+/g;
const DATE_OR_TIME =
  /\b(?:\d{4}-\d\d-\d\d|[0-3]?\d([/.-])[0-3]?\d\1(?:\d\d){1,2}|[0-2]?\d(?::[0-5]\d){1,2}|[0-2]?\d(?:[.h][0-5]\d)? ?[ap]\.?m|[0-2]?\dh[0-5]\d|(?:Q[1-4]|H[12]|FY\d{2,4}))\b(?![.-]\d{3})/gi;
const CURRENCY = String.raw`\p{Sc}|(?<!\p{L})(?:${Intl.supportedValuesOf("currency").join("|")})(?!\p{L})`;
const UNIT_BEFORE = new RegExp(`(?:${CURRENCY}) ?$`, "u");
const UNIT_AFTER = new RegExp(String.raw`^ ?(?:${CURRENCY}|%|(?:dollar|euro|pound|cent|per ?cent)s?\b)`, "u");
/** Capitals and then digits, as in "INV-2041", or letters and digits that take turns, as in "x8w-k2". */
const IDENTIFIER = new RegExp(
  String.raw`(?<![\w-])(?!${CURRENCY})(?:[A-Z]+[-_]?\d[A-Z\d]*(?:[-_/][A-Z]*\d[A-Z\d]*)*\b(?![.,]\d)|(?=\w*[A-Za-z]\d\w*[A-Za-z]|\w*\d[A-Za-z]+\d)\w{5,})`,
  "gu",
);
/** Three groups of digits or more, as in a phone or an account number. */
const DIGIT_GROUPS = /(?<![\d.,])(?=(?:\D{0,2}\d){7})\d+(?:(?:[ -]|\) ?| \()\d+){2,}(?![.,]?\d)/g;

/** The numbers in a text. In a range such as "2-3 million", the scale is that of both ends. */
function numbersIn(text: string): number[] {
  return figuresIn(text).flatMap((figure, at, all) => {
    const next = all[at + 1];
    const isRange = next && /^ ?(?:[-–]|to) ?\p{Sc}?$/u.test(text.slice(figure.at + figure.text.length, next.at));
    return [
      figure.bare,
      ...figure.values,
      ...(isRange ? next.values.map((value) => (figure.bare * value) / next.bare) : []),
    ];
  });
}

const blanked = (text: string, pattern: RegExp): string => text.replace(pattern, (match) => "¦".repeat(match.length));

/** The values in some texts, in any of their spellings. */
export class ShownValues {
  private readonly text: string;
  private numbers: number[] | undefined;

  constructor(texts: string[]) {
    this.text = texts.join("\n");
  }

  /** With `tolerance`, a figure that rounds to this one will do. */
  hasFigure(value: number, tolerance = 0): boolean {
    if (!this.numbers) {
      const text = blanked(blanked(this.text, LINK), DATE_OR_TIME);
      const joined = (text.match(/\d+(?:-\d+)+/g) ?? []).map((groups) => Number(groups.replaceAll("-", "")));
      this.numbers = [...numbersIn(text), ...numbersIn(withDecimalPoints(text)), ...joined];
    }
    return this.numbers.some((number) => Math.abs(number - value) <= tolerance + 1e-9);
  }

  /** The same letters and digits, however they are spaced, and not as a part of something longer. */
  hasCharacters(value: string): boolean {
    const characters = value.match(/[\p{L}\p{N}]/gu) ?? [];
    const [before, after] = [characters[0], characters.at(-1)].map((edge = "") => (/\d/.test(edge) ? "\\d" : "\\p{L}"));
    return new RegExp(`(?<!${before})${characters.join("[\\s.,()/_#:–-]{0,3}")}(?!${after})`, "iu").test(this.text);
  }

  hasAddress(address: string): boolean {
    return (this.text.match(ADDRESS) ?? []).some(
      (shown) => shown.replace(/^'/, "").toLowerCase() === address.toLowerCase(),
    );
  }

  /** The link itself, or the site or folder that a shown link or address lies in. */
  hasLink(link: string): boolean {
    const bare = bareLink(link);
    const shown = [...linksIn(this.text), ...(this.text.match(/(?<=@)[\w.-]*\w/g) ?? [])].map(bareLink);
    return shown.some((other) => other.startsWith(bare) && /^(?:$|[/?#])/.test(other.slice(bare.length)));
  }
}

export interface Value {
  text: string;
  isIn(shown: ShownValues): boolean;
}

/** Half a unit of the last digit that is written: "$1.2 million" stands for 1,150,000 to 1,250,000. */
function toleranceOf({ text, bare }: Figure, value: number): number {
  const [, whole = "", decimals = ""] = text.replaceAll(",", "").match(/(\d*)(?:\.(\d+))?/) ?? [];
  const significant = `${whole}${decimals}`.replace(/^0+/, "").length;
  return significant < 2 ? 0 : (0.5 * value) / bare / 10 ** decimals.length;
}

/** An amount was shown, or is the total of the text's other amounts, which were. */
function amountsIn(text: string, year: number): Value[] {
  const amounts = figuresIn(text).filter(({ at, text: written, values, bare }) => {
    const end = at + written.length;
    const hasUnit = UNIT_BEFORE.test(text.slice(Math.max(0, at - 5), at)) || UNIT_AFTER.test(text.slice(end, end + 10));
    const isPlain = !hasUnit && values[0] === bare && Number.isInteger(bare);
    const isYear = /^\d{4}$/.test(written) && Math.abs(bare - year) <= NEARBY_YEARS;
    return !isPlain || (bare > MAX_SMALL_NUMBER && !isYear);
  });
  const wasShown = (figure: Figure, shown: ShownValues): boolean =>
    figure.values.some((value) => shown.hasFigure(value, toleranceOf(figure, value)));
  const sum = amounts.reduce((total, { values: [value = 0] }) => total + value, 0);
  return amounts.map((figure) => {
    const isTotal = amounts.length > 2 && Math.abs(sum - 2 * (figure.values[0] ?? 0)) < 1e-6;
    const hasAddends = (shown: ShownValues): boolean =>
      amounts.every((other) => other === figure || shown.hasFigure(other.values[0] ?? 0));
    return { text: figure.text, isIn: (shown) => wasShown(figure, shown) || (isTotal && hasAddends(shown)) };
  });
}

/** Dates and times are not verified, but one that was copied tells which mail it is from. */
export const timesIn = (answer: string): Value[] =>
  (answer.match(DATE_OR_TIME) ?? []).map((text) => ({ text, isIn: (shown) => shown.hasCharacters(text) }));

/** Each kind is taken out of the answer in turn. Dates and times are only passed over. */
const KINDS: [pattern: RegExp, has: ((shown: ShownValues, text: string) => boolean) | undefined][] = [
  [LINK, (shown, text) => shown.hasLink(text)],
  [ADDRESS, (shown, text) => shown.hasAddress(text.replace(/^'/, ""))],
  [DATE_OR_TIME, undefined],
  [IDENTIFIER, (shown, text) => shown.hasCharacters(text)],
  [DIGIT_GROUPS, (shown, text) => shown.hasCharacters(text)],
];

/** The values of an answer. "1.200" has two readings, and the one is taken that leaves fewer of them unshown. */
export function valuesIn(answer: string, shown: ShownValues, year: number): Value[] {
  let rest = answer;
  const values = KINDS.flatMap(([pattern, has]) => {
    const texts = rest.match(pattern) ?? [];
    rest = blanked(rest, pattern);
    return has ? texts.map((text): Value => ({ text, isIn: (among) => has(among, text) })) : [];
  });
  const unshown = (amounts: Value[]): number => amounts.filter(({ isIn }) => !isIn(shown)).length;
  const [asWritten, european] = [amountsIn(rest, year), amountsIn(withDecimalPoints(rest), year)];
  return [...values, ...(unshown(european) < unshown(asWritten) ? european : asWritten)];
}
