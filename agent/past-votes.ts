// What a person has said of earlier answers to the same question. It counts for them at once, without any training.
import type { Database } from "../core/database.ts";
import { termsOf } from "../indexer/text/terms.ts";
import type { Episode } from "./episode.ts";
import { withoutMarks } from "./reply.ts";
import { figuresIn } from "./verify/figures.ts";
import { isCalendarWord, namesIn } from "./verify/names.ts";

/** The share of their terms that two wordings of one question, or of one answer without facts, have in common. */
const SAME_WORDING = 0.75;
/** A question with fewer terms, such as "and who signed it?", means something else in each conversation. */
const MIN_STANDALONE_TERMS = 3;
const ASKS_FOR = /\b(who|whom|whose|when|where|why|how)\b/gi;

export interface PastVotes {
  /** The answers that the person has voted down. */
  rejected: string[];
  /** Their latest correction, which has not been checked. */
  correction?: { text: string; votedAt: number } | undefined;
}

function overlap(a: string[], b: string[]): number {
  const [first, all] = [new Set(a), new Set([...a, ...b])];
  return all.size ? [...new Set(b)].filter((term) => first.has(term)).length / all.size : 1;
}

/** "Who signed the lease?" and "When was the lease signed?" have the same terms, and so do two years' budgets nearly. */
function isSameQuestion(a: string, b: string): boolean {
  const particulars = (question: string): string[] => [
    ...(question.toLowerCase().match(ASKS_FOR) ?? []),
    ...termsOf(question).filter((term) => /\d/.test(term)),
  ];
  const lacksName = (question: string, other: string): boolean =>
    termsOf(question.match(/(?<=\s)\p{Lu}\p{L}+/gu)?.join(" ") ?? "").some((term) => !termsOf(other).includes(term));
  return (
    overlap(termsOf(a), termsOf(b)) >= SAME_WORDING &&
    overlap(particulars(a), particulars(b)) === 1 &&
    !lacksName(a, b) &&
    !lacksName(b, a)
  );
}

/** Two answers are the same if they add the same figures, dates and names to the question, or else nearly the same words. */
export function isSameAnswer(question: string, a: string, b: string): boolean {
  const particularsOf = (text: string): string[] => [
    ...figuresIn(text).map(({ values }) => `${values[0]}`),
    ...termsOf([...namesIn(text, question), ...text.split(/\P{L}+/u).filter(isCalendarWord)].join(" ")),
  ];
  const asked = new Set([...termsOf(question), ...particularsOf(question)]);
  const [first, second] = [a, b].map(withoutMarks).map((answer) => ({
    verdict: answer.match(/^\W*(yes|no)\b/i)?.[1]?.toLowerCase(),
    particulars: particularsOf(answer).filter((each) => !asked.has(each)),
    words: termsOf(answer).filter((term) => !asked.has(term)),
  }));
  if (!first || !second || first.verdict !== second.verdict) return false;
  const hasParticulars = first.particulars.length + second.particulars.length > 0;
  return hasParticulars
    ? overlap(first.particulars, second.particulars) === 1
    : overlap(first.words, second.words) >= SAME_WORDING;
}

/** `previous` is the episode that the question may go on from: "and who signed it?" is not always the same question. */
export async function pastVotesOf(
  db: Database,
  userId: number,
  question: string,
  previous: Episode | undefined,
): Promise<PastVotes> {
  const votes = db
    .selectFrom("votes")
    .innerJoin("episodes", "episodes.id", "episode_id")
    .where("episodes.user_id", "=", userId)
    .where("votes.user_id", "=", userId)
    .where("vote", "=", "down");
  const ids = (await votes.select(["id", "question"]).execute())
    .filter((row) => isSameQuestion(row.question ?? "", question))
    .map(({ id }) => id);
  if (!ids.length) return { rejected: [] };

  const rows = await votes
    .select(["record", "correction", "votes.created_at"])
    .where("id", "in", ids)
    .orderBy("votes.created_at", "desc")
    .execute();
  const context = termsOf(question).length < MIN_STANDALONE_TERMS ? previous : undefined;
  const same = rows
    .map((row) => ({ ...row, episode: JSON.parse(row.record) as Episode }))
    .filter(({ episode }) => !context || !episode.follows || [episode.id, episode.follows].includes(context.id));
  const corrected = same.find(({ correction }) => correction);
  return {
    rejected: same.flatMap(({ episode: { delivered, said } }) =>
      delivered.status === "answered" ? [said?.text ?? delivered.answer] : [],
    ),
    correction: corrected?.correction ? { text: corrected.correction, votedAt: corrected.created_at } : undefined,
  };
}
