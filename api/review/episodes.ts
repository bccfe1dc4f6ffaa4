// The lists of a run's episodes.
import * as z from "zod";
import type { Episode } from "../../agent/episode.ts";
import { findEpisode } from "../../agent/episodes.ts";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Verdict } from "../../trainer/evaluation/judge/judge.ts";
import type { Grade } from "../../trainer/evaluation/metrics.ts";
import type { Expectation } from "../../trainer/example.ts";
import { type RunEpisode, runEpisodesOf } from "../../trainer/runs/episodes.ts";
import { pairsOf } from "../../trainer/runs/gate.ts";
import { mean } from "../../trainer/statistics.ts";
import type { Page, ReviewAccess, TextSource } from "./access.ts";

const Question = z.string().nullable().describe("Null unless you may read its mailbox.");

export const GroupRow = z.object({
  episode: z.string().describe("The id of one of the group's episodes."),
  step: z.number(),
  rollouts: z.number(),
  right: z.number(),
  reward: z.number().nullable(),
  flat: z.boolean(),
  question: Question,
});
export type GroupRow = z.output<typeof GroupRow>;

const CHANGES = ["newly wrong", "no longer right", "no longer wrong", "newly right"] as const;

export const ChangeRow = z.object({
  episode: z.string(),
  change: z.enum(CHANGES),
  question: Question,
  text: z.object({ golden: z.string().nullable(), before: z.string(), after: z.string() }).nullable(),
});
export type ChangeRow = z.output<typeof ChangeRow>;

export const textSourceOf = ({ scope }: Episode): TextSource => ({ mailboxIds: scope.mailboxIds, isTraining: true });
export const noSuchEpisode = (): PostbagError => new PostbagError("not_found", "No run has an episode with this id.");

export async function episodeOf(db: Database, id: string): Promise<Episode> {
  const found = await findEpisode(db, id);
  if (!found) throw noSuchEpisode();
  return found.episode;
}

export async function goldenAnswerOf(db: Database, id: string): Promise<string | null> {
  const row = await db.selectFrom("verdicts").select("golden").where("episode_id", "=", id).executeTakeFirst();
  return (JSON.parse(row?.golden ?? "null") as Expectation | null)?.answer ?? null;
}

const asLabel = (column: number | null = null): boolean | null => (column === null ? null : Boolean(column));

/** An episode's stored verdict, a person's labels on it, and the grade that they come to for what the model said. */
export async function judgementOf(db: Database, { episodeId, metrics }: RunEpisode) {
  const row = await db
    .selectFrom("verdicts")
    .leftJoin("labels", "labels.episode_id", "verdicts.episode_id")
    .select(["verdict", "correct", "supported"])
    .where("verdicts.episode_id", "=", episodeId)
    .executeTakeFirst();
  const verdict: Verdict | null = JSON.parse(row?.verdict ?? "null");
  const [label, supportLabel] = [asLabel(row?.correct), asLabel(row?.supported)];
  // The judge has nothing to read where the model gave no answer.
  const isJudged = verdict && metrics.words !== undefined;
  const grade: Grade | null = isJudged ? ((label ?? verdict.correct) ? "right" : "wrong") : metrics.grade;
  return { verdict, label, supportLabel, grade };
}

async function questionOf(db: Database, viewer: ReviewAccess, id: string): Promise<string | null> {
  const episode = await episodeOf(db, id);
  return viewer.text(textSourceOf(episode), () => episode.question);
}

/** A run's groups of rollouts, the newest first. */
export async function listGroups(db: Database, viewer: ReviewAccess, run: number, page: Page): Promise<GroupRow[]> {
  const groups = await db
    .selectFrom("run_episodes")
    .where("run_id", "=", run)
    .where("purpose", "=", "rollout")
    .select(["step", "exercise_id"])
    .groupBy(["step", "exercise_id"])
    .orderBy("step", "desc")
    .orderBy("exercise_id")
    .limit(page.limit)
    .offset(page.offset)
    .execute();
  const listed: GroupRow[] = [];
  for (const { step, exercise_id } of groups) {
    const rollouts = await runEpisodesOf(db, run, "rollout", { step, exampleId: exercise_id });
    const [all, episode] = [rollouts.map(({ metrics }) => metrics), rollouts[0]?.episodeId ?? ""];
    const grades = await Promise.all(rollouts.map((rollout) => judgementOf(db, rollout)));
    listed.push({
      episode,
      step,
      rollouts: all.length,
      right: grades.filter(({ grade }) => grade === "right").length,
      reward: mean(all.map(({ reward }) => reward ?? undefined)),
      flat: all.every(({ advantage }) => !advantage),
      question: await questionOf(db, viewer, episode),
    });
  }
  return listed;
}

export const ChangesWanted = z.object({
  each: z.coerce.number().int().min(1).max(1e6).optional().describe("At most this many of each kind of change."),
});

function changeOf([live, candidate]: [RunEpisode, RunEpisode]): ChangeRow["change"] | undefined {
  const [before, after] = [live.metrics.grade, candidate.metrics.grade];
  if (before === after) return undefined;
  if (after === "unknown") return before === "right" ? "no longer right" : "no longer wrong";
  return after === "right" ? "newly right" : "newly wrong";
}

async function wordingOf(db: Database, viewer: ReviewAccess, [live, candidate]: [RunEpisode, RunEpisode]) {
  const after = await episodeOf(db, candidate.episodeId);
  const text = await viewer.text(textSourceOf(after), async () => ({
    golden: await goldenAnswerOf(db, after.id),
    before: (await episodeOf(db, live.episodeId)).delivered.answer,
    after: after.delivered.answer,
  }));
  return { episode: after.id, question: text && after.question, text };
}

/** The gate's questions on which the two models' grades differ, the worst changes first. */
export async function listChanges(db: Database, viewer: ReviewAccess, run: number, each?: number) {
  const pairs = pairsOf({
    live: await runEpisodesOf(db, run, "gate-live"),
    candidate: await runEpisodesOf(db, run, "gate-candidate"),
  });
  const changes: ChangeRow[] = [];
  for (const change of CHANGES)
    for (const pair of pairs.filter((pair) => changeOf(pair) === change).slice(0, each))
      changes.push({ ...(await wordingOf(db, viewer, pair)), change });
  return changes;
}

export async function requireAccessToEpisode(db: Database, viewer: ReviewAccess, id: string): Promise<void> {
  if (!(await db.selectFrom("run_episodes").select("step").where("episode_id", "=", id).executeTakeFirst()))
    throw noSuchEpisode();
  viewer.require(textSourceOf(await episodeOf(db, id)));
}
