import type { Episode } from "../../agent/episode.ts";
import { findEpisode } from "../../agent/episodes.ts";
import { type Database, inStatements, transact } from "../../core/database.ts";
import { deleteRows, findRow, upsert } from "../../core/statements.ts";
import { type Judge, judgeEpisode, judgeName, type Verdict } from "../evaluation/judge/judge.ts";
import type { Rubric } from "../evaluation/judge/match.ts";
import type { Expectation } from "../example.ts";
import { recordEvent } from "../feedback/events.ts";
import { currentPreferenceModel, preferenceFor } from "../feedback/preference/model.ts";
import { candidateOf } from "../feedback/preference/pairs.ts";
import { type Judged, type ScoredTerm, scoreTerms, TERMS } from "./terms.ts";

/** Scores an episode, with the preference model if that has shown that it beats chance. */
export async function rewardFor(db: Database, judged: Judged): Promise<ScoredTerm[]> {
  const { episode } = judged;
  const model = await currentPreferenceModel(db);
  const preference = model?.beatsChance
    ? preferenceFor(model, episode.question, await candidateOf(db, episode))
    : undefined;
  return scoreTerms({ ...judged, preference });
}

/** Stores an episode's reward term by term, in place of any earlier one. No other table holds rewards. */
export async function recordReward(db: Database, judged: Judged): Promise<ScoredTerm[]> {
  const [terms, episode_id] = [await rewardFor(db, judged), judged.episode.id];
  await deleteRows(db, "rewards", { episode_id });
  const rows = terms.map((term) => ({ episode_id, ...term }));
  await db.insertInto("rewards").values(rows).execute();
  return terms;
}

/** Judges a stored episode, and records the verdict and the reward together. Without a verdict, nothing is recorded. */
export async function recordVerdict(
  judge: Judge,
  episode: Episode,
  expected: Expectation,
  rubric?: Rubric,
): Promise<{ verdict: Verdict; terms: ScoredTerm[] } | undefined> {
  const verdict = await judgeEpisode(judge, episode, expected.answer, rubric);
  if (!verdict) return undefined;
  const row = {
    episode_id: episode.id,
    judge: judgeName(judge.reader.name),
    verdict: JSON.stringify(verdict),
    golden: JSON.stringify(expected),
  };
  return transact(judge.db, async (db) => {
    await upsert(db, "verdicts", ["episode_id"], row);
    await recordEvent(db, "verdict", episode.id);
    return { verdict, terms: await recordReward(db, { episode, verdict, ...expected }) };
  });
}

/** The stored rewards of these episodes, by episode id, each in the order of `TERMS`. */
export async function loadRewards(db: Database, episodeIds: string[]): Promise<Map<string, ScoredTerm[]>> {
  const rewards = new Map<string, ScoredTerm[]>();
  const placeOf = ({ term }: ScoredTerm): number => TERMS.findIndex(({ name }) => name === term);
  for (const ids of inStatements(episodeIds)) {
    const rows = await db.selectFrom("rewards").selectAll().where("episode_id", "in", ids).execute();
    for (const { episode_id, ...term } of rows.sort((a, b) => placeOf(a) - placeOf(b)))
      rewards.set(episode_id, [...(rewards.get(episode_id) ?? []), term]);
  }
  return rewards;
}

/** The episode by a person's verdict. An answer that they find unsupported is a fabrication, even if it is right. */
const asIfChecked = (episode: Episode, supported: boolean): Episode => ({
  ...episode,
  flaw: supported ? null : "unshown-source",
  delivered: { ...episode.delivered, status: supported ? "answered" : "unknown" },
});

/** Scores an episode from a person's label. Without one, its stored verdict gives it a reward only if it has none. */
export async function deriveRewards(db: Database, episodeId: string): Promise<void> {
  const label = await findRow(db, "labels", { episode_id: episodeId });
  if (!label && (await loadRewards(db, [episodeId])).size) return;
  const row = await findRow(db, "verdicts", { episode_id: episodeId });
  const found = await findEpisode(db, episodeId);
  if (!row || !found) return;
  const judged: Verdict = JSON.parse(row.verdict);
  const verdict = {
    correct: Boolean(label?.correct ?? judged.correct),
    supported: Boolean(label?.supported ?? judged.supported),
  };
  const episode =
    verdict.supported === judged.supported ? found.episode : asIfChecked(found.episode, verdict.supported);
  await recordReward(db, { episode, verdict, ...JSON.parse(row.golden) });
}
