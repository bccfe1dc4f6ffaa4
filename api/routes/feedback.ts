import { isWithin, loadEpisode, noSuchAnswer } from "../../agent/episodes.ts";
import { Feedback } from "../../core/schemas.ts";
import { route } from "../route.ts";

const PATH = "/v1/answers/{id}/feedback";

export const FEEDBACK_ROUTES = [
  route({
    method: "put",
    path: PATH,
    summary: "Vote on one of your answers, in place of any earlier vote",
    access: "user",
    input: Feedback,
    async handle({ archive: { db }, user, asker, params, input }) {
      const episode = await loadEpisode(db, params.id, user.id);
      if (!isWithin(episode, (await asker()).scope)) throw noSuchAnswer();
      const vote = { vote: input.vote, correction: input.correction || null, created_at: Date.now() };
      await db
        .insertInto("votes")
        .values({ episode_id: episode.id, user_id: user.id, ...vote })
        .onConflict((conflict) => conflict.columns(["episode_id", "user_id"]).doUpdateSet(vote))
        .execute();
    },
  }),
  route({
    method: "delete",
    path: PATH,
    summary: "Take your vote back; with `vote`, only if that is how you voted",
    access: "user",
    input: Feedback.pick({ vote: true }).partial(),
    async handle({ archive: { db }, user, params, input }) {
      const episode = await loadEpisode(db, params.id, user.id);
      const own = db.deleteFrom("votes").where("episode_id", "=", episode.id).where("user_id", "=", user.id);
      await (input.vote ? own.where("vote", "=", input.vote) : own).execute();
    },
  }),
];
