import { z } from "zod";
import { claimKey, forgetKey, linkAnswer, linkedAnswer } from "../../accounts/chat-messages.ts";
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
    handle: async ({ archive: { db }, user, params }) => ({ claimed: await claimKey(db, user.id, params.key) }),
  }),
  route({
    method: "put",
    path: PATH,
    summary: "Remember which answer a chat message holds, or a conversation ends in",
    access: "bot",
    input: z.object({ answerId: z.string(), also: z.array(z.string()).max(10).default([]).describe("More keys.") }),
    async handle({ archive: { db }, user, params: { key }, input }) {
      await linkAnswer(db, user.id, [key, ...input.also], (await loadEpisode(db, input.answerId, user.id)).id);
    },
  }),
  route({
    method: "get",
    path: PATH,
    summary: "Look that answer up",
    access: "bot",
    input: z.object({ withinSeconds: z.coerce.number().positive().optional() }),
    output: ChatLink,
    handle: async ({ archive: { db }, user, params, input }) => ({
      answerId: await linkedAnswer(db, user.id, params.key, input.withinSeconds),
    }),
  }),
  route({
    method: "delete",
    path: PATH,
    summary: "Forget that answer, so that a conversation starts afresh",
    access: "bot",
    handle: ({ archive: { db }, user, params }) => forgetKey(db, user.id, params.key),
  }),
];
