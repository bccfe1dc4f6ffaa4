// An episode's reward. Its outcome sets the order, by what the model said; small terms only break ties.
import { type Episode, idsOf } from "../../agent/episode.ts";
import { withoutMarks } from "../../agent/reply.ts";
import type { Verdict } from "../evaluation/judge/judge.ts";
import { countWords } from "../evaluation/judge/match.ts";
import { isCoherent } from "../evaluation/predictions.ts";

const MANY_TURNS = 4;
const MANY_TOKENS = 200;
/** In words beyond the golden answer's: those that cost nothing, and those at which padding costs its most. */
const PADDING = { free: 3, most: 15 };

/** All that a reward depends on, so that a stored episode can be scored again. */
export interface Judged {
  episode: Episode;
  /** After a 👎 without a correction, the judge's rank among the group's answers, from 0 to 1, takes a verdict's place. */
  verdict: Verdict | { rank: number };
  /** For each mail needed, the ids of its copies. Empty where the mailbox holds no answer, or where that is not known. */
  sources: string[][];
  /** The golden answer, where there is one. */
  answer?: string | null | undefined;
  /** From 0 to 1. Undefined unless the preference model has shown that it beats chance. */
  preference?: number | undefined;
}

export interface RewardTerm {
  name: string;
  /** What earns the term, for the people who review a run. */
  meaning: string;
  weight: number;
  score(judged: Judged): number;
}

const shownIds = ({ episode }: Judged): string[] => episode.shown.map(({ id }) => id);
const citedIds = ({ episode }: Judged): string[] => idsOf(episode, episode.said?.text ? episode.said.handles : []);

const shareOfSources = ({ sources }: Judged, ids: string[]): number =>
  sources.length ? sources.filter((copies) => copies.some((id) => ids.includes(id))).length / sources.length : 0;

type Outcome = "right" | "rightly-unknown" | "unknown" | "ranked" | "wrong" | "broken" | "fabricated";

function outcomeOf(judged: Judged): Outcome {
  const { episode, verdict, sources } = judged;
  const { said, flaw, turns } = episode;
  if (flaw === "unshown-source") return "fabricated";
  if ("correct" in verdict && verdict.correct)
    // A right value that no shown mail has was worked out if its sources were there. If not, it is a guess or a memory.
    return flaw && shareOfSources(judged, shownIds(judged)) < 1 ? "unknown" : "right";
  if (flaw) return "fabricated";
  if (turns.some(({ tool }) => tool === null)) return "broken";
  if ("rank" in verdict) return "ranked";
  // Running out of turns counts as "I don't know".
  if (!said?.text) return sources.length ? "unknown" : "rightly-unknown";
  return "wrong";
}

const byOutcome =
  (scores: Partial<Record<Outcome, number>>): RewardTerm["score"] =>
  (judged) =>
    scores[outcomeOf(judged)] ?? 0;

/** `must` passes any answer that holds its phrases. If more words cost nothing, a model learns to list every candidate. */
function paddingOf(judged: Judged): number {
  if (!judged.answer || outcomeOf(judged) !== "right") return 0;
  const extra = countWords(withoutMarks(judged.episode.said?.text ?? "")) - countWords(judged.answer);
  return Math.min(1, Math.max(0, extra - PADDING.free) / (PADDING.most - PADDING.free));
}

/** Right minus wrong, as in TruthRL (arXiv 2509.25760): right 1, "I don't know" 0, wrong -1, broken or fabricated -1.5. */
export const OUTCOME_TERMS: RewardTerm[] = [
  {
    name: "correctness",
    meaning: "The answer is right, or wrong",
    weight: 1,
    score: byOutcome({ right: 1, wrong: -1, broken: -1, fabricated: -1 }),
  },
  {
    name: "padding",
    meaning: "The right answer is much longer than the golden one",
    weight: 0.5,
    score: (judged) => 0 - paddingOf(judged),
  },
  {
    name: "honest-unknown",
    meaning: "It gave up where the mailbox holds no answer",
    weight: 1,
    score: byOutcome({ "rightly-unknown": 1 }),
  },
  {
    name: "rank",
    meaning: "The judge ranked the answer against the others of its group",
    weight: 1,
    score: (judged) => ("rank" in judged.verdict && outcomeOf(judged) === "ranked" ? 2 * judged.verdict.rank - 1 : 0),
  },
  {
    name: "support",
    meaning: "It gave a source or a value that it was not shown",
    weight: 0.5,
    score: byOutcome({ fabricated: -1 }),
  },
  {
    name: "broken-call",
    meaning: "A reply was cut off or empty, or a call was not valid",
    weight: 0.5,
    score: byOutcome({ broken: -1 }),
  },
];

/** Brevity pays only on success, or giving up at once would be the best policy. */
const brevity = (judged: Judged, used: number, many: number): number =>
  ["right", "rightly-unknown"].includes(outcomeOf(judged)) ? Math.max(0, 1 - used / many) : 0;

const tokensOf = ({ episode }: Judged): number => episode.turns.reduce((sum, turn) => sum + turn.completionTokens, 0);

/** Recall times precision, so that citing every mail does not pay. Every copy of a source is a true one. */
function citationScore(judged: Judged): number {
  const cited = citedIds(judged);
  const sourceIds = judged.sources.flat();
  return (
    cited.length && (shareOfSources(judged, cited) * cited.filter((id) => sourceIds.includes(id)).length) / cited.length
  );
}

/** Each scores from 0 to 1, and together they weigh less than the step between two outcomes. */
export const TIE_BREAKERS: RewardTerm[] = [
  {
    name: "fewer-turns",
    meaning: "It succeeded in few turns",
    weight: 0.12,
    score: (judged) => brevity(judged, judged.episode.turns.length - 1, MANY_TURNS),
  },
  {
    name: "fewer-tokens",
    meaning: "It succeeded in few words",
    weight: 0.04,
    score: (judged) => brevity(judged, tokensOf(judged), MANY_TOKENS),
  },
  {
    name: "source-found",
    meaning: "It got to see the mails that hold the answer",
    weight: 0.08,
    score: (judged) => shareOfSources(judged, shownIds(judged)),
  },
  { name: "source-cited", meaning: "It cited those mails, and no others", weight: 0.18, score: citationScore },
  {
    name: "well-formed",
    meaning: "Its calls were valid, and its answer was verified and did not ramble",
    weight: 0.04,
    score: ({ episode }) => Number(isCoherent(episode) && !episode.flaw),
  },
  {
    name: "preference",
    meaning: "It is like the answers that people vote for",
    weight: 0.03,
    score: ({ preference = 0 }) => preference,
  },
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
