// The bots' memory. It lives here so that a bot keeps no state and can restart at any time.
import { z } from "zod";
import { loadEpisode } from "../../agent/episodes.ts";
import { ChatLink, Claim } from "../../core/schemas.ts";
import { route } from "../route.ts";

const PATH = "/v1/chat/{key}";

export const CHAT_ROUTES = [
  route({
    method: "post",
    path: PATH,
    summary: "Take on a chat message. Only the first caller gets `claimed: true`",
    access: "bot",
    output: Claim,
    async handle({ archive: { db }, user, params: { key } }) {
      const inserted = await db
        .insertInto("chat_messages")
        .values({ key, user_id: user.id, created_at: Date.now() })
        .onConflict((conflict) => conflict.doNothing())
        .returning("key")
        .executeTakeFirst();
      return { claimed: inserted !== undefined };
    },
  }),
  route({
    method: "put",
    path: PATH,
    summary: "Remember which answer a chat message holds, or a conversation ends in",
    access: "bot",
    input: z.object({ answerId: z.string(), also: z.array(z.string()).max(10).default([]).describe("More keys.") }),
    async handle({ archive: { db }, user, params: { key }, input }) {
      const link = { episode_id: (await loadEpisode(db, input.answerId, user.id)).id, created_at: Date.now() };
      await db
        .insertInto("chat_messages")
        .values([...new Set([key, ...input.also])].map((key) => ({ key, user_id: user.id, ...link })))
        .onConflict((conflict) => conflict.columns(["user_id", "key"]).doUpdateSet(link))
        .execute();
    },
  }),
  route({
    method: "get",
    path: PATH,
    summary: "Look that answer up",
    access: "bot",
    input: z.object({ withinSeconds: z.coerce.number().positive().optional() }),
    output: ChatLink,
    async handle({ archive: { db }, user, params: { key }, input: { withinSeconds } }) {
      const link = await db
        .selectFrom("chat_messages")
        .select("episode_id")
        .where("user_id", "=", user.id)
        .where("key", "=", key)
        .where("created_at", ">", withinSeconds ? Date.now() - withinSeconds * 1000 : 0)
        .executeTakeFirst();
      return { answerId: link?.episode_id ?? null };
    },
  }),
];
