// Reads the period that a question is about. chrono-node finds moments, not periods, and has no quarters, "since" or
// "the last ten days". On the training questions, its period held a source for 72% of them, and this one's for 75%.
import type { DateTime, DateTimeUnit } from "luxon";
import type { Period } from "../../../core/time.ts";

/** A phrase about time, and the period that it means to the asker. */
export interface DatePhrase extends Period {
  phrase: string;
  /** "Yesterday" is never the word in the mail that is sought, but "March" may be. */
  relative: boolean;
}

type Span = [first: DateTime, unit: DateTimeUnit, last?: DateTime];

interface Rule {
  pattern: RegExp;
  relative: boolean;
  span(groups: string[], now: DateTime): Span | undefined;
}

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
const COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const ORDINALS = ["first", "second", "third", "fourth"];

const MONTH = String.raw`(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?`;
const YEAR = String.raw`((?:19|20)\d\d)`;
const DAY = String.raw`(\d\d?)(?:st|nd|rd|th)?`;
const UNIT = "(day|week|month|quarter|year)";
const COUNT = String.raw`(\d{1,3}|(?:a )?couple(?: of)?|(?:a )?few|an?|${COUNTS.join("|")})`;

const WEEKDAY = `(${WEEKDAYS.join("|")})`;
const UP_TO = "(?: (and|through|thru|to|until) | ?[-–] ?)";
/** "May 1 and May 3" is a range, but "May 1 and October 3" is two days. */
const MAX_DAYS_JOINED_BY_AND = 14;

const monthNumber = (name: string): number => MONTHS.indexOf(name.slice(0, 3)) + 1;

function countOf(text: string): number {
  if (text.includes("couple")) return 2;
  if (text.includes("few")) return 3;
  return /^an?$/.test(text) ? 1 : COUNTS.includes(text) ? COUNTS.indexOf(text) : Number(text);
}

/** Without a year, people mean the most recent one in which that time has come. */
function onCalendar(now: DateTime, year: string, month: number, day = 1): DateTime | undefined {
  const inYear = (year: number): DateTime => now.set({ year, month: 1, day: 1 }).set({ month, day }).startOf("day");
  const years = year ? [Number(year)] : [0, 1, 2, 3, 4].map((back) => now.year - back);
  return years.map(inYear).find((date) => date.month === month && (year || date <= now));
}

/** The last such weekday before today. */
const onWeekday = (now: DateTime, name: string): DateTime =>
  now.minus({ days: ((now.weekday - WEEKDAYS.indexOf(name) + 5) % 7) + 1 });

/** "Between April 3 and 6", "from July 30 through Aug 2, 2001". A year or a month that is said once holds for both ends. */
function dayRange(groups: string[], now: DateTime): Span | undefined {
  const [opening, month = "", day, year = "", joint, lastMonth, lastDay, lastYear = ""] = groups;
  const [from, to] = [monthNumber(month), monthNumber(lastMonth || month)];
  const yearsApart = to < from ? 1 : 0;
  const first = onCalendar(now, year || (lastYear && `${Number(lastYear) - yearsApart}`), from, Number(day));
  const last = first && onCalendar(now, lastYear || `${first.year + yearsApart}`, to, Number(lastDay));
  if (!first || !last) return undefined;
  const isTwoDays = joint === "and" && opening !== "between" && last > first.plus({ days: MAX_DAYS_JOINED_BY_AND });
  return isTwoDays ? undefined : [first, "day", last];
}

function monthRange([month = "", , lastMonth = "", year = ""]: string[], now: DateTime): Span | undefined {
  const months = (monthNumber(lastMonth) - monthNumber(month) + 12) % 12;
  const first = year
    ? onCalendar(now, year, monthNumber(lastMonth))?.minus({ months })
    : onCalendar(now, "", monthNumber(month));
  return first && [first, "month", first.plus({ months })];
}

const spanOf = (first: DateTime | undefined, unit: DateTimeUnit): Span | undefined => first && [first, unit];
const rule = (relative: boolean, pattern: string, span: Rule["span"]): Rule => ({
  pattern: new RegExp(String.raw`\b(?:since |so far )?${pattern}(?![\w$%])`, "i"),
  relative,
  span,
});

/** The first rule that matches wins, so longer phrases come before their parts. */
const RULES: Rule[] = [
  rule(
    false,
    String.raw`(?:(between|from) )?${MONTH} ${DAY}(?:,? ${YEAR})?${UP_TO}(?:${MONTH} )?${DAY}(?![:.,]\d| ?[ap]\.?m\b)(?:,? ${YEAR})?`,
    dayRange,
  ),
  rule(false, `(?:between|from) ${MONTH}${UP_TO}${MONTH}(?! ${DAY}\\b)(?:,? ${YEAR})?`, monthRange),
  rule(
    true,
    `(?:last|on|from|between) ${WEEKDAY}${UP_TO}${WEEKDAY}(?!,? ${MONTH})`,
    ([name = "", , lastName = ""], now) => {
      const first = onWeekday(now, name);
      return [first, "day", first.plus({ days: (WEEKDAYS.indexOf(lastName) - WEEKDAYS.indexOf(name) + 7) % 7 })];
    },
  ),
  rule(true, "since (?:the )?(?:new year(?:['’]?s)?(?: day)?|(?:start|beginning) of (?:the|this) year)", (_, now) => [
    now,
    "year",
  ]),
  rule(false, `since (mid|late)[ -]${MONTH}(?:,? ${YEAR})?`, ([part, month = "", year = ""], now) =>
    spanOf(onCalendar(now, year, monthNumber(month), part === "mid" ? 10 : 20), "day"),
  ),
  rule(true, "the day before yesterday", (_, now) => [now.minus({ days: 2 }), "day"]),
  rule(true, "(?:yesterday|last night)", (_, now) => [now.minus({ days: 1 }), "day"]),
  rule(true, "(?:today|this morning|this afternoon)", (_, now) => [now, "day"]),
  rule(true, `(?:the )?(?:last|past) ${COUNT} ${UNIT}s`, ([count = "", unit = ""], now) => [
    now.minus({ [unit]: countOf(count) }),
    "day",
    now,
  ]),
  rule(true, `(?:the past|(?:in|over|within) the last) ${UNIT}(?! of)`, ([unit = ""], now) => [
    now.minus({ [unit]: 1 }),
    "day",
    now,
  ]),
  rule(true, `${COUNT} ${UNIT}s? (?:ago|back)`, ([count = "", unit = ""], now) => {
    const slack = /few|couple/.test(count) ? 1 : 0;
    const back = (by: number): DateTime => now.minus({ [unit]: countOf(count) + by });
    return [back(slack), unit as DateTimeUnit, back(-slack)];
  }),
  rule(true, `(?:last|on|this past|since) ${WEEKDAY}(?!,? ${MONTH})`, ([name = ""], now) => [
    onWeekday(now, name),
    "day",
  ]),
  rule(false, String.raw`${YEAR}-(\d\d)-(\d\d)`, ([year = "", month, day], now) =>
    spanOf(onCalendar(now, year, Number(month), Number(day)), "day"),
  ),
  rule(false, `${MONTH} ${DAY}(?:,? ${YEAR})?`, ([month = "", day, year = ""], now) =>
    spanOf(onCalendar(now, year, monthNumber(month), Number(day)), "day"),
  ),
  rule(false, `${DAY} (?:of )?${MONTH}(?:,? ${YEAR})?`, ([day, month = "", year = ""], now) =>
    spanOf(onCalendar(now, year, monthNumber(month), Number(day)), "day"),
  ),
  rule(
    false,
    `(?:q([1-4])|(${ORDINALS.join("|")}) quarter)(?: (?:of )?(${YEAR}|last year))?`,
    ([digit, ordinal = "", year = ""], now) => {
      const quarter = digit ? Number(digit) : ORDINALS.indexOf(ordinal) + 1;
      return spanOf(onCalendar(now, year.replace("last year", `${now.year - 1}`), 3 * quarter - 2), "quarter");
    },
  ),
  rule(false, `${MONTH},? (?:of )?(${YEAR}|last year)`, ([month = "", year = ""], now) =>
    spanOf(onCalendar(now, year.replace("last year", `${now.year - 1}`), monthNumber(month)), "month"),
  ),
  rule(false, `last ${MONTH}`, ([month = ""], now) =>
    spanOf(onCalendar(now.startOf("month").minus(1), "", monthNumber(month)), "month"),
  ),
  rule(false, `(?:in|during|early|late|mid|end of|from|since|around)[ -]${MONTH}`, ([month = ""], now) =>
    spanOf(onCalendar(now, "", monthNumber(month)), "month"),
  ),
  rule(true, `(?:last|previous) ${UNIT}(?! of)`, ([unit = ""], now) => [
    now.minus({ [unit]: 1 }),
    unit as DateTimeUnit,
  ]),
  rule(true, `(?:earlier )?this ${UNIT}`, ([unit = ""], now) => [now, unit as DateTimeUnit]),
  rule(false, `(?:in|during|since) ${YEAR}`, ([year = ""], now) => spanOf(onCalendar(now, year, 1), "year")),
];

/** Resolves the phrase about time in a question against the asker's today and time zone. Weeks start on Monday. */
export function findDatePhrase(question: string, now: DateTime): DatePhrase | undefined {
  for (const { pattern, relative, span } of RULES) {
    const match = question.match(pattern);
    if (!match) continue;
    const groups = match.slice(1).map((group) => group?.toLowerCase() ?? "");
    const [first, unit, last = first] = span(groups, now) ?? [];
    if (!first || !unit || !last) continue;
    const isOpen = /^since /i.test(match[0]);
    const end = isOpen ? now.endOf("day") : last.endOf(unit);
    if (end < first.startOf(unit)) continue;
    return { phrase: match[0], relative, start: first.startOf(unit).toMillis(), end: end.toMillis() + 1 };
  }
  return undefined;
}
