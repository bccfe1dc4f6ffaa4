// What a text says, word by word: its dates, figures, names and other words, each in all of its spellings.
import type { DateTime } from "luxon";
import { termsOf } from "../../../indexer/text/terms.ts";
import { figuresIn, withClockColons, withDecimalPoints, withoutFigures } from "../../verify/figures.ts";
import { isOrdinary, type Language, WORDS } from "../../verify/vocabulary.ts";
import { daysImplied, daysIn, MONTH_NUMBERS, MONTHS, WEEKDAY_NUMBERS, WEEKDAYS } from "./days.ts";

/** Something that an answer says. A text supports it if the text's facts include any of its spellings. */
export interface Claim {
  text: string;
  /** Its offset in the text. */
  at: number;
  /** A word may be a paraphrase. The other kinds must be supported. */
  kind: "figure" | "date" | "name" | "word";
  spellings: string[];
}

/** Words that may have a capital, even before a name, and name nobody. */
const OPENERS =
  /^(yes|no|not|none|nothing|only|both|either|each|every|because|since|until|around|roughly|between|within|under|during|through|via|per|next|last|today|tomorrow|yesterday|mrs?|ms|dr|am|pm)$/i;
const SENTENCE_START = /(^|[.!?:;]\s|\n)[^\p{L}\d]{0,8}$/u;
/** Phone numbers and references are written with and without their dashes: "3-9497", "x39497". */
const DIGIT_GROUPS = /(?<![\d.,])\d{1,6}(?:-\d{1,8}){1,4}(?![.,]?\d)/g;

/** "Sept" and "September" are one word, and so are "Thu", "Thursday" and "Donnerstag". */
function calendarTerm(word: string): string | undefined {
  const lower = word.toLowerCase().replace(/days$/, "day");
  return MONTHS[(MONTH_NUMBERS.get(lower) ?? 0) - 1] ?? WEEKDAYS[(WEEKDAY_NUMBERS.get(lower) ?? 0) - 1];
}

function termsOfWord(word: string): string[] {
  const term = calendarTerm(word);
  return term ? [term] : termsOf(word);
}

/** A capital marks a name, except on an ordinary word that starts a sentence, and on a German noun. */
function isName(text: string, word: string, at: number, language: Language): boolean {
  if (!/^\p{Lu}./u.test(word) || OPENERS.test(word)) return false;
  if (calendarTerm(word)) return true;
  if (language === "de") return !isOrdinary(word, language);
  const opensSentence = SENTENCE_START.test(text.slice(Math.max(0, at - 12), at).padStart(Math.min(at, 13), "x"));
  const after = text.slice(at + word.length, at + word.length + 2);
  const goesOn = /^[ ,-][^\p{Lu}]/u.test(after) || /..(ly|ing|ed)$/.test(word);
  return !(opensSentence && goesOn && isOrdinary(word, language));
}

/** The claims of a text, in their order. */
export function claimsIn(text: string, language: Language = "en"): Claim[] {
  const { days, rest } = daysIn(language === "en" ? text : withDecimalPoints(text));
  const dates = days.flatMap(({ text, at, readings, year }): Claim[] => [
    { text, at, kind: "date", spellings: readings },
    ...(year ? [{ text, at, kind: "date" as const, spellings: [`#${year}`] }] : []),
  ]);
  const figures = figuresIn(rest).map(
    // "One" is as often a pronoun as a number.
    ({ text, at, values }): Claim => ({
      text,
      at,
      kind: /^one$/i.test(text) ? "word" : "figure",
      spellings: values.map((value) => `#${value}`),
    }),
  );
  for (const { 0: groups, index } of rest.matchAll(DIGIT_GROUPS)) {
    const parts = figures.filter(({ at }) => at >= index && at < index + groups.length);
    // "$2-5 million" is a range.
    if (parts.every(({ text }) => /^\d+$/.test(text)))
      for (const { spellings } of parts) spellings.push(joined(groups));
  }
  const prose = withoutFigures(rest.replace(/(?<=\d)(st|nd|rd|th)\b/g, "  "));
  const words = [...prose.matchAll(WORDS)].flatMap(({ 0: word, index: at }) => {
    const kind = isName(text, word, at, language) ? "name" : "word";
    return termsOfWord(word).map((term): Claim => ({ text: word, at, kind, spellings: [term] }));
  });
  return [...dates, ...figures, ...words].sort((a, b) => a.at - b.at);
}

const joined = (groups: string): string => `#${Number(groups.replaceAll("-", ""))}`;

/** Every spelling of a claim that this text supports. `sent` is the day that it was written. */
export function factsIn(text: string, sent?: DateTime): Set<string> {
  const { days } = daysIn(text);
  const implied = sent ? daysImplied(text, sent) : [];
  const readings = [...days.flatMap((day) => day.readings), ...implied.map(({ month, day }) => `${month}/${day}`)];
  const years = [...days, ...implied].flatMap(({ year }) => year ?? []);
  const figures = [...new Set([text, withDecimalPoints(text), withClockColons(text)])].flatMap(figuresIn);
  return new Set([
    ...readings,
    ...readings.flatMap((reading) => MONTHS[Number.parseInt(reading, 10) - 1] ?? []),
    ...implied.flatMap((day) => WEEKDAYS[day.weekday - 1] ?? []),
    ...[...years, ...figures.flatMap(({ bare, values }) => [bare, ...values])].map((value) => `#${value}`),
    ...(text.match(DIGIT_GROUPS) ?? []).map(joined),
    ...(text.match(WORDS) ?? []).flatMap(termsOfWord),
  ]);
}

export const holds = (facts: Set<string>, { spellings }: Claim): boolean =>
  spellings.some((spelling) => facts.has(spelling));

/** Whether a claim is a figure, a date or a name, and so may not be paraphrased. */
export const isFirm = ({ kind }: Claim): boolean => kind !== "word";

/** A figure, a date or a name counts as two words. */
export const weightOf = (claims: Claim[]): number => claims.length + claims.filter(isFirm).length;
