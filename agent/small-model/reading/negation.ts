// Compares what a point denies with what its premise denies. Small entailment models often overlook a "not".
import { termsOf } from "../../../indexer/text/terms.ts";

const NEGATION = /\b(?:not|no|never|none|nothing|nobody|neither|nor|without)\b(?! (?:later|only|doubt)\b|\.? ?[#\d])/gi;
/** Words that deny without a "not", which a paraphrase may turn into one. */
const IMPLICIT_NEGATION =
  /\b(?:declin|refus|reject|cancel|fail|lack|skip|postpon|unable|instead|rather than|regret|den[iy]|turn(?:ed)? (?:it )?down|on hold|hold off|unless|until|yet to|too (?:little|few)|un\p{L}{3,}ed\b)/iu;
const CLAUSE_END = /[.,;:!?()]\s|\s(?:but|so|because|since|though|although|while|and)\s|--/i;
/** A negation is taken to govern this many terms after it. */
const SCOPE_TERMS = 3;

export const denies = (text: string): boolean => text.search(NEGATION) >= 0 || IMPLICIT_NEGATION.test(text);

/** For each negation in a clause, the terms that it governs. */
const scopesIn = (clause: string): string[][] =>
  [...clause.matchAll(NEGATION)].map(({ 0: word, index }) =>
    termsOf(clause.slice(index + word.length).replace(NEGATION, "")).slice(0, SCOPE_TERMS),
  );

export interface NegationMismatch {
  /** The point denies words that the premise only affirms. */
  addsNegation: number;
  /** The point affirms words that the premise only denies. */
  dropsNegation: number;
}

/** Each measure is between 0 and 1. */
export function compareNegation(point: string, premise: string[]): NegationMismatch {
  const [said, read] = [point.split(CLAUSE_END), premise.flatMap((sentence) => sentence.split(CLAUSE_END))];
  const termsIn = (clauses: string[]): Set<string> => new Set(clauses.flatMap(termsOf));
  /** The largest share of a negation's terms that the other side has, and has only in clauses that deny nothing. */
  function contradicted(clauses: string[], others: string[]): number {
    const [affirmed, denied] = [termsIn(others.filter((text) => !denies(text))), termsIn(others.filter(denies))];
    const shares = clauses.flatMap(scopesIn).map((scope) => {
      if (scope.some((term) => denied.has(term))) return 0;
      return scope.filter((term) => affirmed.has(term)).length / Math.max(1, scope.length);
    });
    return Math.max(0, ...shares);
  }
  return {
    addsNegation: contradicted(said, read),
    dropsNegation: contradicted(read, said),
  };
}
