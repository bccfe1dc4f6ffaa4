import type { Episode } from "../agent/episode.ts";
import { findEpisode } from "../agent/episodes.ts";
import { withoutMarks } from "../agent/reply.ts";
import type { Database } from "../core/database.ts";
import type { VoteUse } from "../core/next-run.ts";
import type { Split, Tables } from "../core/tables.ts";
import { pose } from "./evaluation/evaluate.ts";
import { listGolden, sourcesOf } from "./evaluation/golden/store.ts";
import type { GoldenQuestion, PosedQuestion } from "./evaluation/questions.ts";
import type { Expectation, TrainingExample } from "./example.ts";
import { askerAtTheTime, splitOfEpisode } from "./feedback/tasks.ts";
import { shuffled } from "./statistics.ts";

export type Questions = Record<Split, TrainingExample[]>;

export async function exampleOf(db: Database, golden: PosedQuestion): Promise<TrainingExample> {
  const { id, question, asker, history, must, max_words, answer = null } = golden;
  const sources = await sourcesOf(db, asker.scope.mailboxIds[0] ?? 0, golden);
  const expected = { answer, sources: sources.map((copies) => copies.map((copy) => copy.id)) };
  return { id: `${id}`, question, asker, history: history ?? undefined, must, max_words, expected };
}

export async function goldenExamples(db: Database, questions: GoldenQuestion[]): Promise<TrainingExample[]> {
  const examples: TrainingExample[] = [];
  for (const golden of await pose(db, questions)) examples.push(await exampleOf(db, golden));
  return examples;
}

function expectationOf(
  { kind, answer, message_id }: Pick<Tables["tasks"], "kind" | "answer" | "message_id">,
  { delivered }: Episode,
): Expectation | undefined {
  if (kind === "golden" && answer === null) return { answer, sources: [] };
  if (!message_id) return undefined;
  // An upvoted list rests on every mail that was delivered with it.
  const sourceIds = kind === "golden" ? delivered.sources.map(({ id }) => id) : [];
  return { answer, sources: [...new Set([message_id, ...sourceIds])].map((id) => [id]) };
}

async function taskExamples(db: Database): Promise<Questions> {
  const examples: Questions = { train: [], validation: [], test: [] };
  for (const task of await db.selectFrom("tasks").selectAll().where("state", "=", "ready").execute()) {
    const episode = (await findEpisode(db, task.episode_id))?.episode;
    const split = episode && (await splitOfEpisode(db, episode));
    if (!split) continue;
    examples[split].push({
      id: task.episode_id,
      question: episode.question,
      asker: askerAtTheTime(episode),
      expected: expectationOf(task, episode),
      vote: {
        userId: task.user_id,
        follows: episode.follows,
        answer: episode.said?.text ? withoutMarks(episode.said.text) : null,
        isCorrection: task.kind === "hard",
      },
    });
  }
  return examples;
}

/** The most tasks that one person may have, so that nobody has more than `share` of the whole. Everyone keeps one. */
export function tasksPerPerson(counts: number[], others: number, share: number): number {
  const total = (cap: number): number => counts.reduce((sum, count) => sum + Math.min(count, cap), others);
  let cap = Math.max(1, ...counts);
  while (cap > 1 && cap > share * total(cap)) cap = Math.max(1, Math.floor(share * total(cap)));
  return cap;
}

/** The tasks that are left once nobody has more than their share of them and of `golden` other questions. */
function withinShares(tasks: TrainingExample[], golden: number, maxPersonShare: number): TrainingExample[] {
  const byPerson = new Map<number | undefined, TrainingExample[]>();
  for (const task of shuffled(tasks)) {
    const own = byPerson.get(task.vote?.userId) ?? [];
    own.push(task);
    byPerson.set(task.vote?.userId, own);
  }
  const lists = [...byPerson.values()];
  const counts = lists.map(({ length }) => length);
  const cap = tasksPerPerson(counts, golden, maxPersonShare);
  return lists.flatMap((own) => own.slice(0, cap));
}

/**
 * A split's golden questions and tasks, from opted-in mailboxes only, in a fixed but shuffled order. A task from a 👎
 * without a correction is among them only if its answers can be ranked.
 */
export async function examplesOf(db: Database, split: Split, maxPersonShare: number, ranks = true) {
  const golden = await goldenExamples(db, await listGolden(db, { split, optedIn: true }));
  const tasks = (await taskExamples(db))[split].filter(({ expected }) => expected || ranks);
  return shuffled([...golden, ...withinShares(tasks, golden.length, maxPersonShare)]);
}

const USE_BY_STATE = { unchecked: "checking", review: "review", rejected: "rejected", ready: "noTask" } as const;

/** What a run does with each vote, by the id of its episode. */
export async function usesOfVotes(db: Database, maxPersonShare: number, ranks: boolean): Promise<Map<string, VoteUse>> {
  const votes = await db
    .selectFrom("votes")
    .leftJoin("tasks", "tasks.episode_id", "votes.episode_id")
    .select(["votes.episode_id", "state"])
    .execute();
  const uses = new Map<string, VoteUse>(
    votes.map(({ episode_id, state }) => [episode_id, state ? USE_BY_STATE[state] : "noTask"]),
  );
  const tasks = await taskExamples(db);
  for (const split of ["train", "validation"] as const) {
    const isUsable = ({ expected }: TrainingExample) => expected || (ranks && split === "train");
    const unusable = split === "train" ? "needsJudge" : "heldOut";
    for (const task of tasks[split]) uses.set(task.id, isUsable(task) ? "personShare" : unusable);
    const golden = (await listGolden(db, { split, optedIn: true })).length;
    for (const { id } of withinShares(tasks[split].filter(isUsable), golden, maxPersonShare)) uses.set(id, split);
  }
  return uses;
}
