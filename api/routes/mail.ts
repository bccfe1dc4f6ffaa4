import { answerOf } from "../../agent/episode.ts";
import { isWithin, loadEpisode, noSuchAnswer, saveEpisode } from "../../agent/episodes.ts";
import { limitsOf, runEpisode } from "../../agent/loop.ts";
import { OwnAnswer } from "../../core/chat-schemas.ts";
import { PostbagError } from "../../core/errors.ts";
import { Answer, AskRequest, MessageView, Question } from "../../core/schemas.ts";
import { viewMessage } from "../../indexer/reading/view.ts";
import { SearchOptions, SearchPage, searchPage } from "../../indexer/search/page.ts";
import { voteOf } from "../../trainer/stream/votes.ts";
import { route } from "../route.ts";

export const MAIL_ROUTES = [
  route({
    method: "post",
    path: "/v1/ask",
    summary: "Answer a question from your mailboxes",
    access: "user",
    input: AskRequest,
    output: Answer,
    streams: true,
    async handle({ archive, models, settings, user, asker: askerFor, input, signal, onStep }) {
      const asker = await askerFor(input);
      if (!asker.scope.mailboxIds.length) {
        throw new PostbagError("forbidden", "You have no mailbox to ask yet. An admin can grant you one.");
      }
      const previous = input.follows ? await loadEpisode(archive.db, input.follows, user.id) : undefined;
      const agent = { archive, model: await models.open(), limits: limitsOf(settings) };
      const episode = await runEpisode(agent, { question: input.question, asker, previous, signal, onStep });
      await saveEpisode(archive.db, episode, user.id);
      return answerOf(episode);
    },
  }),
  route({
    method: "get",
    path: "/v1/search",
    summary: "Search your mailboxes",
    access: "user",
    input: SearchOptions.extend({
      q: Question,
      ...AskRequest.pick({ mailbox: true, asOf: true, timeZone: true }).shape,
    }),
    output: SearchPage,
    handle: async ({ archive, asker, input, signal }) =>
      searchPage(archive, await asker(input), input.q, { ...input, signal }),
  }),
  route({
    method: "get",
    path: "/v1/messages/{id}",
    summary: "Read a whole mail",
    access: "user",
    output: MessageView,
    handle: async ({ archive, asker, params }) => viewMessage(archive.db, (await asker()).scope, params.id),
  }),
  route({
    method: "get",
    path: "/v1/answers/{id}",
    summary: "One of your answers again, as long as you can read the mailboxes that it came from",
    access: "user",
    output: OwnAnswer,
    async handle({ archive: { db }, user, asker, params }) {
      const episode = await loadEpisode(db, params.id, user.id);
      if (!isWithin(episode, (await asker()).scope)) throw noSuchAnswer();
      const voted = await voteOf(db, { episodeId: episode.id, userId: user.id });
      return { ...answerOf(episode), question: episode.question, vote: voted?.vote ?? null };
    },
  }),
];
