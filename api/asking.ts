// A person's question, whether it comes by a route or by MCP.
import { randomUUID } from "node:crypto";
import type { z } from "zod";
import type { Narrowing } from "../accounts/askers.ts";
import { answerOf, type Episode } from "../agent/episode.ts";
import { isReadable, loadEpisode, loadPrevious, noSuchAnswer, saveEpisode } from "../agent/episodes.ts";
import { orClosestMails } from "../agent/fallback.ts";
import { limitsOf } from "../agent/limits.ts";
import { runEpisode } from "../agent/loop.ts";
import { pastVotesOf } from "../agent/past-votes.ts";
import { proposalTool } from "../agent/tools/proposal.ts";
import { isCapable } from "../assistant/summary.ts";
import type { Subscriber } from "../assistant/watches.ts";
import type { Destination } from "../core/assistant-schemas.ts";
import { PostbagError } from "../core/errors.ts";
import type { Answer, AskRequest } from "../core/schemas.ts";
import type { Asker } from "../core/scope.ts";
import type { Call } from "./route.ts";

const NO_MAILBOX = "You have no mailbox to ask yet. An admin can grant you one.";

/** The caller, who must have a mailbox. */
export async function readerOf(call: Call, narrowing: Narrowing): Promise<Asker> {
  const asker = await call.asker(narrowing);
  if (asker.scope.mailboxIds.length) return asker;
  throw new PostbagError("not_found", NO_MAILBOX);
}

export async function subscriberOf(call: Call<string, Destination>): Promise<Subscriber> {
  const { platform, timeZone } = call.input;
  return { userId: call.user.id, asker: await readerOf(call, { timeZone }), platform };
}

/** The caller's answer that the path names, as long as they can read the mail that it came from. */
export async function ownEpisode({ db, user, asker, params }: Call<"{id}">): Promise<Episode> {
  const episode = await loadEpisode(db, params.id, user.id);
  if (!(await isReadable(db, episode, (await asker()).scope))) throw noSuchAnswer();
  return episode;
}

export async function ask(call: Call<string, z.output<typeof AskRequest>>): Promise<Answer> {
  const { db, archive, models, settings, presence, metrics, user, input, signal, onStep } = call;
  const { question, follows } = input;
  const asker = await call.asker(input);
  if (!asker.scope.mailboxIds.length) throw new PostbagError("forbidden", NO_MAILBOX);
  await call.auditRead("ask a question", asker.scope.mailboxIds);
  const previous = await loadPrevious(db, follows, user.id);
  const pastVotes = await pastVotesOf(db, user.id, question, previous);

  // Training holds its own calls back while this is there.
  const mark = randomUUID();
  void presence?.mark("question", mark, 1000 * settings.POSTBAG_DEADLINE_SECONDS);
  const episode = await orClosestMails(archive, { question, asker, signal }, async () => {
    const model = await models.open();
    const agent = { archive, model, limits: limitsOf(settings) };
    const extraTool = input.proposals && isCapable(model) ? proposalTool(question, previous) : undefined;
    return runEpisode(agent, { question, asker, previous, pastVotes, extraTool, signal, onStep });
  }).finally(() => void presence?.clear("question", mark));
  await saveEpisode(db, episode, user.id, input.conversation);
  metrics.countAnswer(episode);
  return answerOf(episode);
}
