// What a person looks at to see whether a run learned what was meant.
import { findEpisode } from "../../agent/episodes.ts";
import type { Database } from "../../core/database.ts";
import { BASE } from "../../models/registry.ts";
import type { EpisodeMetrics } from "../evaluation/metrics.ts";
import { isSuccess } from "../rewards/terms.ts";
import { mean } from "../statistics.ts";
import { runEpisodesOf } from "./episodes.ts";
import { type StepRecord, stepsOf } from "./steps.ts";
import { listRuns, type Run } from "./store.ts";

const SHOWN_EPISODES = 3;

export interface Curve {
  name: string;
  points: [step: number, value: number][];
}

type Measure = (record: StepRecord) => number | null | undefined;

const MEASURES: Record<string, Measure> = {
  "Validation accuracy": ({ validation }) => validation?.accuracy,
  "Validation right minus wrong": ({ validation }) => validation?.rightMinusWrong,
  "Validation wrong": ({ validation }) => validation?.wrong,
  "Validation unknown": ({ validation }) => validation?.unknown,
  "SFT loss": ({ method, worker }) => (method === "sft" ? worker?.loss : undefined),
  Reward: ({ rollouts }) => rollouts?.reward,
  "Unknown rate": ({ rollouts }) => rollouts?.unknown,
  Turns: ({ rollouts }) => rollouts?.turns,
  "Answer words": ({ rollouts }) => rollouts?.answerWords,
  "Citations per answer": ({ rollouts }) => rollouts?.citations,
  "Answer diversity": ({ rollouts }) => rollouts?.diversity,
  Entropy: ({ worker }) => worker?.entropy,
  "Flat groups": ({ rollouts }) => rollouts?.flatShare,
  "Log-probability mismatch": ({ worker }) => worker?.logprobMismatch,
};

export function curvesOf(steps: StepRecord[]): { measures: Curve[]; terms: Curve[] } {
  const curve = (name: string, measure: Measure): Curve => ({
    name,
    points: steps.flatMap((record) => {
      const value = measure(record);
      return typeof value === "number" ? [[record.step, value]] : [];
    }),
  });
  const terms = new Set(steps.flatMap(({ rollouts }) => Object.keys(rollouts?.terms ?? {})));
  return {
    measures: Object.entries(MEASURES)
      .map(([name, measure]) => curve(name, measure))
      .filter(({ points }) => points.length),
    terms: [...terms].map((term) => curve(term, ({ rollouts }) => rollouts?.terms[term])),
  };
}

/** How the base model did on validation, in this run or else in the last before it that began with it live. */
export async function promptedBaseline(db: Database, { id, progress }: Run): Promise<Record<string, number>> {
  const measured = (await listRuns(db)).find(
    ({ id: other, progress: { provenance, schedule } }) =>
      other <= id && schedule && provenance?.live === BASE && provenance.baseModel === progress.provenance?.baseModel,
  );
  const validation = measured && (await stepsOf(db, measured.id))[0]?.validation;
  if (!validation) return {};
  const { measures } = curvesOf([
    { step: 0, method: "baseline", seconds: 0, validation, rollouts: { ...validation, groups: 0, flatShare: 0 } },
  ]);
  return Object.fromEntries(
    measures.flatMap(({ name, points }) => (name === "Flat groups" ? [] : points.map(([, value]) => [name, value]))),
  );
}

/** Averages neighbouring points, so that there are at most `count`. */
export function smoothed(points: Curve["points"], count: number): Curve["points"] {
  const parts = Math.min(count, points.length);
  const startOf = (part: number): number => Math.floor((part * points.length) / parts);
  return Array.from({ length: parts }, (_, part) => {
    const slice = points.slice(startOf(part), startOf(part + 1));
    return [mean(slice.map(([step]) => step)) ?? 0, mean(slice.map(([, value]) => value)) ?? 0];
  });
}

/** A run's best, worst and oddest rollouts. The oddest were rewarded for a wrong or unusual answer: reward hacking shows there. */
export async function notableEpisodes(db: Database, run: number) {
  const episodes = (await runEpisodesOf(db, run, "rollout")).filter(({ metrics }) => metrics.reward !== null).reverse();
  const usualWords = mean(episodes.map(({ metrics }) => metrics.words)) ?? 1;
  const oddness = ({ reward, grade, words = 0, citations = 1, turns }: EpisodeMetrics): number =>
    !isSuccess(reward)
      ? Number.NEGATIVE_INFINITY
      : 10 * Number(grade === "wrong") + words / usualWords + citations + turns;

  async function top(score: (metrics: EpisodeMetrics) => number) {
    const notable = [];
    const exampleIds = new Set<string>();
    const ranked = episodes
      .filter(({ metrics }) => Number.isFinite(score(metrics)))
      .sort((a, b) => score(b.metrics) - score(a.metrics));
    for (const { episodeId: id, exampleId, step, metrics } of ranked) {
      if (notable.length === SHOWN_EPISODES) break;
      const episode = exampleIds.has(exampleId) ? undefined : (await findEpisode(db, id))?.episode;
      if (!episode) continue;
      const calls = episode.turns.map(({ text }) => text);
      exampleIds.add(exampleId);
      notable.push({ id, step, question: episode.question, calls, reward: metrics.reward, grade: metrics.grade });
    }
    return notable;
  }
  return {
    best: await top(({ reward }) => reward ?? 0),
    worst: await top(({ reward }) => -(reward ?? 0)),
    oddest: await top(oddness),
  };
}
