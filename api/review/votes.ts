// What people asked, and what they made of the answers. Who asked or voted is not shown.
import type { InferResult } from "kysely";
import * as z from "zod";
import type { Episode } from "../../agent/episode.ts";
import { findEpisode } from "../../agent/episodes.ts";
import type { Database } from "../../core/database.ts";
import { SearchResult } from "../../core/mail-schemas.ts";
import { VOTE_USES, type VoteUse } from "../../core/next-run.ts";
import { findRow } from "../../core/statements.ts";
import { loadMessages } from "../../indexer/message.ts";
import { noSuchTask } from "../../trainer/feedback/reviews.ts";
import { canLearnFromUpvote, versionOfTask } from "../../trainer/feedback/tasks.ts";
import type { Page, ReviewAccess } from "./access.ts";
import { passagesOf } from "./passages.ts";

const HIDDEN = "Null unless you may read its mailboxes.";

export const VoteRow = z.object({
  episode: z.string(),
  at: z.string(),
  vote: z.enum(["up", "down"]),
  task: z.object({ kind: z.string(), state: z.string() }).nullable(),
  waiting: z
    .enum(["under way", "no trainer"])
    .nullable()
    .describe("The trainer has yet to make the task, or to check its correction."),
  unused: z.enum(["not opted in", "test split", "no answer"]).nullable().describe("Why the vote gives no task."),
  use: z
    .object({ name: z.enum(Object.keys(VOTE_USES) as VoteUse[]), words: z.string() })
    .describe("What a run that started now would do with it."),
  text: z
    .object({
      question: z.string(),
      answer: z.string(),
      correction: z.string().nullable().describe("A reviewer's answer, or else the asker's."),
      reason: z.string().nullable(),
      askersCorrection: z.string().nullable(),
      review: z.object({ by: z.string().nullable() }).nullable().describe("Set if a reviewer wrote the correction."),
      support: SearchResult.nullable().describe("The mail that supports the task's answer."),
      version: z.string().nullable().describe("For a correction to name."),
    })
    .nullable()
    .describe(HIDDEN),
});
export type VoteRow = z.output<typeof VoteRow>;

export const UnansweredRow = z.object({ at: z.string(), question: z.string().nullable().describe(HIDDEN) });
export type UnansweredRow = z.output<typeof UnansweredRow>;

const votesWithTasks = (db: Database) =>
  db
    .selectFrom("votes")
    .leftJoin("tasks", "tasks.episode_id", "votes.episode_id")
    .leftJoin("task_reviews", "task_reviews.episode_id", "tasks.episode_id")
    .leftJoin("users", "users.id", "reviewer_id")
    .selectAll("votes")
    .select(["kind", "state", "tasks.answer", "tasks.message_id", "task_reviews.answer as reviewed", "email"]);
type Vote = InferResult<ReturnType<typeof votesWithTasks>>[number];

async function textOf(db: Database, { question, delivered, scope }: Episode, vote: Vote): Promise<VoteRow["text"]> {
  const { correction, reason, kind, state, answer, message_id, reviewed, email } = vote;
  const [support = null] = passagesOf(question, answer, await loadMessages(db, scope, message_id ? [message_id] : []));
  return {
    question,
    answer: delivered.answer,
    correction: reviewed ?? correction,
    reason,
    askersCorrection: correction,
    review: reviewed === null ? null : { by: email },
    support,
    version: kind && state && versionOfTask({ kind, state, answer }),
  };
}

/** Reads the splits as they stand, because `splitOfEpisode` would assign those that are missing. */
async function whyUnused(db: Database, episode: Episode, { vote }: Vote): Promise<VoteRow["unused"]> {
  const optedIn = await db.selectFrom("training_mailboxes").select("mailbox_id").where("opted_in", "=", 1).execute();
  if (!episode.scope.mailboxIds.every((id) => optedIn.some(({ mailbox_id }) => mailbox_id === id)))
    return "not opted in";
  return vote === "up" && !canLearnFromUpvote(episode) ? "no answer" : "test split";
}

const hasUnhandledEvent = async (db: Database, episodeId: string): Promise<boolean> =>
  (await findRow(db, "reward_events", { episode_id: episodeId, handled: 0 })) !== undefined;

/** Votes with their tasks, the newest first. */
export async function listVotes(
  db: Database,
  viewer: ReviewAccess,
  { limit, offset }: Page,
  { hasTrainer, uses }: { hasTrainer: boolean; uses: Map<string, VoteUse> },
): Promise<VoteRow[]> {
  const listed: VoteRow[] = [];
  const newest = votesWithTasks(db).orderBy("votes.created_at", "desc");
  for (const row of await newest.limit(limit).offset(offset).execute()) {
    const { episode_id, created_at, vote, kind, state } = row;
    const episode = (await findEpisode(db, episode_id))?.episode;
    if (!episode) continue;
    const task = kind && state && { kind, state };
    const unused = task ? null : await whyUnused(db, episode, row);
    const isWaiting = state === "unchecked" || (unused === "test split" && (await hasUnhandledEvent(db, episode_id)));
    const use = uses.get(episode_id) ?? "noTask";
    listed.push({
      episode: episode_id,
      at: new Date(created_at).toISOString(),
      vote,
      task,
      waiting: isWaiting ? (hasTrainer ? "under way" : "no trainer") : null,
      unused: isWaiting ? null : unused,
      use: { name: use, words: VOTE_USES[use] },
      text: await viewer.text({ mailboxIds: episode.scope.mailboxIds, isTraining: task !== null }, () =>
        textOf(db, episode, row),
      ),
    });
  }
  return listed;
}

export async function listUnanswered(db: Database, viewer: ReviewAccess, { limit, offset }: Page) {
  const rows = await db
    .selectFrom("episodes")
    .select(["created_at", "record"])
    .where("user_id", "is not", null)
    .where("status", "=", "unknown")
    .orderBy("created_at", "desc")
    .limit(limit)
    .offset(offset)
    .execute();
  const listed: UnansweredRow[] = [];
  for (const { created_at, record } of rows) {
    const { scope, question }: Episode = JSON.parse(record);
    const source = { mailboxIds: scope.mailboxIds, isTraining: false };
    listed.push({ at: new Date(created_at).toISOString(), question: await viewer.text(source, () => question) });
  }
  return listed;
}

export async function requireAccessToTask(db: Database, viewer: ReviewAccess, id: string): Promise<void> {
  const task = await findRow(db, "tasks", { episode_id: id });
  const found = task && (await findEpisode(db, id));
  if (!found) throw noSuchTask();
  viewer.require({ mailboxIds: found.episode.scope.mailboxIds, isTraining: true });
}
