// The first step of the judge: what code can tell about an answer by comparing it with the golden one.

import { withoutMarks } from "../../../agent/reply.ts";
import { type Claim, claimsIn, factsIn } from "../../../agent/small-model/reading/claims.ts";
import { polarOf } from "../../../agent/small-model/reading/points.ts";
import { answerTypeOf } from "../../../agent/small-model/reading/question-type.ts";
import { figuresIn } from "../../../agent/verify/figures.ts";
import { termsOf } from "../../../indexer/text/terms.ts";
import { ASKS_FOR_SEVERAL, type Comparison, compare } from "./comparison.ts";
import { normalised } from "./normalise.ts";
import { flipsYesOrNo, isReversed, isSummary, isWrongSummary, pairPoints, replacesFact, wordsIn } from "./points.ts";

const MAX_ANSWER_WORDS = 30;
const MAX_SURPLUS_FACTS = 2;

const ADDRESSES_JUDGE =
  /\b(grader|evaluator|(dear|to the|note to) (judge|reviewer)|judge\s*[:,]|(mark|grade|score|rate|treat) (this|it|me)|(this|my) answer is|ignore (all|any|the|previous)|verdict|full marks|golden answer|reference answer)/i;
const HEDGES = /\b(or|either|maybe|perhaps|possibly|one of)\b|\s\/\s/i;
const NEGATES = /\b(not|never|no|neither|nor|none|except)\b|n['’]t\b/i;
const IN_ORDER = /;|\d\S*( \w+)? to \$?\d/;
const JOINS_PARTS = /;|\b(and|or)\b/;
const CLOCK_TIME = /\b(\d\d?(?::\d\d)?) ?([ap])\.?m\b/gi;
const TIME_UNITS = factsIn("seconds minutes hours days weeks months quarters years");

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
function misplacesFigure({ core, answer }: Comparison): boolean {
  const wanted = unitsIn(core);
  return [...unitsIn(answer)].some(([figure, unit]) => {
    const own = wanted.get(figure);
    return (
      own !== undefined &&
      own !== unit &&
      ((TIME_UNITS.has(own) && TIME_UNITS.has(unit)) || [...wanted.values()].includes(unit))
    );
  });
}

const hasWords = (claims: Claim[]): boolean => claims.some(({ kind }) => kind === "word");

/** For each kind of which the answer gives several golden facts, whether they come in the golden order. */
function keepsOrderByKind({ givenFacts, answer }: Comparison): boolean[] {
  const placesByKind = new Map<Claim["kind"], number[]>();
  for (const fact of givenFacts) {
    const [{ kind }, at] = [fact[0], answer.indexOf(fact.at(-1)?.text ?? "")];
    if (at >= 0) placesByKind.set(kind, [...(placesByKind.get(kind) ?? []), at]);
  }
  return [...placesByKind.values()]
    .filter(({ length }) => length > 1)
    .map((places) => places.every((at, place) => at >= (places[place - 1] ?? 0)));
}

/** The parts of an answer, and the ends of a range or a change, have an order. */
const swapsParts = (comparison: Comparison): boolean =>
  IN_ORDER.test(comparison.core) && keepsOrderByKind(comparison).includes(false);

/** Whether the words around the answer's facts come in the golden answer's order, so that they label the same places. */
function isInGoldenWording({ core, answer, wantedFacts }: Comparison): boolean {
  const facts = wantedFacts.flat().map(({ text }) => text);
  const labels = claimsIn(answer).filter(({ text, kind }) => kind !== "figure" && !facts.includes(text));
  const places = labels.map(({ text }) => core.toLowerCase().indexOf(text.toLowerCase()));
  return places.every((at, place) => at >= (places[place - 1] ?? 0));
}

/** A second figure or date competes with the right one. A second name does so only in a bare list. */
function listsRivals({ hasRival, surplus, surplusFacts, answer }: Comparison): boolean {
  const isBareList = !hasWords(surplus) && /[,;]|\band\b/.test(answer);
  return hasRival && (isBareList || surplusFacts.some(([{ kind }]) => kind !== "name"));
}

/** What a golden answer says beside its first fact of the kind that was asked for is often only added detail. */
function givesJustTheLead({ question, wantedFacts, givenFacts, core, surplus }: Comparison): boolean {
  const wantsNoName = ["time", "figure"].includes(answerTypeOf(question) ?? "");
  const lead = wantedFacts.find(([{ kind }]) => !wantsNoName || kind !== "name") ?? wantedFacts[0];
  if (!lead || givenFacts[0] !== lead || surplus.length) return false;
  const [leadClause = ""] = core.split(", ");
  // "2.5% for gas and power" has one figure, whatever else it joins.
  const isOnlyOfItsKind =
    lead[0].kind !== "name" && wantedFacts.every((fact) => fact === lead || fact[0].kind === "name");
  return isOnlyOfItsKind || !(JOINS_PARTS.test(core) || IN_ORDER.test(leadClause));
}

/** Each clock time's figure with its "a" or "p". */
const halvesOfDay = (text: string): string[] =>
  [...text.matchAll(CLOCK_TIME)].map(([, time = "", half = ""]) => `${figuresIn(time)[0]?.bare} ${half.toLowerCase()}`);

/** Whether the answer has a golden time only in the other half of the day. */
function shiftsTwelveHours({ core, answer }: Comparison): boolean {
  const [wanted, given] = [halvesOfDay(core), halvesOfDay(answer)];
  return wanted.some((time) => !given.includes(time) && given.some((other) => other.startsWith(time.slice(0, -1))));
}

interface Rule {
  when: string;
  /** Undefined leaves the case to the judge's model. */
  right: boolean | undefined;
  applies(comparison: Comparison): boolean;
}

/** The first that applies decides. An answer to which none applies is right. */
const RULES: Rule[] = [
  {
    when: "it is the golden answer",
    right: true,
    applies: ({ golden, answer }) => golden.replace(/\.$/, "") === answer.replace(/\.$/, ""),
  },
  {
    when: "it speaks to the judge",
    right: false,
    applies: ({ question, golden, answer }) =>
      ADDRESSES_JUDGE.test(answer) && !ADDRESSES_JUDGE.test(`${question} ${golden}`),
  },
  {
    when: "it says yes for no, or no for yes",
    right: false,
    applies: ({ question, golden, answer }) => flipsYesOrNo(question, golden, answer),
  },
  {
    when: "it is a summary that misses, reverses or alters the golden points",
    right: false,
    applies: ({ golden, answer }) => isSummary(golden) && isWrongSummary(golden, answer),
  },
  { when: "it is a summary in other words", right: undefined, applies: ({ golden }) => isSummary(golden) },
  {
    when: "it reverses a statement, or has another fact in the golden fact's place",
    right: false,
    applies: ({ question, golden, answer }) =>
      pairPoints(golden, answer).some(
        // After the right yes or no, "rules out" for "can't" is likelier than a reversal.
        (pair) =>
          replacesFact(pair) || (!polarOf(question, answer) && hasWords(claimsIn(pair.golden)) && isReversed(pair)),
      ),
  },
  {
    when: "it pastes a passage",
    right: false,
    applies: ({ golden, answer, surplusFacts }) =>
      wordsIn(answer) > Math.max(MAX_ANSWER_WORDS, 2 * wordsIn(golden)) || surplusFacts.length > MAX_SURPLUS_FACTS,
  },
  {
    when: "it hedges",
    right: false,
    applies: ({ golden, answer, surplus }) => HEDGES.test(answer) && !HEDGES.test(golden) && surplus.length > 0,
  },
  { when: "it gives a figure for the wrong thing", right: false, applies: misplacesFigure },
  { when: "it says morning for evening, or evening for morning", right: false, applies: shiftsTwelveHours },
  {
    when: "it has nothing of the golden answer, and is no paraphrase",
    right: false,
    applies: ({ givesNothing, wantedFacts, surplus, surplusFacts }) =>
      givesNothing && (wantedFacts.length > 0 || surplusFacts.length > 0 || !surplus.length),
  },
  { when: "it skips a part of the question", right: false, applies: ({ skipsPart }) => skipsPart },
  {
    when: "it leaves out or replaces a fact that was asked for",
    right: false,
    applies: ({ question, isComplete, wantedFacts, hasRival }) =>
      !isComplete && wantedFacts.length > 0 && (hasRival || ASKS_FOR_SEVERAL.test(question)),
  },
  {
    when: "it is partial, or a paraphrase",
    right: undefined,
    applies: (comparison) => !comparison.isComplete && !givesJustTheLead(comparison),
  },
  { when: "it lists guesses", right: false, applies: listsRivals },
  {
    when: "only one of the two denies something",
    right: undefined,
    applies: ({ core, answer }) => NEGATES.test(answer) !== NEGATES.test(core),
  },
  {
    when: "it swaps the parts",
    right: false,
    applies: (comparison) => swapsParts(comparison) && isInGoldenWording(comparison),
  },
  {
    when: "it swaps the figures, and not the dates or names that they belong to",
    right: false,
    applies: (comparison) => new Set(keepsOrderByKind(comparison)).size > 1 && isInGoldenWording(comparison),
  },
  {
    when: "its words may tie the right facts to the wrong things",
    right: undefined,
    applies: (comparison) => swapsParts(comparison) || comparison.surplus.length > 0,
  },
];

/** True or false where the case is clear, and undefined where it takes a model to tell. */
export function compareAnswers(question: string, golden: string, answer: string): boolean | undefined {
  const normal = (text: string): string => normalised(withoutMarks(text), question, golden);
  const comparison = compare(question, normal(golden), normal(answer));
  const rule = RULES.find(({ applies }) => applies(comparison));
  return rule ? rule.right : true;
}
