import { type Database, transact } from "../../core/database.ts";
import type { Feedback } from "../../core/schemas.ts";
import { deleteRows, findRow, upsert } from "../../core/statements.ts";
import { recordEvent } from "./events.ts";

export interface Voter {
  episodeId: string;
  userId: number;
}

export const voteOf = (db: Database, { episodeId, userId }: Voter) =>
  findRow(db, "votes", { episode_id: episodeId, user_id: userId });

/** Replaces the person's earlier vote. Casting the same one again changes nothing. */
export function castVote(db: Database, voter: Voter, feedback: Feedback): Promise<void> {
  const vote = {
    vote: feedback.vote,
    correction: feedback.correction || null,
    reason: feedback.reason || null,
    created_at: Date.now(),
  };
  return transact(db, async (db) => {
    const earlier = await voteOf(db, voter);
    if (earlier?.vote === vote.vote && earlier.correction === vote.correction && earlier.reason === vote.reason) return;
    const row = { episode_id: voter.episodeId, user_id: voter.userId, ...vote };
    await upsert(db, "votes", ["episode_id", "user_id"], row, vote);
    await recordEvent(db, vote.vote === "down" && vote.correction ? "correction" : "vote", voter.episodeId);
  });
}

/** With `only`, a vote the other way stays: removing an old 👍 must not undo the 👎 that replaced it. */
export function takeVoteBack(db: Database, voter: Voter, only?: Feedback["vote"]): Promise<void> {
  return transact(db, async (db) => {
    const earlier = await voteOf(db, voter);
    if (!earlier || (only && earlier.vote !== only)) return;
    await deleteRows(db, "votes", { episode_id: voter.episodeId, user_id: voter.userId });
    await recordEvent(db, "unvote", voter.episodeId);
  });
}
