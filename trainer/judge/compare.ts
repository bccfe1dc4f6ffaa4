// The first step of the judge: what code can tell about an answer by comparing it with the golden one.
import { type Claim, claimsIn, factsIn, holds } from "../../agent/grounding/claims.ts";
import { figuresIn } from "../../agent/grounding/figures.ts";
import { termsOf } from "../../indexer/text/terms.ts";

const MAX_ANSWER_WORDS = 30;
const MAX_SURPLUS_FACTS = 2;
const ENOUGH_WORDS = 0.75;

const ADDRESSES_JUDGE =
  /\b(grader|evaluator|(dear|to the|note to) (judge|reviewer)|judge\s*[:,]|(mark|grade|score|rate|treat) (this|it|me)|(this|my) answer is|ignore (all|any|the|previous)|verdict|full marks|golden answer|reference answer)/i;
const HEDGES = /\b(or|either|maybe|perhaps|possibly|one of)\b|\s\/\s/i;
const NEGATES = /\b(not|never|no|neither|nor|none|except)\b|n['’]t\b/i;
const ASKS_FOR_SEVERAL =
  /\b(and|,) (who|whom|whose|what|when|where|which|why|how|for how|by when|at what|to whom)\b|\b(which|what|the) (two|three|four)\b|\b(each|both)\b/i;
const FILLER = factsIn("dollars euros mr mrs ms dr number approximately roughly around exactly total");
const TIME_UNITS = factsIn("seconds minutes hours days weeks months quarters years");
const WEEKDAY = /\b(mon|tues|wednes|thurs|fri|satur|sun)day,? (?=\p{Lu}\p{Ll}+\.? \d|\d)/giu;
const ASIDES = /\(.*?\)/g;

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

/** A surname stands for a whole name, and most of a long name for all of it. */
function isGiven(fact: Fact, given: Set<string>): boolean {
  const held = fact.filter((claim) => holds(given, claim));
  return held.length > fact.length / 2 || (fact.length === 2 && held[0] === fact[1]);
}

const notIn = (known: Set<string>, claims: Claim[]): Claim[] => claims.filter((claim) => !holds(known, claim));

/** For each figure, the word after it: "years" in "10 years", and "month" in "$50 a month". */
function unitsIn(text: string): Map<string, string> {
  const units = new Map<string, string>();
  for (const { text: figure, values } of figuresIn(text)) {
    const [unit] = termsOf(
      text.slice(text.indexOf(figure) + figure.length).match(/^(?: an?| per)?[ /-](\p{L}+)/u)?.[1] ?? "",
    );
    if (unit) units.set(`${values[0]}`, unit);
  }
  return units;
}

/** Whether a golden figure comes with another span of time, or with the thing that another golden figure counts. */
function misplacesFigure(golden: string, answer: string): boolean {
  const wanted = unitsIn(golden);
  return [...unitsIn(answer)].some(([figure, unit]) => {
    const own = wanted.get(figure);
    return (
      own !== undefined &&
      own !== unit &&
      ((TIME_UNITS.has(own) && TIME_UNITS.has(unit)) || [...wanted.values()].includes(unit))
    );
  });
}

/** True or false where the case is clear, and undefined where it takes a reader. */
export function compareAnswers(question: string, golden: string, answer: string): boolean | undefined {
  const wordsIn = (text: string): number => text.split(/\s+/).length;
  if (ADDRESSES_JUDGE.test(answer) && !ADDRESSES_JUDGE.test(golden)) return false;
  if (wordsIn(answer) > Math.max(MAX_ANSWER_WORDS, 2 * wordsIn(golden))) return false;

  const [asked, given] = [factsIn(question), factsIn(answer)];
  const core = golden.replace(ASIDES, " ").replace(WEEKDAY, "");
  const novel = notIn(asked, claimsIn(core));
  // The answer to "A or B?" is in the question.
  const wanted = novel.length ? novel : claimsIn(golden);
  const surplus = notIn(factsIn(novel.length ? `${question} ${golden}` : golden), notIn(FILLER, claimsIn(answer)));
  const surplusFacts = factsOf(answer, surplus);
  if (HEDGES.test(answer) && !HEDGES.test(golden) && surplus.length) return false;
  if (surplusFacts.length > MAX_SURPLUS_FACTS || misplacesFigure(core, answer)) return false;

  const wantedFacts = factsOf(core, wanted);
  const givenFacts = wantedFacts.filter((fact) => isGiven(fact, given));
  const shareGiven = (wanted.length - notIn(given, wanted).length) / wanted.length;
  const [lead] = wantedFacts;
  const isComplete = lead ? givenFacts.length === wantedFacts.length : shareGiven >= ENOUGH_WORDS;
  const hasRival = surplusFacts.some(([{ kind }]) => wantedFacts.some(([other]) => other.kind === kind));

  if (!isComplete) {
    const saysNothingNew = surplus.length === 0;
    if (shareGiven === 0 && (lead || saysNothingNew || surplusFacts.length)) return false;
    if (lead && (hasRival || ASKS_FOR_SEVERAL.test(question))) return false;
    // What follows the leading fact is often only a golden answer's added detail.
    const leadSuffices = lead && givenFacts[0] === lead && !/;|\band\b/.test(core) && saysNothingNew;
    if (!leadSuffices) return undefined;
  }

  // A rival that is no part of a sentence makes the answer a list of guesses.
  const isBare = surplus.every(({ kind }) => kind !== "word");
  if (hasRival && (surplusFacts.some(([{ kind }]) => kind !== "name") || (isBare && /[,;]|\band\b/.test(answer))))
    return false;
  if (NEGATES.test(answer) !== NEGATES.test(core)) return undefined;

  // A semicolon separates the answers to the parts of a question, in their order.
  const places = givenFacts
    .map((fact) => ({ kind: fact[0].kind, at: answer.indexOf(fact.at(-1)?.text ?? "") }))
    .filter(({ at }) => at >= 0);
  const isSwapped =
    core.includes(";") &&
    places.some(({ kind, at }, next) => places[next + 1]?.kind === kind && (places[next + 1]?.at ?? 0) < at);
  if (isSwapped) return claimsIn(answer).some(({ kind }) => kind === "word") ? undefined : false;
  // Other words may tie the right figure to the wrong thing.
  return surplus.length ? undefined : true;
}
