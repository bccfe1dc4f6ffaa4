// The episodes of a run, with their metrics. Each one's reward is stored in the `rewards` table alone.
import type { Database } from "../../core/database.ts";
import { insertRow } from "../../core/statements.ts";
import type { Tables } from "../../core/tables.ts";
import { type MeasuredEpisode, rewardMetrics } from "../evaluation/metrics.ts";
import { loadRewards } from "../rewards/store.ts";

export type Purpose = Tables["run_episodes"]["purpose"];

export interface RunEpisode extends MeasuredEpisode {
  episodeId: string;
  step: number;
}

export async function saveRunEpisode(db: Database, run: number, purpose: Purpose, episode: RunEpisode): Promise<void> {
  const { episodeId: episode_id, exampleId: exercise_id, step } = episode;
  const { reward: _reward, terms: _terms, ...stored } = episode.metrics;
  const row = { run_id: run, purpose, step, episode_id, exercise_id, mark: JSON.stringify(stored) };
  await insertRow(db, "run_episodes", row);
}

/** A run's episodes of one purpose, in the order of their steps. */
export async function runEpisodesOf(
  db: Database,
  run: number,
  purpose: Purpose,
  { step, exampleId }: { step?: number; exampleId?: string } = {},
): Promise<RunEpisode[]> {
  let query = db.selectFrom("run_episodes").selectAll().where("run_id", "=", run).where("purpose", "=", purpose);
  if (step !== undefined) query = query.where("step", "=", step);
  if (exampleId !== undefined) query = query.where("exercise_id", "=", exampleId);
  const rows = await query.orderBy("step").orderBy("episode_id").execute();
  const ids = rows.map(({ episode_id }) => episode_id);
  const rewards = await loadRewards(db, ids);
  return rows.map((row) => ({
    episodeId: row.episode_id,
    exampleId: row.exercise_id,
    step: row.step,
    metrics: { ...JSON.parse(row.mark), ...rewardMetrics(rewards.get(row.episode_id)) },
  }));
}
