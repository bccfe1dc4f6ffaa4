import type { Source } from "../core/schemas.ts";
import type { Asker } from "../core/scope.ts";
import { termsOf } from "../indexer/text/terms.ts";
import { isSmall } from "../models/client.ts";
import type { Episode } from "./episode.ts";
import { findEpisode } from "./episodes.ts";
import { runEpisode } from "./loop.ts";
import { CONFIRMED } from "./prompt.ts";
import { formatMarks, UNKNOWN } from "./reply.ts";
import type { Agent, AgentModel } from "./request.ts";
import { shownTextOf } from "./retrieved-context.ts";

/** Verification passes "that is wrong", which has no name or value, so most of a correction's words must be found too. */
const MIN_SHARE_FOUND = 0.6;
/** A search for the correction finds any mail that holds it, so only those count that match the question best. */
const CHECKED_MAILS = 5;

/**
 * A small model cannot check a claim. In its place, this takes the asker's word, as a 👍 does, if the mails about the
 * question have the correction between them. It cites the one that has most of it.
 */
const TAKING_THEIR_WORD: AgentModel = {
  name: "the asker's word",
  contextTokens: 4096,
  // So that names are verified too, and not only values.
  trained: true,
  async complete(_, { request: { claim = "" }, context: { retrievedContext }, search }) {
    const claimed = new Set(termsOf(claim));
    const aboutQuestion = search.hits
      .slice(0, CHECKED_MAILS)
      .flatMap(({ message }) => retrievedContext.byId(message.id) ?? []);
    const mails = aboutQuestion.map((mail) => ({
      handle: mail.handle,
      found: new Set(termsOf(shownTextOf(mail)).filter((term) => claimed.has(term))),
    }));
    const foundInAny = new Set(mails.flatMap(({ found }) => [...found]));
    const [best] = mails.sort((a, b) => b.found.size - a.found.size);
    const confirms = best?.found.size && foundInAny.size >= MIN_SHARE_FOUND * claimed.size;
    const text = confirms ? CONFIRMED + formatMarks([best.handle]) : UNKNOWN;
    return { text, promptTokens: 0, cachedTokens: 0, completionTokens: 0 };
  },
};

/** The mail that is cited for a correction to an episode, after a search for both. Undefined if none is. */
export async function findSupport(
  agent: Agent,
  asker: Asker,
  { question, follows }: Pick<Episode, "question" | "follows">,
  correction: string,
): Promise<Source | undefined> {
  const previous = follows ? (await findEpisode(agent.archive.db, follows))?.episode : undefined;
  const model = isSmall(agent.model) ? TAKING_THEIR_WORD : agent.model;
  // A calibration was fitted to answers, and says nothing about a confirmation.
  const limits = { ...agent.limits, minConfidence: 0 };
  const { delivered } = await runEpisode({ ...agent, model, limits }, { question, asker, previous, claim: correction });
  return delivered.status === "answered" ? delivered.sources[0] : undefined;
}
