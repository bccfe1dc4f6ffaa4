import { findSupport } from "../../agent/correction.ts";
import { loadEpisode, noSuchAnswer } from "../../agent/episodes.ts";
import { limitsOf } from "../../agent/limits.ts";
import { CheckedCorrection } from "../../core/chat-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import { Answer, AskRequest, Feedback } from "../../core/schemas.ts";
import { castVote, takeVoteBack, voteOf } from "../../trainer/feedback/votes.ts";
import { ask, ownEpisode } from "../asking.ts";
import type { Work } from "../capacity.ts";
import {
  AnswerView,
  Conversation,
  Conversations,
  listAnswers,
  listConversations,
  PastAnswers,
  viewAnswer,
  viewConversation,
} from "../past-answers.ts";
import { Page } from "../review/access.ts";
import { type Call, route } from "../route.ts";

const PATH = "/v1/answers/{id}/feedback";

const readerOf = async ({ archive: { db }, user, asker }: Call<never, unknown, "user">) => ({
  db,
  userId: user.id,
  scope: (await asker()).scope,
});

export const ANSWER_ROUTES = [
  route({
    method: "post",
    path: "/v1/ask",
    summary: "Answer a question from your mailboxes",
    access: "user",
    input: AskRequest,
    output: Answer,
    streams: true,
    handle(call) {
      const work: Work<Answer> = (tellCapacity) =>
        ask({
          ...call,
          onStep(step) {
            tellCapacity(step);
            call.onStep(step);
          },
        });
      return call.capacity.admit(call.user.id, work, "questions");
    },
  }),
  route({
    method: "get",
    path: "/v1/answers",
    summary: "Your past questions and their answers, the newest first",
    access: "user",
    input: Page,
    output: PastAnswers,
    handle: async (call) => listAnswers(await readerOf(call), call.input),
  }),
  route({
    method: "get",
    path: "/v1/conversations",
    summary: "Your conversations, the one with the latest answer first",
    access: "user",
    input: Page,
    output: Conversations,
    handle: async (call) => listConversations(await readerOf(call), call.input),
  }),
  route({
    method: "get",
    path: "/v1/conversations/{id}",
    summary: "The questions and answers of one of your conversations; an id that you have not used has none",
    access: "user",
    output: Conversation,
    handle: async (call) => viewConversation(await readerOf(call), call.params.id),
  }),
  route({
    method: "get",
    path: "/v1/answers/{id}",
    summary: "One of your answers again, as long as you can read the mail that it came from",
    access: "user",
    output: AnswerView,
    handle: async (call) =>
      (await viewAnswer(await readerOf(call), await ownEpisode(call))) ?? Promise.reject(noSuchAnswer()),
  }),
  route({
    method: "put",
    path: PATH,
    summary: "Vote on one of your answers, in place of any earlier vote",
    access: "user",
    input: Feedback,
    async handle(call) {
      const { id, delivered } = await ownEpisode(call);
      if (delivered.proposal)
        throw new PostbagError("conflict", "That is a proposal and not an answer, so it takes no vote.");
      await castVote(call.archive.db, { episodeId: id, userId: call.user.id }, call.input);
    },
  }),
  route({
    method: "get",
    path: "/v1/answers/{id}/correction",
    summary: "Whether a mail supports the correction that you gave with your vote",
    access: "user",
    output: CheckedCorrection,
    async handle(call) {
      const { archive, models, settings, capacity, user } = call;
      const episode = await ownEpisode(call);
      const { vote, correction } = (await voteOf(archive.db, { episodeId: episode.id, userId: user.id })) ?? {};
      if (vote !== "down" || !correction) return { correction: null, support: null };
      const asker = await call.asker({ timeZone: episode.timeZone });
      await call.auditRead("check a correction", asker.scope.mailboxIds);
      const agent = { archive, model: await models.open(), limits: limitsOf(settings) };
      const support = await capacity.admit(user.id, () => findSupport(agent, asker, episode, correction));
      return { correction, support: support ?? null };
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
      await takeVoteBack(db, { episodeId: episode.id, userId: user.id }, input.vote);
    },
  }),
];
