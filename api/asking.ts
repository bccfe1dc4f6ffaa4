// A person's question, whether it comes by a route or by MCP.
import { randomUUID } from "node:crypto";
import type { z } from "zod";
import { answerOf } from "../agent/episode.ts";
import { loadPrevious, saveEpisode } from "../agent/episodes.ts";
import { orClosestMails } from "../agent/fallback.ts";
import { limitsOf } from "../agent/limits.ts";
import { runEpisode } from "../agent/loop.ts";
import { pastVotesOf } from "../agent/past-votes.ts";
import { PostbagError } from "../core/errors.ts";
import type { Answer, AskRequest } from "../core/schemas.ts";
import type { Call } from "./route.ts";

export async function ask(call: Call<string, z.output<typeof AskRequest>, "user">): Promise<Answer> {
  const { archive, models, settings, presence, metrics, user, input, signal, onStep } = call;
  const { question, follows } = input;
  const asker = await call.asker(input);
  if (!asker.scope.mailboxIds.length)
    throw new PostbagError("forbidden", "You have no mailbox to ask yet. An admin can grant you one.");
  await call.auditRead("ask a question", asker.scope.mailboxIds);
  const previous = await loadPrevious(archive.db, follows, user.id);
  const pastVotes = await pastVotesOf(archive.db, user.id, question, previous);

  // Training holds its own calls back while this is there.
  const mark = randomUUID();
  void presence?.mark("question", mark, 1000 * settings.POSTBAG_DEADLINE_SECONDS);
  const episode = await orClosestMails(archive, { question, asker, signal }, async () => {
    const model = await models.open();
    const agent = { archive, model, limits: limitsOf(settings) };
    return runEpisode(agent, { question, asker, previous, pastVotes, signal, onStep });
  }).finally(() => void presence?.clear("question", mark));
  await saveEpisode(archive.db, episode, user.id);
  metrics.countAnswer(episode);
  return answerOf(episode);
}
