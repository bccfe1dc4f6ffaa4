import type { Insertable } from "kysely";
import { findSupport } from "../../agent/correction.ts";
import type { Episode } from "../../agent/episode.ts";
import { findEpisode } from "../../agent/episodes.ts";
import { withoutMarks } from "../../agent/reply.ts";
import type { Agent } from "../../agent/request.ts";
import { type Database, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import type { JobKind } from "../../core/queues.ts";
import type { Asker } from "../../core/scope.ts";
import { deleteRows, findRow, updateRows } from "../../core/statements.ts";
import type { Split, Tables } from "../../core/tables.ts";
import { momentOf } from "../../core/time.ts";
import { loadMessages } from "../../indexer/message.ts";
import { optedInIds, splitOf } from "../splits.ts";
import { digestOf } from "../versions.ts";
import { voteOf } from "./votes.ts";

type Task = Insertable<Tables["tasks"]>;

export const CORRECTIONS: JobKind<null, void> = { queue: "corrections", cure: "The trainer tries again by itself." };

/** The scope and date that a question had, so that mail which came later cannot change its answer. */
export function askerAtTheTime({ scope, askedAt, timeZone }: Episode): Asker {
  const now = momentOf(askedAt, timeZone);
  return { now, scope: { ...scope, before: scope.before ?? now.toMillis() } };
}

/** The most held-out split that an episode touches. Undefined unless every mailbox in its scope is opted in. */
export async function splitOfEpisode(
  db: Database,
  { scope, delivered, question }: Episode,
): Promise<Split | undefined> {
  const optedIn = await optedInIds(db).execute();
  if (!scope.mailboxIds.every((id) => optedIn.some(({ mailbox_id }) => mailbox_id === id))) return undefined;
  const sourceIds = delivered.sources.map(({ id }) => id);
  const sources = await loadMessages(db, scope, sourceIds);
  const splits: Split[] = [];
  for (const id of scope.mailboxIds) {
    const source = sources.find(({ mailboxId }) => mailboxId === id);
    splits.push(await splitOf(db, id, source, question));
  }
  return (["test", "validation", "train"] as const).find((split) => splits.includes(split));
}

/** Whether a 👍 says what to expect. It does not on a timeout, or on a reply without a source such as a greeting. */
export const canLearnFromUpvote = ({ delivered, timedOut }: Episode): boolean =>
  !timedOut && delivered.sources.length > 0;

/** The task that an episode's vote gives, whether or not training may use the episode. */
async function votedTask(db: Database, episode: Episode, userId: number): Promise<Task | undefined> {
  const vote = await voteOf(db, { episodeId: episode.id, userId });
  if (!vote) return undefined;
  const task = { episode_id: episode.id, user_id: userId, state: "ready", answer: null, message_id: null } as const;
  if (vote.vote === "down")
    return vote.correction
      ? { ...task, kind: "hard", state: "unchecked", answer: vote.correction }
      : { ...task, kind: "ranked" };
  if (!canLearnFromUpvote(episode)) return undefined;
  const { delivered, said } = episode;
  const source = delivered.status === "answered" ? delivered.sources[0] : undefined;
  return { ...task, kind: "golden", ...(source && { answer: withoutMarks(said?.text ?? ""), message_id: source.id }) };
}

export const kindAndAnswerOf = ({ kind, answer }: Pick<Task, "kind" | "answer">): string =>
  JSON.stringify([kind, answer]);

/** The task that the vote gives, as reviewers have left it. A review of what the vote no longer says is deleted. */
async function reviewedTask(db: Database, episode: Episode, userId: number): Promise<Task | undefined> {
  const voted = await votedTask(db, episode, userId);
  const review = await findRow(db, "task_reviews", { episode_id: episode.id });
  if (!review) return voted;
  if (!voted || review.voted_answer !== kindAndAnswerOf(voted)) {
    await deleteRows(db, "task_reviews", { episode_id: episode.id });
    return voted;
  }
  const { answer, rejected } = review;
  const task: Task = answer === null ? voted : { ...voted, kind: "hard", state: "unchecked", answer, message_id: null };
  return rejected ? { ...task, state: "rejected" } : task;
}

async function taskFor(db: Database, episodeId: string): Promise<Task | undefined> {
  const found = await findEpisode(db, episodeId);
  if (!found || found.userId === null) return undefined;
  const task = await reviewedTask(db, found.episode, found.userId);
  return task && ((await splitOfEpisode(db, found.episode)) ?? "test") !== "test" ? task : undefined;
}

/** What a vote and its reviews decide about a task. The rest is found by checking it against the mail. */
export const versionOfTask = (task: Pick<Task, "kind" | "answer" | "state">): string =>
  digestOf(`${kindAndAnswerOf(task)} ${task.state === "rejected"}`);

/** Makes an episode's task match its vote and its review as they now stand. So repeats and their order do not matter. */
export async function deriveTask(db: Database, episodeId: string): Promise<void> {
  const task = await taskFor(db, episodeId);
  const current = await findRow(db, "tasks", { episode_id: episodeId });
  if ((current && versionOfTask(current)) === (task && versionOfTask(task))) return;
  if (current) await deleteRows(db, "tasks", { episode_id: episodeId });
  if (task) await db.insertInto("tasks").values(task).execute();
}

export const nextUnchecked = (db: Database): Promise<Task | undefined> => findRow(db, "tasks", { state: "unchecked" });

async function supportingMailId(agent: Agent, episode: Episode, answer: string): Promise<string | null> {
  try {
    return (await findSupport(agent, askerAtTheTime(episode), episode, answer))?.id ?? null;
  } catch (error) {
    // A correction that the search refuses, such as one with "in:nowhere", must not hold up all those after it.
    if (error instanceof PostbagError && ["invalid", "not_found"].includes(error.code)) return null;
    throw error;
  }
}

/** A correction counts once the model cites a mail for it. Otherwise it waits for a person. */
export async function checkCorrections(agent: Agent): Promise<void> {
  const { db } = agent.archive;
  for (let task = await nextUnchecked(db); task; task = await nextUnchecked(db)) {
    const { episode_id, answer } = task;
    const episode = (await findEpisode(db, episode_id))?.episode;
    const message_id = episode && answer ? await supportingMailId(agent, episode, answer) : null;
    await transact(db, async (db) => {
      const unchecked = { episode_id, answer: answer ?? null, state: "unchecked" } as const;
      await updateRows(db, "tasks", unchecked, { state: message_id ? "ready" : "review", message_id });
      // A reviewer's answer is taken from this mail, and so is deleted with it.
      await updateRows(db, "task_reviews", { episode_id, answer: answer ?? "" }, { message_id });
    });
  }
}
