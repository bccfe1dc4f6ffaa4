import type { Source } from "../core/schemas.ts";
import type { Asker } from "../core/scope.ts";
import type { Episode } from "./episode.ts";
import { findEpisode } from "./episodes.ts";
import { runEpisode } from "./loop.ts";
import type { Agent } from "./request.ts";

/** The mail that the model cites for a correction to an episode, after a search for both. Undefined if it cites none. */
export async function findSupport(
  agent: Agent,
  asker: Asker,
  { question, follows }: Pick<Episode, "question" | "follows">,
  correction: string,
): Promise<Source | undefined> {
  const previous = follows ? (await findEpisode(agent.archive.db, follows))?.episode : undefined;
  // A calibration was fitted to answers, and says nothing about a confirmation.
  const limits = { ...agent.limits, minConfidence: 0 };
  const { delivered } = await runEpisode({ ...agent, limits }, { question, asker, previous, claim: correction });
  return delivered.status === "answered" ? delivered.sources[0] : undefined;
}
