import * as z from "zod";
import { claimKey, forgetKey, linkAnswer, linkedAnswer } from "../../accounts/chat-messages.ts";
import { loadEpisode } from "../../agent/episodes.ts";
import { ChatLink, Claim } from "../../core/schemas.ts";
import { route } from "../route.ts";

export const CHAT_ROUTES = [
  route("POST /v1/chat/{key}", "bot", {
    summary: "Take on a chat message. Only the first caller gets `claimed: true`",
    output: Claim,
    handle: async ({ db, user, params }) => ({ claimed: await claimKey(db, user.id, params.key) }),
  }),
  route("PUT /v1/chat/{key}", "bot", {
    summary: "Remember which answer a chat message holds, or a conversation ends in",
    input: z.object({ answerId: z.string(), also: z.array(z.string()).max(10).default([]).describe("More keys.") }),
    async handle({ db, user, params: { key }, input }) {
      await linkAnswer(db, user.id, [key, ...input.also], (await loadEpisode(db, input.answerId, user.id)).id);
    },
  }),
  route("GET /v1/chat/{key}", "bot", {
    summary: "Look that answer up",
    input: z.object({ withinSeconds: z.coerce.number().positive().optional() }),
    output: ChatLink,
    handle: async ({ db, user, params, input }) => ({
      answerId: await linkedAnswer(db, user.id, params.key, input.withinSeconds),
    }),
  }),
  route("DELETE /v1/chat/{key}", "bot", {
    summary: "Forget that answer, so that a conversation starts afresh",
    handle: ({ db, user, params }) => forgetKey(db, user.id, params.key),
  }),
];
