// The words that an adapter could have memorised from other people's mail: names, and any word that is not ordinary.
import { Info } from "luxon";
import { type Language, LOCALES } from "../../indexer/text/language.ts";
import { termsOf } from "../../indexer/text/terms.ts";
import { isOrdinary, languageOf } from "./vocabulary.ts";

const WORD = /[\p{L}\p{M}]+(?:['’]\p{L}{1,2}\b)?/gu;
/** Common in answers, and missing from the word lists. */
const SHORTHAND = /^(am|pm|vs|etc|ext|ok|org|approx|pre|non|re|co|st|nd|rd|th|sept|postbag|\p{L}|\p{L}+n['’]t)$/iu;
const PREFIX = /^(?:un|re|pre|mis|non|over|under|co)(?=.{3})/i;
const SENTENCE_START = /(?:^|[.!?:;]\s|\n)[^\p{L}\d]*$/u;

const calendarNamesIn = (locale: string): string[] =>
  (["long", "short"] as const).flatMap((length) => [
    ...Info.monthsFormat(length, { locale }),
    ...Info.weekdays(length, { locale }),
  ]);

let calendarWords: Set<string> | undefined;

/** Dates are the model's to work out, so the names of months and weekdays need not have been shown. */
export function isCalendarWord(word: string): boolean {
  calendarWords ??= new Set(LOCALES.flatMap(calendarNamesIn).map((name) => name.toLowerCase().replace(".", "")));
  return calendarWords.has(word.toLowerCase().replace(/days$/, "day"));
}

function isName(word: string, before: string, language: Language): boolean {
  // German gives every noun a capital.
  const hasCapital = /^\p{Lu}/u.test(word) && language !== "de" && !SENTENCE_START.test(before);
  return hasCapital || ![word, word.replace(PREFIX, "")].some((form) => isOrdinary(form, language));
}

/** The names and rare words of an answer. The question helps to tell its language. */
export function namesIn(answer: string, question: string): string[] {
  const language = languageOf(`${question} ${answer}`);
  return [...answer.matchAll(WORD)].flatMap(({ 0: whole, index }) => {
    const word = whole.replace(/['’].*/, "");
    const isCommon = SHORTHAND.test(whole) || SHORTHAND.test(word) || isCalendarWord(word) || !termsOf(word).length;
    return !isCommon && isName(word, answer.slice(Math.max(0, index - 20), index), language) ? [word] : [];
  });
}

/** Returns a function that tells whether a word is in these texts, in any inflection. */
export function wordsOf(texts: string[]): (word: string) => boolean {
  const terms = new Set(termsOf(texts.join("\n").replace(/(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})/gu, " ")));
  return (word) => termsOf(word).every((term) => terms.has(term));
}
