// A quick measure of shared words, for features and filters. Whether mail supports an answer is decided in check.ts.
import { type Claim, claimsIn, factsIn, holds } from "./claims.ts";

/** The share of an answer's other words that must be in its sources. The rest may be paraphrase. */
const MIN_SUPPORTED_WORDS = 1 / 3;
const YES_OR_NO = /^\W*(yes|no)\b/i;
const CLOSED_QUESTION =
  /(^|[,.:;] )\W*(and |so )?(is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|am)(n['’]t)?\b/i;

/**
 * What the sources must bear out. That is what the answer adds to the question, or all of it where it only confirms
 * or picks from what was asked. Undefined if the answer merely repeats an open question.
 */
export function claimsToCheck(question: string, answer: string): Claim[] | undefined {
  const confirms = YES_OR_NO.test(answer) && CLOSED_QUESTION.test(question);
  const claims = claimsIn(confirms ? answer.replace(YES_OR_NO, "") : answer);
  if (confirms && /^\W*yes/i.test(answer))
    return [...claims, ...claimsIn(question).filter(({ kind }) => kind !== "word")];
  const asked = factsIn(question);
  const added = claims.filter((claim) => !holds(asked, claim));
  // A figure is checked even if the asker gave it, or a leading question would come back as the mail's word.
  if (added.length || confirms) return claims.filter((claim) => added.includes(claim) || claim.kind === "figure");
  return claims.length && /\bor\b/i.test(question) ? claims : undefined;
}

function areHeld(claims: Claim[], sources: Set<string>[]): boolean {
  const isHeld = (claim: Claim): boolean => sources.some((facts) => holds(facts, claim));
  const firm = claims.filter(({ kind }) => kind !== "word");
  const enoughWords = claims.filter(isHeld).length >= MIN_SUPPORTED_WORDS * claims.length;
  return sources.length > 0 && firm.every(isHeld) && enoughWords;
}

/** Whether these texts hold an answer's figures, dates and names, and enough of its other words. */
export function overlaps(question: string, answer: string, sources: Set<string>[]): boolean {
  const claims = claimsToCheck(question, answer);
  return claims !== undefined && areHeld(claims, sources);
}
