// The days that a text names. chrono-node reads "4/5" only one way, takes "August 1, 11 and 29" for a day in 2011,
// and is some twenty times slower, so these patterns are our own.
import { type DateTime, Info } from "luxon";
import { LANGUAGES } from "../../verify/vocabulary.ts";

/** A day as a text names it. In digits alone, day and month may be either way round, so there are two readings. */
export interface NamedDay {
  text: string;
  /** Its offset in the text. */
  at: number;
  /** Each is "month/day". */
  readings: string[];
  year: number | undefined;
}

const numbered = (namesIn: (locale: string) => string[]): [string, number][] =>
  Object.keys(LANGUAGES).flatMap((locale) =>
    namesIn(locale).map((name, index): [string, number] => [name.toLowerCase(), index + 1]),
  );
export const MONTHS = Info.months("short", { locale: "en-US" }).map((name) => name.toLowerCase());
export const WEEKDAYS = Info.weekdays("short", { locale: "en-US" }).map((name) => name.toLowerCase());
/** The number of each month and weekday by its names, in lower case. */
export const MONTH_NUMBERS = new Map([
  ...numbered((locale) => Info.monthsFormat("long", { locale })),
  ...MONTHS.map((name, index): [string, number] => [name, index + 1]),
  ["sept", 9],
]);
export const WEEKDAY_NUMBERS = new Map([
  ...numbered((locale) => Info.weekdays("long", { locale })),
  ...WEEKDAYS.map((name, index): [string, number] => [name, index + 1]),
  ...Object.entries({ tues: 2, thur: 4, thurs: 4 }),
]);

const MONTH = String.raw`(?<!\p{L})(${[...MONTH_NUMBERS.keys()].join("|")})(?!\p{L})\.?`;
const DAY = String.raw`\d\d?(?:st|nd|rd|th|er)?(?![\p{L}\d])`;
const YEAR = String.raw`((?:19|20)\d\d)\b`;
/** Only those that no day looks like: "July 1, 02" and "July 1, '24". */
const SHORT_YEAR = String.raw`(?:['’]|(?=[09]))(\d\d)\b(?![:,.]\d|%)`;
/** "May 1,500" and "May 1:30" name no day, but "May 1,2024" does. */
const NO_FIGURE = String.raw`(?![:.]\d|,(?!\d{4}\b)\d)`;
/** "August 1, 11 and 29" and "August 8-10", but not "August 8, 10:30" or "August 8 and 10 people". */
const MORE_DAYS = String.raw`(?:(?:,? and |, | or | to | through | & | ?[-–]-? ?)(?!0)${DAY}(?=[,.;:)](?!\d)|$| &| (?:and|or|at|in|on|for|if)\b)){0,12}`;

const reading = (month: number, day: number): string[] =>
  month >= 1 && month <= 12 && day >= 1 && day <= 31 ? [`${month}/${day}`] : [];
const fullYear = (text: string | undefined): number | undefined =>
  text ? Number(text) + (text.length > 2 ? 0 : Number(text) < 50 ? 2000 : 1900) : undefined;
const daysOfMonth = (month: string, days: string): string[][] =>
  (days.match(/\d+/g) ?? []).map((day) => reading(MONTH_NUMBERS.get(month.toLowerCase()) ?? 0, Number(day)));

/** Each pattern, and how its groups give the readings of one or more days and their year. */
const SPELLINGS: [RegExp, (groups: string[]) => [days: string[][], year: string | undefined]][] = [
  [/\b(\d{4})-(\d\d)-(\d\d)\b/g, ([year, month, day]) => [[reading(Number(month), Number(day))], year]],
  [
    /(?<![\d/.])(\d\d?)\/(\d\d?)-(\d\d?)(?![\d/:-])/g,
    ([month, ...days]) => [days.slice(0, 2).map((day) => reading(Number(month), Number(day))), undefined],
  ],
  [
    /(?<![\d/.])(\d\d?)(?:\/|\.(?=\d\d?\.\d\d))(\d\d?)(?:[/.](\d{4}|\d\d))?(?![\d/])/g,
    ([first, second, year]) => [
      [[...reading(Number(first), Number(second)), ...reading(Number(second), Number(first))]],
      year,
    ],
  ],
  [
    new RegExp(`${MONTH} (?:the )?(${DAY}${NO_FIGURE}${MORE_DAYS})(?:(?:, ?| )(?:${YEAR}|${SHORT_YEAR}))?`, "giu"),
    ([month = "", days = "", year, shortYear]) => [daysOfMonth(month, days), year ?? shortYear],
  ],
  [
    new RegExp(
      String.raw`(?<![\w:.,$])(${DAY})\.?[ -](?:of |de )?${MONTH}(?:,?[ -](?:de )?${YEAR}|[ -](9\d)\b)?`,
      "giu",
    ),
    ([day = "", month = "", year, shortYear]) => [daysOfMonth(month, day), year ?? shortYear],
  ],
];

/** The days that a text names, and the text with blanks in their place. */
export function daysIn(text: string): { days: NamedDay[]; rest: string } {
  const days: NamedDay[] = [];
  let rest = text;
  for (const [pattern, read] of SPELLINGS) {
    rest = rest.replace(pattern, (whole, ...groups) => {
      const [found, year] = read(groups);
      if (!found[0]?.length) return whole;
      const at = groups.at(-2);
      for (const readings of found) if (readings.length) days.push({ text: whole, at, readings, year: fullYear(year) });
      return " ".repeat(whole.length);
    });
  }
  return { days, rest };
}

const IMPLYING =
  /\b(?:tomorrow|yesterday|last night|(\d\d?)(?:st|nd|rd|th)|(next |last )?(mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|nes|ur)?(?:day)?)\b/gi;

/** The days that "tomorrow", "Friday" or "the 12th" may mean in a mail sent on `sent`, and that day itself. */
export function daysImplied(text: string, sent: DateTime): DateTime[] {
  const isAboutNextWeek = /\bnext week\b/i.test(text);
  const offsets = new Set([0]);
  for (const [phrase, ordinal, shift, weekday] of text.matchAll(IMPLYING)) {
    if (weekday) {
      const ahead = (WEEKDAYS.indexOf(weekday.toLowerCase()) + 8 - sent.weekday) % 7;
      offsets.add(ahead).add(ahead - 7);
      if (!ahead || isAboutNextWeek || /next/i.test(shift ?? "")) offsets.add(ahead + 7);
    } else if (ordinal) {
      const ahead = Number(ordinal) - sent.day;
      const inThreeMonths = [ahead - sent.minus({ days: sent.day }).day, ahead, ahead + (sent.daysInMonth ?? 0)];
      for (const offset of inThreeMonths) if (offset >= -14 && offset <= 30) offsets.add(offset);
    } else offsets.add(/tomorrow/i.test(phrase) ? 1 : -1);
  }
  return [...offsets].map((days) => sent.plus({ days }));
}
