// Recomputes the figures that an answer may have worked out: counts, sums, differences, roundings and spans of time.
import type { DateTime } from "luxon";
import { type Figure, figuresIn } from "../../verify/figures.ts";
import { type Claim, claimsIn } from "./claims.ts";
import { daysIn, MONTH_NUMBERS } from "./days.ts";
import { type Evidence, premiseFor } from "./evidence.ts";

/** With more figures than this to choose from, almost any total is the sum of some of them. */
const MAX_OPERANDS = 8;
const MAX_ROUNDING_ERROR = 0.05;
const DAYS_IN = { day: 1, week: 7, month: 30.44, year: 365.25 };

const MAILS = "(?:e-?)?mails?|messages?|replies|nachrichten|courriels|correos|mensajes";
const HOW_MANY = "how many|number of|wie viele|combien d['’e]|cuánt[oa]s|quant[ieoa]s?|hoeveel";
const COUNTS_MAILS = new RegExp(String.raw`(?:${HOW_MANY}) ?(?:[^\s'’]+ ){0,2}(?:${MAILS})\b`, "i");
const COUNTS_SENDINGS =
  /\bhow (?:many|often)\b.*\b(?:e-?mail(?:ed)?|sen[dt]|writ(?:e|ten)|wrote|forward(?:ed)?|ask(?:ed)?|remind(?:ed)?)\b/i;
const COUNTED_MAILS = new RegExp(String.raw`^ (?:\S+ )?(?:${MAILS})\b`, "i");
const ASKS_FOR_SUM =
  /\b(total\w*|sum|altogether|combined|in all|together|add(s|ed)? up|both|(ins)?gesamt\w*|zusammen)\b/i;
const ASKS_FOR_DIFFERENCE =
  /\b(differen\w+|by how m\w+|more|less|fewer|left|leaves?|remain\w*|sav(e|ed|ing)|cheaper|increase|decrease|rise|drop|cut)\b/i;
const ROUGHLY = /\b(?:about|around|roughly|approximately|nearly|almost|over|under|some) \W?$|~\W?$/i;
const TIME_ZONE = /^ ?(?:[ap]\.?m\.? )?(?:Eastern|Central|Mountain|Pacific|[A-Z]{1,3}T|UTC|UK|\p{L}+ time)\b/u;
const TIME_UNIT = "(day|week|month|year)s?";

/** What a figure may have been worked out from. */
/** A search whose total the model has seen. It is the evidence for a count, and for "there is no such mail". */
export interface ShownSearch {
  /** In the query language, such as `from:kay after:2024-05-01`. */
  query: string;
  total: number;
  /** The matching mails that were shown. */
  handles: number[];
}

export interface Workings {
  question: string;
  /** The whole answer, and the point of it that has the figure. */
  answer: string;
  point: string;
  evidence: Evidence[];
  searches: ShownSearch[];
  now: DateTime;
}

const isClose = (a: number, b: number): boolean => Math.abs(a - b) < 0.005;
const textAfter = (text: string, { at, text: { length } }: Pick<Claim, "at" | "text">): string =>
  text.slice(at + length, at + length + 30);
const sentencesIn = (evidence: Evidence[]): string[] => [
  ...new Set(evidence.flatMap(({ sentences }) => sentences.map(({ text }) => text))),
];

export const asksForCountOfMails = (question: string): boolean => COUNTS_MAILS.test(question);
/** Also true of "How many times has Kay written?". */
export const mayCountMails = (question: string): boolean =>
  COUNTS_MAILS.test(question) || COUNTS_SENDINGS.test(question);

/** The total of a search, or the number of mails cited, or of the items that the answer lists after it. */
function isCount(value: number, claim: Claim, { question, answer, point, evidence, searches }: Workings): boolean {
  const isOfMails = mayCountMails(question) || COUNTED_MAILS.test(textAfter(point, claim));
  const cited = evidence.map(({ mail }) => mail.handle);
  const isOfSearch = ({ total, handles }: ShownSearch): boolean =>
    total === value && (!cited.length || !handles.length || handles.some((handle) => cited.includes(handle)));
  if (isOfMails) return searches.some(isOfSearch) || (value > 0 && value === cited.length);
  const [, items] = answer.split(`${claim.text}:`);
  return items?.split(/,? and |[,;] /).length === value;
}

/** Whether a mail itself says how many mails there were, as in "we lost 400 emails". */
export const statesCountOfMails = (evidence: Evidence[], { spellings }: Claim): boolean =>
  sentencesIn(evidence).some((text) =>
    figuresIn(text).some(
      (figure) => spellings.includes(`#${figure.bare}`) && COUNTED_MAILS.test(textAfter(text, figure)),
    ),
  );

/** The figures of some sentences, grouped by their currency sign or else the word after them. */
function amountsByUnit(sentences: string[]): Map<string, number[]> {
  const amounts = new Map<string, number[]>();
  for (const { rest } of sentences.map(daysIn)) {
    for (const figure of figuresIn(rest).filter(({ text }) => !text.includes(":"))) {
      const unit = unitOf(rest, figure);
      amounts.set(unit, [...(amounts.get(unit) ?? []), figure.values[0] ?? 0]);
    }
  }
  return amounts;
}

function unitOf(text: string, figure: Pick<Claim, "at" | "text">): string {
  const sign = text.slice(Math.max(0, figure.at - 2), figure.at).match(/\p{Sc}/u)?.[0];
  return (
    sign ??
    textAfter(text, figure)
      .match(/^ ?(%|\p{Sc}|\p{L}{3})/u)?.[1]
      ?.toLowerCase() ??
    ""
  );
}

/** The sums of two or more of the figures. */
function sumsOf(figures: number[]): number[] {
  const sums: number[] = [];
  for (const [index, figure] of figures.entries())
    sums.push(...[...sums, ...figures.slice(0, index)].map((sum) => sum + figure));
  return sums;
}

function isSumOrDifference(value: number, claim: Claim, { question, answer, point, evidence }: Workings): boolean {
  const unit = unitOf(point, claim);
  const relevant = evidence.flatMap((mail) => premiseFor([mail], claimsIn(question), claimsIn(answer)).matches);
  const groups = [relevant, sentencesIn(evidence)].flatMap((sentences) => {
    const amounts = amountsByUnit(sentences);
    const plain = [...amounts].flatMap(([own, figures]) => (/\p{Sc}/u.test(own) ? [] : figures));
    return amounts.has(unit) && /\p{Sc}/u.test(unit) ? [amounts.get(unit) ?? []] : [...amounts.values(), plain];
  });
  const asked = `${question} ${answer}`;
  return groups
    .filter(({ length }) => length <= MAX_OPERANDS)
    .flatMap((figures) => [
      ...(ASKS_FOR_SUM.test(asked) ? sumsOf(figures) : []),
      ...(ASKS_FOR_DIFFERENCE.test(asked) ? figures.flatMap((a) => figures.map((b) => a - b)) : []),
    ])
    .some((result) => result > 0 && isClose(result, value));
}

/** "About $165,000" for $165,652. */
function isRounded(value: number, claim: Claim, { point, evidence }: Workings): boolean {
  if (!ROUGHLY.test(point.slice(0, claim.at))) return false;
  const lastDigit = 10 ** (`${value}`.match(/0*$/)?.[0].length ?? 0);
  const error = Math.min(lastDigit, MAX_ROUNDING_ERROR * value);
  const figures = sentencesIn(evidence).flatMap((text) => figuresIn(daysIn(text).rest));
  return figures.some(({ values: [exact = 0] }) => Math.abs(exact - value) < error);
}

/** The days on which the mails were sent, and those that they name where they bear on the question. */
function daysOf({ question, answer, evidence }: Workings): DateTime[] {
  return evidence.flatMap((mail) => {
    if (!mail.sent) return [];
    const sent = mail.sent.startOf("day");
    const { matches } = premiseFor([mail], claimsIn(question), claimsIn(answer));
    const named = daysIn(matches.join(" ")).days.flatMap(({ readings: [reading = ""], year }) => {
      const [month, day] = reading.split("/").map(Number);
      const candidates = (year ? [year] : [sent.year - 1, sent.year, sent.year + 1]).map((year) =>
        sent.set({ year, month, day }),
      );
      return candidates.sort((a, b) => Math.abs(+a - +sent) - Math.abs(+b - +sent)).slice(0, 1);
    });
    return [sent, ...named];
  });
}

/** "Five weeks ago", or the days between two dates. Weeks, months and years may be rounded to the nearest, or down. */
function isSpanOfTime(value: number, claim: Claim, workings: Workings): boolean {
  const { question, point, now } = workings;
  const after = textAfter(point, claim);
  const [, unit] =
    after.match(new RegExp(`^[ -]${TIME_UNIT}`, "i")) ?? question.match(new RegExp(`how many ${TIME_UNIT}`, "i")) ?? [];
  const isAgo = /^\S* \S+ ago\b/.test(after) || /\b(ago|since)\b/i.test(question);
  if (!unit || !(isAgo || /\b(how (long|many|soon)|when)\b/i.test(question))) return false;
  const [today, days] = [now.startOf("day"), daysOf(workings)];
  const length = DAYS_IN[unit.toLowerCase() as keyof typeof DAYS_IN];
  return (isAgo ? [today] : [today, ...days])
    .flatMap((end) => days.map((start) => Math.round(end.diff(start, "days").days) / length))
    .map((span) => (isAgo ? span : Math.abs(span)))
    .some((span) => span > 0 && [Math.floor(span), Math.round(span)].includes(value));
}

/** A time in another zone, given beside the mail's own: "4:30 Eastern (3:30 Central)". */
function isConvertedTime(value: number, claim: Claim, { point, evidence }: Workings): boolean {
  const isOnTheSameMinute = ({ text, bare }: Figure): boolean =>
    text.includes(":") && Number.isInteger(bare - value) && evidence.some(({ facts }) => facts.has(`#${bare}`));
  return (
    claim.text.includes(":") && TIME_ZONE.test(textAfter(point, claim)) && figuresIn(point).some(isOnTheSameMinute)
  );
}

/** The year of a month that a mail names without one: the next March after it was sent. */
function isComingYear(value: number, claim: Claim, { point, evidence }: Workings): boolean {
  const month = MONTH_NUMBERS.get(point.slice(0, claim.at).trimEnd().split(" ").at(-1)?.toLowerCase() ?? "");
  return evidence.some(({ sent }) => month && sent && month < sent.month && value === sent.year + 1);
}

const WAYS_TO_WORK_OUT = [isCount, isSumOrDifference, isRounded, isSpanOfTime, isConvertedTime, isComingYear];

/** Whether a figure that no mail states follows from those that they do. */
export const isWorkedOut = (claim: Claim, workings: Workings): boolean =>
  claim.spellings
    .map((spelling) => Number(spelling.slice(1)))
    .some((value) => WAYS_TO_WORK_OUT.some((follows) => follows(value, claim, workings)));
