// A reviewer's correction or rejection of a task. It stands until it is undone or the asker changes their vote.
import type { Updateable } from "kysely";
import { type Database, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { findRow, upsert } from "../../core/statements.ts";
import type { Tables } from "../../core/tables.ts";
import { requireVersion } from "../versions.ts";
import { deriveTask, kindAndAnswerOf, versionOfTask } from "./tasks.ts";

export const noSuchTask = (): PostbagError =>
  new PostbagError("not_found", "No vote on this answer has become a task.");

function review(db: Database, episode_id: string, change: Updateable<Tables["task_reviews"]>, version?: string) {
  return transact(db, async (db) => {
    // The vote may have changed, and its event still be on its way.
    await deriveTask(db, episode_id);
    const task = await findRow(db, "tasks", { episode_id });
    if (!task) throw noSuchTask();
    requireVersion("vote or its correction", versionOfTask(task), version);
    const row = { episode_id, voted_answer: kindAndAnswerOf(task), rejected: 0, ...change };
    await upsert(db, "task_reviews", ["episode_id"], row, change);
    await deriveTask(db, episode_id);
  });
}

interface Amendment {
  /** Null goes back to what the vote gave. */
  answer: string | null;
  reviewerId: number;
  version?: string | undefined;
}

/** A reviewer's answer is checked against the mail like anyone's. Giving one ends a rejection. */
export function amendTask(db: Database, episodeId: string, { answer, reviewerId, version }: Amendment): Promise<void> {
  const change = answer === null ? { reviewer_id: null, message_id: null } : { reviewer_id: reviewerId, rejected: 0 };
  return review(db, episodeId, { answer, ...change }, version);
}

export const setTaskRejected = (db: Database, episodeId: string, rejected: boolean): Promise<void> =>
  review(db, episodeId, { rejected: Number(rejected) });
