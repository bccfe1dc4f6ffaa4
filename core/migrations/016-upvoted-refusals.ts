import type { Kysely } from "kysely";

interface Tables {
  episodes: { id: string; status: string };
  votes: { episode_id: string; vote: string; created_at: number };
  reward_events: { kind: string; episode_id: string; created_at: number };
}

/** Puts each 👍 on a refusal on the reward stream again, so that the trainer makes its task. */
export async function up(db: Kysely<Tables>): Promise<void> {
  const upvoted = db
    .selectFrom("votes")
    .innerJoin("episodes", "episodes.id", "votes.episode_id")
    .where("vote", "=", "up")
    .where("status", "=", "unknown")
    .select(({ cast, val }) => [cast(val("vote"), "text").as("kind"), "episode_id", "votes.created_at"]);
  await db.insertInto("reward_events").columns(["kind", "episode_id", "created_at"]).expression(upvoted).execute();
}
