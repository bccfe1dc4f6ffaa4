// Some answers rest on a search and on no mail: "none" on one that found nothing, and a count on its total.
import { termsOf } from "../../../indexer/text/terms.ts";
import type { Workings } from "./arithmetic.ts";
import { daysIn } from "./days.ts";
import type { ParsedAnswer } from "./points.ts";
import { checkWords } from "./words.ts";

/** Such an answer may add this many words to the question, as in "I found no such mail in your mailbox". */
const MAX_ADDED_WORDS = 6;
const SAYS_NONE = /\b(none|no|not|never|nothing|nobody|zero|0|kein\w*|nein|nichts|aucun\w*|non|ning[uú]n\w*)\b/i;
/** Operators' names, and the filters that name no person and no subject. */
const NO_TOPIC = /\b(?:after|before|has|is|in):\S+|\b\w+:/g;

export function restsOnSearch(
  { searches: all, question, now }: Pick<Workings, "searches" | "question" | "now">,
  answer: ParsedAnswer,
): boolean {
  const { points, polar, text, asked, language } = answer;
  const searches = all.filter(({ query }) => {
    const terms = termsOf(query.replace(NO_TOPIC, ""));
    return !terms.length || terms.some((term) => asked.has(term));
  });
  // The model wrote the query, so nothing in it but its period may come back in the answer.
  const periods = searches.flatMap(({ query }) => daysIn(query).days.flatMap(({ readings }) => readings));
  const known = new Set([...asked, ...periods]);
  const checks = points.map(({ text: point }) =>
    checkWords({ question, answer: text, point, evidence: [], searches, now }, known, language),
  );
  const saysNone = (polar ? !polar.isYes : SAYS_NONE.test(text)) && searches.some(({ total }) => total === 0);
  const givesTotal = checks.some(({ supported }) => supported.some(({ kind }) => kind !== "name"));
  const addedWords = checks.flatMap(({ added }) => added).length;
  return (saysNone || givesTotal) && addedWords <= MAX_ADDED_WORDS && checks.every(({ invented }) => !invented.length);
}
