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

const readerOf = async ({ db, user, asker }: Call<never>) => ({ db, userId: user.id, scope: (await asker()).scope });

export const ANSWER_ROUTES = [
  route("POST /v1/ask", "user", {
    summary: "Answer a question from your mailboxes",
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
  route("GET /v1/answers", "user", {
    summary: "Your past questions and their answers, the newest first",
    input: Page,
    output: PastAnswers,
    handle: async (call) => listAnswers(await readerOf(call), call.input),
  }),
  route("GET /v1/conversations", "user", {
    summary: "Your conversations, the one with the latest answer first",
    input: Page,
    output: Conversations,
    handle: async (call) => listConversations(await readerOf(call), call.input),
  }),
  route("GET /v1/conversations/{id}", "user", {
    summary: "The questions and answers of one of your conversations; an id that you have not used has none",
    output: Conversation,
    handle: async (call) => viewConversation(await readerOf(call), call.params.id),
  }),
  route("GET /v1/answers/{id}", "user", {
    summary: "One of your answers again, as long as you can read the mail that it came from",
    output: AnswerView,
    handle: async (call) =>
      (await viewAnswer(await readerOf(call), await ownEpisode(call))) ?? Promise.reject(noSuchAnswer()),
  }),
  route("PUT /v1/answers/{id}/feedback", "user", {
    summary: "Vote on one of your answers, in place of any earlier vote",
    input: Feedback,
    async handle(call) {
      const { id, delivered } = await ownEpisode(call);
      if (delivered.proposal)
        throw new PostbagError("conflict", "That is a proposal and not an answer, so it takes no vote.");
      await castVote(call.db, { episodeId: id, userId: call.user.id }, call.input);
    },
  }),
  route("GET /v1/answers/{id}/correction", "user", {
    summary: "Whether a mail supports the correction that you gave with your vote",
    output: CheckedCorrection,
    async handle(call) {
      const { db, archive, models, settings, capacity, user } = call;
      const episode = await ownEpisode(call);
      const { vote, correction } = (await voteOf(db, { episodeId: episode.id, userId: user.id })) ?? {};
      if (vote !== "down" || !correction) return { correction: null, support: null };
      const asker = await call.asker({ timeZone: episode.timeZone });
      await call.auditRead("check a correction", asker.scope.mailboxIds);
      const agent = { archive, model: await models.open(), limits: limitsOf(settings) };
      const support = await capacity.admit(user.id, () => findSupport(agent, asker, episode, correction));
      return { correction, support: support ?? null };
    },
  }),
  route("DELETE /v1/answers/{id}/feedback", "user", {
    summary: "Take your vote back; with `vote`, only if that is how you voted",
    input: Feedback.pick({ vote: true }).partial(),
    async handle({ db, user, params, input }) {
      const episode = await loadEpisode(db, params.id, user.id);
      await takeVoteBack(db, { episodeId: episode.id, userId: user.id }, input.vote);
    },
  }),
];
