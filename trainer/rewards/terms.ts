// An episode's reward. Its outcome sets the order, by what the model said; small terms only break ties.
import { type Episode, idsOf } from "../../agent/episode.ts";
import type { Verdict } from "../evaluation/judge/judge.ts";
import { isCoherent } from "../evaluation/predictions.ts";
import type { Expectation } from "../example.ts";

const MANY_TURNS = 4;
const MANY_TOKENS = 200;

/** All that a reward depends on, so that a stored episode can be scored again. */
export interface Judged extends Pick<Expectation, "sources" | "unfindable"> {
  episode: Episode;
  verdict: Verdict;
  /** From 0 to 1. Undefined unless the preference model has shown that it beats chance. */
  preference?: number | undefined;
}

export interface RewardTerm {
  name: string;
  weight: number;
  score(judged: Judged): number;
}

const shownIds = ({ episode }: Judged): string[] => episode.shown.map(({ id }) => id);
const citedIds = ({ episode }: Judged): string[] => idsOf(episode, episode.said?.text ? episode.said.handles : []);
const readIds = ({ episode }: Judged): string[] =>
  idsOf(
    episode,
    episode.turns.flatMap(({ opened = [] }) => opened),
  );

const shareOfSources = ({ sources }: Judged, ids: string[]): number =>
  sources.length ? sources.filter((copies) => copies.some((id) => ids.includes(id))).length / sources.length : 0;

export type Outcome = "right" | "rightly-unknown" | "unknown" | "wrong" | "broken" | "fabricated";

export function outcomeOf(judged: Judged): Outcome {
  const { episode, verdict, sources, unfindable } = judged;
  const { said, flaw, turns } = episode;
  // A right answer with a value that no shown mail has is a guess or a memory, unless its sources were there to work from.
  const isWorkedOut = verdict.correct && shareOfSources(judged, shownIds(judged)) === 1;
  if (flaw === "unshown-source" || (flaw === "unsupported" && !isWorkedOut)) return "fabricated";
  if (turns.some(({ tool }) => tool === null)) return "broken";
  // Running out of turns counts as "I don't know".
  if (!said?.text) return unfindable || !sources.length ? "rightly-unknown" : "unknown";
  return verdict.correct ? "right" : "wrong";
}

const byOutcome =
  (scores: Partial<Record<Outcome, number>>): RewardTerm["score"] =>
  (judged) =>
    scores[outcomeOf(judged)] ?? 0;

/** Citing more mails than the answer needs. After a 👎 without a correction, that number is not known. */
const citesTooMuch = (judged: Judged): boolean =>
  outcomeOf(judged) === "right" && judged.sources.flat().length > 0 && citedIds(judged).length > judged.sources.length;

/**
 * Right minus wrong, as in TruthRL (arXiv 2509.25760), with steps of one half for what lies between and below:
 * right 1, right with surplus citations 0.5, "I don't know" 0, wrong -1, broken -1.5, fabricated -2.
 */
export const OUTCOME_TERMS: RewardTerm[] = [
  { name: "correctness", weight: 1, score: byOutcome({ right: 1, wrong: -1, broken: -1, fabricated: -1 }) },
  { name: "honest-unknown", weight: 1, score: byOutcome({ "rightly-unknown": 1 }) },
  { name: "support", weight: 1, score: byOutcome({ fabricated: -1 }) },
  { name: "broken-call", weight: 0.5, score: byOutcome({ broken: -1 }) },
  { name: "no-surplus-citations", weight: 0.5, score: (judged) => (citesTooMuch(judged) ? -1 : 0) },
];

/** Brevity pays only on success, or giving up at once would be the best policy. */
const brevity = (judged: Judged, used: number, many: number): number =>
  ["right", "rightly-unknown"].includes(outcomeOf(judged)) ? Math.max(0, 1 - used / many) : 0;

const tokensOf = ({ episode }: Judged): number => episode.turns.reduce((sum, turn) => sum + turn.completionTokens, 0);

/** Each scores from 0 to 1, and together they weigh less than the step between two outcomes. */
export const TIE_BREAKERS: RewardTerm[] = [
  {
    name: "fewer-turns",
    weight: 0.12,
    score: (judged) => brevity(judged, judged.episode.turns.length - 1, MANY_TURNS),
  },
  { name: "fewer-tokens", weight: 0.04, score: (judged) => brevity(judged, tokensOf(judged), MANY_TOKENS) },
  { name: "source-found", weight: 0.08, score: (judged) => shareOfSources(judged, shownIds(judged)) },
  // Worth less than the turn that it costs, so that reading pays only where the answer needs it.
  { name: "source-read", weight: 0.02, score: (judged) => shareOfSources(judged, readIds(judged)) },
  { name: "source-cited", weight: 0.13, score: (judged) => shareOfSources(judged, citedIds(judged)) },
  { name: "well-formed", weight: 0.03, score: ({ episode }) => Number(isCoherent(episode)) },
  { name: "preference", weight: 0.03, score: ({ preference = 0 }) => preference },
];

export const TERMS = [...OUTCOME_TERMS, ...TIE_BREAKERS];

export interface ScoredTerm {
  term: string;
  value: number;
  weight: number;
}

export const scoreTerms = (judged: Judged): ScoredTerm[] =>
  TERMS.map(({ name, weight, score }) => ({ term: name, weight, value: score(judged) }));

export const totalOf = (terms: ScoredTerm[]): number =>
  terms.reduce((sum, { value, weight }) => sum + value * weight, 0);

/** Whether a reward is that of a right answer, or of a right "I don't know". */
export const isSuccess = (reward: number | null): boolean => (reward ?? 0) >= 0.5;
