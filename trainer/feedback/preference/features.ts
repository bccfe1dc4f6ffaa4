import { type Claim, factsIn, holds } from "../../../agent/small-model/reading/claims.ts";
import { claimsToCheck, overlaps } from "../../../agent/small-model/reading/overlap.ts";
import { sentencesOf } from "../../../indexer/text/sentences.ts";
import { termsOf } from "../../../indexer/text/terms.ts";

/** An answer, and the text of the mails that it cites. A null answer is "I don't know". */
export interface Candidate {
  answer: string | null;
  passages: string[];
}

const KIND_ASKED_FOR: [RegExp, Claim["kind"]][] = [
  [/\b(how (much|many|long)|number|price|cost|amount|rate)\b/i, "figure"],
  [/\b(when|what (day|date))\b/i, "date"],
  [/\b(who|whom|whose|where|which)\b/i, "name"],
];

const share = (part: number, whole: number): number => (whole ? part / whole : 0);

/** What the preference model sees of a candidate. Each is about 0 to 1, and none knows a particular person or subject. */
export function featuresOf(question: string, { answer, passages }: Candidate): Record<string, number> {
  if (answer === null) return { declines: 1 };
  const asked = [...new Set(termsOf(question))];
  const coverage = (facts: Set<string>): number => share(asked.filter((term) => facts.has(term)).length, asked.length);
  const claims = claimsToCheck(question, answer) ?? [];
  const held = (facts: Set<string>): number =>
    share(claims.filter((claim) => holds(facts, claim)).length, claims.length);

  const cited = passages.map((passage) => factsIn(passage));
  const sentences = passages.flatMap(sentencesOf).map(({ text }) => factsIn(text));
  const kindWanted = KIND_ASKED_FOR.find(([pattern]) => pattern.test(question))?.[1];
  return {
    addsNothing: Number(!claims.length),
    length: Math.log(answer.split(/\s+/).length) / 3,
    hedges: Number(/\b(or|maybe|perhaps|possibly)\b/i.test(answer)),
    isKindAskedFor: Number(claims.some(({ kind }) => kind === kindWanted)),
    supported: Number(overlaps(question, answer, cited)),
    shareInMail: Math.max(0, ...cited.map(held)),
    mailFitsQuestion: Math.max(0, ...cited.map(coverage)),
    sentenceFitsQuestion: Math.max(0, ...sentences.map((facts) => held(facts) * coverage(facts))),
    idleCitations: share(cited.filter((facts) => !held(facts)).length, cited.length),
    citesNothing: Number(!cited.length),
  };
}
