import { sentencesOf } from "../../../indexer/text/sentences.ts";
import { termsOf } from "../../../indexer/text/terms.ts";

/** An answer, and the text of the mails that it cites. A null answer is "I don't know". */
export interface Candidate {
  answer: string | null;
  passages: string[];
}

const share = (part: number, whole: number): number => (whole ? part / whole : 0);
const termsIn = (text: string): Set<string> => new Set(termsOf(text));
const shareIn = (terms: string[], text: Set<string>): number =>
  share(terms.filter((term) => text.has(term)).length, terms.length);

/** What the preference model sees of a candidate. Each is about 0 to 1, and none knows a particular person or subject. */
export function featuresOf(question: string, { answer, passages }: Candidate): Record<string, number> {
  if (answer === null) return { declines: 1 };
  const asked = [...termsIn(question)];
  const added = [...termsIn(answer)].filter((term) => !asked.includes(term));
  const cited = passages.map(termsIn);
  const sentences = passages.flatMap(sentencesOf).map(({ text }) => termsIn(text));
  return {
    addsNothing: Number(!added.length),
    length: Math.log(answer.split(/\s+/).length) / 3,
    supported: Number(shareIn(added, termsIn(passages.join("\n"))) === 1),
    shareInMail: Math.max(0, ...cited.map((terms) => shareIn(added, terms))),
    mailFitsQuestion: Math.max(0, ...cited.map((terms) => shareIn(asked, terms))),
    sentenceFitsQuestion: Math.max(0, ...sentences.map((terms) => shareIn(added, terms) * shareIn(asked, terms))),
    idleCitations: share(cited.filter((terms) => !shareIn(added, terms)).length, cited.length),
    citesNothing: Number(!cited.length),
  };
}
