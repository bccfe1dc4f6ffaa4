// Grades a summary, or any other answer of several statements, point by point.
import { type Claim, claimsIn, factsIn, holds, weightOf } from "../../../agent/small-model/reading/claims.ts";
import { isAmong, mentionsIn, runsOf } from "../../../agent/small-model/reading/mentions.ts";
import { compareNegation } from "../../../agent/small-model/reading/negation.ts";
import { pointsOf, polarOf } from "../../../agent/small-model/reading/points.ts";

/** A golden answer of this many words and two or more points is a summary. */
const MIN_SUMMARY_WORDS = 26;
/** An answer makes a golden point if it has this share of its words, and is right if it makes this share of the points. */
const MIN_SHARED_WORDS = 0.4;
const MIN_POINTS_MADE = 0.5;
const MIN_NEGATED_SHARE = 0.5;
/** An answer of more than this many times the golden one's words is pasted mail. */
const MAX_LENGTH_RATIO = 3;

/** A point of the golden answer, and the point of the answer that is about the same thing. */
export interface PointPair {
  golden: string;
  answer: string;
}

export const wordsIn = (text: string): number => text.split(/\s+/).length;
const shareIn = (claims: Claim[], text: string): number => {
  const facts = factsIn(text);
  return weightOf(claims.filter((claim) => holds(facts, claim))) / Math.max(1, weightOf(claims));
};
const textsOf = (answer: string): string[] => pointsOf(answer).map(({ text }) => text);

export const isSummary = (golden: string): boolean =>
  wordsIn(golden) >= MIN_SUMMARY_WORDS && textsOf(golden).length > 1;

/** The golden points that the answer makes in other words. */
export function pairPoints(golden: string, answer: string): PointPair[] {
  const said = textsOf(answer);
  return textsOf(golden).flatMap((point) => {
    const claims = claimsIn(point);
    const [best] = said.map((text) => ({ text, share: shareIn(claims, text) })).sort((a, b) => b.share - a.share);
    return best && best.text !== point && best.share >= MIN_SHARED_WORDS ? [{ golden: point, answer: best.text }] : [];
  });
}

/** Whether one of the two denies what the other affirms. */
export function isReversed({ golden, answer }: PointPair): boolean {
  const { addsNegation, dropsNegation } = compareNegation(answer, [golden]);
  return Math.max(addsNegation, dropsNegation) > MIN_NEGATED_SHARE;
}

/** Whether one says yes and the other no. */
export function flipsYesOrNo(question: string, golden: string, answer: string): boolean {
  const [wanted, given] = [polarOf(question, golden), polarOf(question, answer)];
  return wanted !== undefined && given !== undefined && wanted.isYes !== given.isYes;
}

/** A text's figures, dates and names, each with its slot: its kind, and the words before and after it. */
function slotsIn(text: string): { fact: Claim[]; slot: string }[] {
  const facts = runsOf(
    text,
    mentionsIn(text).filter(({ shape }) => shape),
  );
  return facts.flatMap((fact) => {
    const [first, last = first] = [fact[0], fact.at(-1)];
    const before = text.slice(Math.max(0, first.at - 30), first.at).match(/(\w+)\W*$/)?.[1];
    const after = text.slice(last.at + last.text.length).match(/^\W*(\w+)/)?.[1];
    // The items of a list may come in any order.
    const isListed = [before, after].every((word) => !word || /^(and|\p{Lu}.*|\d+)$/u.test(word));
    return isListed ? [] : [{ fact, slot: `${first.kind} ${before} ${after}`.toLowerCase() }];
  });
}

/** Whether the answer has another figure, date or name between the same two words as the golden point has its own. */
export function replacesFact({ golden, answer }: PointPair): boolean {
  const given = slotsIn(answer);
  return slotsIn(golden).some(({ fact, slot }) => {
    const inSlot = given.filter((other) => other.slot === slot).flatMap((other) => other.fact);
    return inSlot.length > 0 && !inSlot.some((claim) => isAmong(claim, fact));
  });
}

/** Whether a summary is pasted mail, makes too few of the golden points, or reverses or alters one of them. */
export function isWrongSummary(golden: string, answer: string): boolean {
  const wanted = textsOf(golden);
  const made = wanted.filter((point) => shareIn(claimsIn(point), answer) >= MIN_SHARED_WORDS);
  if (wordsIn(answer) > MAX_LENGTH_RATIO * wordsIn(golden) || made.length < MIN_POINTS_MADE * wanted.length)
    return true;
  return pairPoints(golden, answer).some((pair) => isReversed(pair) || replacesFact(pair));
}
