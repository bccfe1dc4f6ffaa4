import { type Claim, claimsIn, factsIn, holds } from "../../../agent/small-model/reading/claims.ts";
import { daysIn } from "../../../agent/small-model/reading/days.ts";
import { mentionsIn } from "../../../agent/small-model/reading/mentions.ts";
import { answerTypeOf } from "../../../agent/small-model/reading/question-type.ts";
import { isOrdinary } from "../../../agent/verify/vocabulary.ts";

const ENOUGH_WORDS = 0.75;
const FILLER = factsIn(
  "dollars euros percent per mr mrs ms dr attention number approximately roughly around exactly total",
);
const WEEKDAY_BEFORE_DATE = /\b(mon|tues|wednes|thurs|fri|satur|sun)day,? (?=\p{Lu}\p{Ll}+\.? \d|\d)/giu;
/** Not the time in "1500 on May 7, 2000 on May 8". */
const YEAR_AFTER_DAY = /(?<=\p{L} \d\d?), (19|20)\d\d\b(?! on\b)/gu;
const CENTS = /(?<![\d.,])(\d+(?:\.\d+)?) ?(?:cents?\b|¢)/g;
const ASKS_FOR_NUMBER = /\b(phone|cell|fax|extension|direct line)\b/i;
export const ASKS_FOR_SEVERAL =
  /\band ((for|by|at|to|from|in|on) )?(who|whom|whose|what|when|where|which|why|how)\b|, and (did|does|is|was|were|are)\b|\b(which|what|the)( other)? (two|three|four|five)\b|\b(each|both|(what|which) (dates|days|were))\b/i;
const ASIDES = /\(.*?\)/g;
const LEGAL_FORM = /(?<=\p{Lu}[\p{L}&]*),? (Inc|Corp|Corporation|LLC|L\.?P|Ltd|GmbH|plc)\b\.?/gu;
/** What follows a person's name, and the room after a time. */
const AFFILIATION = /(?<=^\p{Lu}\p{L}+ \p{Lu}\p{L}+) (of|at|from) [^;,]*$/u;
const ROOM = /,? in (room )?\p{Lu}*\s?\d\w*\d\.?$/u;
/** A number that only describes a thing: "the two turbines", "the two-week trial". */
const DESCRIBING_NUMBER = /(?<=\bthe )(two|three|four|five|six)(-\p{L}+)? (?=\p{L})/giu;

/** A figure, a date or a name of one or more words. */
type Fact = [Claim, ...Claim[]];

function factsOf(text: string, claims: Claim[]): Fact[] {
  const facts: Fact[] = [];
  for (const claim of claims.filter(({ kind }) => kind !== "word")) {
    const last = facts.at(-1);
    const continuesName =
      claim.kind === "name" &&
      last?.[0].kind === "name" &&
      new RegExp(`${last.at(-1)?.text}(\\s+\\p{Lu}\\.?)*[\\s&-]+${claim.text}`, "u").test(text);
    if (continuesName) last.push(claim);
    else facts.push([claim]);
  }
  return facts.sort((a, b) => text.indexOf(a[0].text) - text.indexOf(b[0].text));
}

/** Most of a long name stands for all of it, and a surname for a whole name unless it follows another first name. */
function isGiven(fact: Fact, answer: string): boolean {
  const given = factsIn(answer);
  const held = fact.filter((claim) => holds(given, claim));
  if (fact.length !== 2 || held[0] !== fact[1]) return held.length > fact.length / 2;
  // The same initial may be a nickname, and an ordinary word a title.
  const isOtherFirstName = ({ text }: Claim): boolean => text[0] !== fact[0].text[0] && !isOrdinary(text, "en");
  return !factsOf(answer, claimsIn(answer)).some(
    ([first, second]) => second?.text === fact[1]?.text && isOtherFirstName(first),
  );
}

/** A golden answer without what it only adds, such as the items behind a count, the owner of a number, or the old value. */
function whatWasAsked(question: string, golden: string): string {
  const isOldValue = (part: string): boolean => mentionsIn(part).find(({ shape }) => shape)?.isSuperseded ?? false;
  const [first = "", ...others] = golden.split(";");
  const whole = [first, ...others.filter((part) => !isOldValue(part))].join(";").replace(LEGAL_FORM, "");
  const current = /\bhow (many|long)\b/i.test(question) ? whole : whole.replace(DESCRIBING_NUMBER, "");
  if (ASKS_FOR_SEVERAL.test(question)) return current;
  if (/\bhow many\b/i.test(question)) return current.replace(/^(\w+(?: \w+)?)(?::|, (?:both|all)) .*/, "$1");
  if (ASKS_FOR_NUMBER.test(question)) return current.replace(/^[^\d,]+, (?=.*\d)/, "");
  const type = answerTypeOf(question);
  return type === "name" ? current.replace(AFFILIATION, "") : type === "time" ? current.replace(ROOM, "") : current;
}

/** The right day is right with or without its year, if only one of the two texts gives that. */
const withoutLoneYear = (text: string, other: string): string =>
  daysIn(other).days.some(({ year }) => !year) ? text.replace(YEAR_AFTER_DAY, "") : text;

/** Cents become dollars only beside a text in dollars, so that a bare "20" still matches "20 cents". */
const inSameUnit = (text: string, other: string): string =>
  other.includes("$") ? text.replace(CENTS, (_, cents) => `$${Number((cents / 100).toPrecision(12))}`) : text;

const notIn = (known: Set<string>, claims: Claim[]): Claim[] => claims.filter((claim) => !holds(known, claim));

/** What an answer has and lacks beside the golden one. What the question already says counts for neither. */
export interface Comparison {
  question: string;
  golden: string;
  answer: string;
  /** The golden answer without its asides. */
  core: string;
  wantedFacts: Fact[];
  /** Those of the wanted facts that the answer has. */
  givenFacts: Fact[];
  givesNothing: boolean;
  /** It has every wanted fact or, where none is wanted, enough of the words. */
  isComplete: boolean;
  /** Semicolons separate the answers to the parts of a question. */
  skipsPart: boolean;
  surplus: Claim[];
  surplusFacts: Fact[];
  /** Whether a surplus fact is of the same kind as a wanted one. */
  hasRival: boolean;
}

export function compare(question: string, expected: string, reply: string): Comparison {
  const [golden, said] = [inSameUnit(expected, reply), inSameUnit(reply, expected)];
  const bare = whatWasAsked(question, golden.replace(ASIDES, " ")).replace(WEEKDAY_BEFORE_DATE, "");
  const [core, answer] = [withoutLoneYear(bare, said), withoutLoneYear(said, bare)];
  const novel = notIn(factsIn(question), claimsIn(core));
  // The answer to "A or B?" is in the question.
  const [wanted, known] = novel.length ? [novel, `${question} ${golden}`] : [claimsIn(golden), golden];
  const given = factsIn(answer);
  const shareGiven = wanted.filter((claim) => holds(given, claim)).length / wanted.length;
  const wantedFacts = factsOf(core, wanted);
  const givenFacts = wantedFacts.filter((fact) => isGiven(fact, answer));
  const surplus = notIn(factsIn(known), notIn(FILLER, claimsIn(answer)));
  const parts = core.split(";").map((part) => notIn(factsIn(question), claimsIn(part)));
  const surplusFacts = factsOf(answer, surplus);
  return {
    question,
    golden,
    answer,
    core,
    wantedFacts,
    givenFacts,
    givesNothing: shareGiven === 0,
    isComplete: wantedFacts.length ? givenFacts.length === wantedFacts.length : shareGiven >= ENOUGH_WORDS,
    skipsPart: parts.length > 1 && parts.some((part) => part.length > 0 && !part.some((claim) => holds(given, claim))),
    surplus,
    surplusFacts,
    hasRival: surplusFacts.some(([{ kind }]) => wantedFacts.some(([other]) => other.kind === kind)),
  };
}
