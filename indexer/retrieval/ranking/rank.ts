import type { Message } from "../../message.ts";
import { textOf } from "../../text/sentences.ts";
import { termsOf } from "../../text/terms.ts";
import type { Neighbour } from "../embeddings/nearest.ts";
import type { Reranker } from "../encoders.ts";
import { pacer } from "../pacing.ts";
import type { Candidates } from "../search/candidates.ts";
import type { Query } from "../search/query.ts";
import { type Analysis, analyse, rankedLength } from "./analysis.ts";
import { bestPassages, type Passage } from "./passages.ts";
import { RELEVANCE_WEIGHT, SIGNALS } from "./signals.ts";

/** The cross-encoder takes most of a search's time. It reads this many mails, or fewer where the first ranking is clear. */
const RERANKED_MAILS = 8;
/** A mail this far behind the best in the first ranking is almost never the one sought. */
const RERANK_MARGIN = 6;
/** The best few mails also get their second passage judged, in case the matching words are not where the answer is. */
const MAILS_WITH_TWO_PASSAGES = 2;
/**
 * Digests and reports hold so many words that they match every question, and reading them takes most of a search. So
 * mails longer than the first figure share the second, and those that it does not reach are ranked by their opening.
 */
const [LONG_MAIL_CHARACTERS, LONG_MAILS_BUDGET] = [4000, 250_000];
const COMPARED_MAILS = 15;
/** A reply that says this much above its quotation is a mail of the thread, and no mere copy. */
const MIN_OWN_WORDS = 12;
const COPY_OVERLAP = 0.85;
/** A copy goes behind this many other mails. */
const DISTINCT_PLACES = 5;

export interface Hit {
  message: Message;
  analysis: Analysis;
  /** The best comes first. */
  passages: [Passage, ...Passage[]];
  /** In the order of `SIGNALS`. */
  signals: number[];
  /** The cross-encoder's logit, if it has seen this mail. */
  relevance?: number;
  /** Log-odds, against the other hits, that this is the mail sought. */
  score: number;
}

const weighted = (signals: number[], stage: 0 | 1): number =>
  SIGNALS.reduce((sum, { weights }, position) => sum + weights[stage] * (signals[position] ?? 0), 0);

const bestFirst = (a: Hit, b: Hit): number => b.score - a.score || (a.message.id < b.message.id ? -1 : 1);

/** The passage that is closest in meaning takes the second place, or the first where no word matches. */
function withNeighbour(passages: Hit["passages"], analysis: Analysis, neighbour?: Neighbour): Hit["passages"] {
  const [best] = passages;
  if (!neighbour || (neighbour.start < best.end && best.start < neighbour.end)) return passages;
  const { start, end } = neighbour;
  const near = { start, end, coverage: best.coverage, text: textOf(analysis.sentences.slice(start, end)) };
  if (!near.text) return passages;
  return best.coverage ? [best, near, ...passages.slice(1)] : [near, best];
}

export async function rankCandidates(query: Query, candidates: Candidates): Promise<Hit[]> {
  const { messages, weights, neighbours, listing } = candidates;
  const totalWeight = [...weights.values()].reduce((sum, weight) => sum + weight, 0) || 1;
  const newest = Math.max(...messages.map(({ date }) => date ?? Number.NEGATIVE_INFINITY));
  const similarities = messages.flatMap(({ id }) => neighbours.get(id)?.similarity ?? []).sort((a, b) => a - b);
  const ofSearch = { query, weights, totalWeight, newest };
  const hits: Hit[] = [];
  let budget = LONG_MAILS_BUDGET;
  const pause = pacer();
  for (const message of messages) {
    const length = rankedLength(message);
    const isLong = length > LONG_MAIL_CHARACTERS;
    const analysis = analyse(message, isLong && length > budget ? LONG_MAIL_CHARACTERS : length);
    if (isLong && length <= budget) budget -= length;
    const neighbour = neighbours.get(message.id);
    const passages = bestPassages(analysis, weights, 2);
    const similarity = neighbour?.similarity ?? similarities[similarities.length >> 1] ?? 0;
    const listedAt = listing?.messages.findIndex(({ id }) => id === message.id) ?? -1;
    const input = { ...ofSearch, message, analysis, passage: passages[0], similarity, listedAt };
    const signals = SIGNALS.map(({ value }) => value(input));
    const score = weighted(signals, 0);
    hits.push({ message, analysis, signals, score, passages: withNeighbour(passages, analysis, neighbour) });
    await pause();
  }
  return hits.sort(bestFirst);
}

async function rerankOne(hit: Hit, passageCount: number, question: string, reranker: Reranker): Promise<Hit> {
  const { from, subject } = hit.message;
  const logits = await Promise.all(
    hit.passages
      .slice(0, passageCount)
      .map(({ text }) => reranker(question, `${from.name || from.address}: ${subject}. ${text}`)),
  );
  const relevance = Math.max(...logits);
  const best = hit.passages[logits.indexOf(relevance)] ?? hit.passages[0];
  const score = weighted(hit.signals, 1) + RELEVANCE_WEIGHT * relevance;
  return { ...hit, relevance, score, passages: [best, ...hit.passages.filter((other) => other !== best)] };
}

/** The rest keep their order and their gaps, behind the mails that the cross-encoder has read. */
export async function rerank(hits: Hit[], question: string, reranker: Reranker, signal?: AbortSignal): Promise<Hit[]> {
  signal?.throwIfAborted();
  const contenders = hits
    .slice(0, RERANKED_MAILS)
    .filter(({ score }) => score >= (hits[0]?.score ?? 0) - RERANK_MARGIN);
  const reranked = await Promise.all(
    contenders.map((hit, place) => rerankOne(hit, place < MAILS_WITH_TWO_PASSAGES ? 2 : 1, question, reranker)),
  );
  signal?.throwIfAborted();
  reranked.sort(bestFirst);
  const shift = (reranked.at(-1)?.score ?? 0) - (contenders.at(-1)?.score ?? 0);
  return [...reranked, ...hits.slice(contenders.length).map((hit) => ({ ...hit, score: hit.score + shift }))];
}

/** Two passages are copies if one holds nearly all of the other's terms, and every one of its figures. */
function repeats(passage: Set<string>, earlier: Set<string>): boolean {
  const missing = [...passage].filter((term) => !earlier.has(term));
  return (
    passage.size > 0 && missing.length <= (1 - COPY_OVERLAP) * passage.size && !missing.some((term) => /\d/.test(term))
  );
}

/** Its best passage is someone else's, and it says next to nothing itself. */
function onlyQuotes({ analysis: { sentences }, passages: [{ end }] }: Hit): boolean {
  const ownWords = sentences.reduce((sum, { quoted, words }) => sum + (quoted ? 0 : words), 0);
  return Boolean(sentences[end - 1]?.quoted) && ownWords < MIN_OWN_WORDS;
}

/**
 * Keeps bare replies and forwards that quote one passage from filling the first places. Of such a group, the best match
 * and the original stay in front, and the rest follow the first five. None is dropped.
 */
export function spreadCopies(hits: Hit[]): Hit[] {
  const best = hits.slice(0, COMPARED_MAILS).map((hit) => ({ hit, terms: new Set(termsOf(hit.passages[0].text)) }));
  const leaders = new Set<Hit>();
  const grouped = new Set<Hit>();
  for (const { hit, terms } of best) {
    if (grouped.has(hit)) continue;
    const copies = best
      .filter((other) => !grouped.has(other.hit) && repeats(other.terms, terms))
      .map((other) => other.hit);
    for (const copy of copies) grouped.add(copy);
    const [original = hit] = copies.sort((a, b) => (a.message.date ?? Infinity) - (b.message.date ?? Infinity) || 0);
    leaders.add(hit).add(original);
  }
  const first = hits
    .filter((hit, place) => leaders.has(hit) || place >= COMPARED_MAILS || !onlyQuotes(hit))
    .slice(0, DISTINCT_PLACES);
  return [...first, ...hits.filter((hit) => !first.includes(hit))];
}
