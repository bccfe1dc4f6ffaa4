import { textOf } from "../../text/sentences.ts";
import type { TermWeights } from "../search/candidates.ts";
import { type Analysis, analyseText } from "./analysis.ts";

const PASSAGE_WORDS = 70;
/** A term that the subject or the people already supply says little about where in the text to look. */
const ALREADY_IN_HEADER = 0.3;
/** Of two passages with the same terms, the one that has them in its middle sentence is better. */
const AT_THE_CENTRE = 0.2;

export interface Passage {
  text: string;
  /** The sentences that it covers, the end not included. */
  start: number;
  end: number;
  /** The weight of the query terms in the passage or the mail's header. */
  coverage: number;
}

type Sentences = Analysis["sentences"];

/** Grows a passage around one sentence. Answers tend to follow the words that match, so it grows forward first. */
function around(sentences: Sentences, centre: number): [start: number, end: number] {
  let [start, end, words] = [centre, centre + 1, sentences[centre]?.words ?? 0];
  const fits = (position: number): boolean => words + (sentences[position]?.words ?? PASSAGE_WORDS) <= PASSAGE_WORDS;
  while (fits(end) || fits(start - 1)) {
    const forward = fits(end) && (end - centre <= 2 * (centre - start + 1) || !fits(start - 1));
    words += sentences[forward ? end++ : --start]?.words ?? 0;
  }
  return [start, end];
}

/** A mail's best passages for a query, best first. There is always one, if only an empty one. */
export function bestPassages(
  { subject, header, sentences }: Analysis,
  weights: TermWeights,
  count: number,
): [Passage, ...Passage[]] {
  const inHeader = new Set([...subject, ...header].filter((term) => weights.has(term)));
  const sum = (terms: Iterable<string>, inHeaderShare: number): number =>
    [...terms].reduce((total, term) => total + (weights.get(term) ?? 0) * (inHeader.has(term) ? inHeaderShare : 1), 0);
  const matches = sentences.map(({ terms }) => terms.filter((term) => weights.has(term)));

  const windows = [...matches.keys()]
    .filter((centre) => centre === 0 || matches[centre]?.length)
    .map((centre) => {
      const [start, end] = around(sentences, centre);
      const terms = new Set(matches.slice(start, end).flat());
      const score = sum(terms, ALREADY_IN_HEADER) + AT_THE_CENTRE * sum(new Set(matches[centre]), ALREADY_IN_HEADER);
      return { start, end, score, coverage: sum(terms, 0) + sum(inHeader, 1) };
    })
    .sort((a, b) => b.score - a.score);

  const chosen: Passage[] = [];
  for (const { start, end, coverage } of windows) {
    if (chosen.length === count) break;
    // Two passages may share one sentence.
    if (chosen.some((other) => other.start === start || (start < other.end - 1 && other.start < end - 1))) continue;
    chosen.push({ text: textOf(sentences.slice(start, end)), start, end, coverage });
  }
  const [best = { text: "", start: 0, end: 0, coverage: sum(inHeader, 1) }, ...rest] = chosen;
  return [best, ...rest];
}

/** The passage of any text that holds most of the weighted terms. */
export const bestPassageOf = (text: string, weights: TermWeights): string =>
  bestPassages({ subject: [], header: [], sentences: analyseText(text) }, weights, 1)[0].text;
