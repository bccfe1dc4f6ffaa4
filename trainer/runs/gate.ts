// The gate: a run's best checkpoint must beat the live model on the validation questions, and then on the test split.
import type { Gate } from "../../core/training-schemas.ts";
import type { TrainingConfig } from "../config.ts";
import { rightMinusWrong, summarise } from "../evaluation/metrics.ts";
import { signTest } from "../statistics.ts";
import type { RunEpisode } from "./episodes.ts";

/** Differences in time below this are noise. */
const NOISE_MS = 100;
const GAIN_MEASURE = "Right minus wrong";

/** The two models' episodes on the test questions. */
export interface TestEpisodes {
  live: RunEpisode[];
  candidate: RunEpisode[];
}

export interface Comparison extends TestEpisodes {
  liveModel: string;
  /** Each model's right minus wrong on the validation questions. */
  validation: { live: number; candidate: number };
}

/** The questions that both models were graded on. */
export function pairsOf({ live, candidate }: TestEpisodes): [live: RunEpisode, candidate: RunEpisode][] {
  const byExample = new Map(candidate.map((episode) => [episode.exampleId, episode]));
  return live.flatMap((before) => {
    const after = byExample.get(before.exampleId);
    return before.metrics.grade && after?.metrics.grade ? [[before, after]] : [];
  });
}

export function gateOf(comparison: Comparison, { gatePValue, gateSlack, gateSlowdown }: TrainingConfig): Gate {
  const { liveModel, validation } = comparison;
  const pairs = pairsOf(comparison);
  const [live, candidate] = [summarise(pairs.map(([each]) => each)), summarise(pairs.map(([, each]) => each))];
  function countChanges(value: (episode: RunEpisode) => number): [rose: number, fell: number] {
    const changes = pairs.map(([before, after]) => value(after) - value(before));
    return [changes.filter((change) => change > 0).length, changes.filter((change) => change < 0).length];
  }
  const [newlyRight] = countChanges(({ metrics }) => Number(metrics.grade === "right"));
  const [newlyWrong] = countChanges(({ metrics }) => Number(metrics.grade === "wrong"));
  const pValue = signTest(...countChanges(({ metrics }) => rightMinusWrong(metrics) ?? 0));

  type Share = "accuracy" | "sourceSeen" | "wrong" | "fabricated" | "coherent";
  const noWorse = (measure: string, key: Share, better: 1 | -1) => ({
    measure,
    live: live[key],
    candidate: candidate[key],
    passes: better * ((candidate[key] ?? 0) - (live[key] ?? 0)) >= -gateSlack,
  });
  const [liveMs, candidateMs] = [live.medianMs ?? 0, candidate.medianMs ?? 0];
  const rows = [
    noWorse("Accuracy", "accuracy", 1),
    noWorse("Sources seen", "sourceSeen", 1),
    noWorse("Wrong answers", "wrong", -1),
    noWorse("Fabricated sources", "fabricated", -1),
    noWorse("Coherent", "coherent", 1),
    {
      measure: "Median seconds",
      live: liveMs / 1000,
      candidate: candidateMs / 1000,
      passes: candidateMs <= gateSlowdown * liveMs + NOISE_MS,
    },
    {
      measure: GAIN_MEASURE,
      live: live.rightMinusWrong,
      candidate: candidate.rightMinusWrong,
      passes: (candidate.rightMinusWrong ?? 0) > (live.rightMinusWrong ?? 0) && pValue <= gatePValue,
    },
    { measure: `${GAIN_MEASURE} on validation`, ...validation, passes: validation.candidate >= validation.live },
  ];
  return { liveModel, questions: pairs.length, newlyRight, newlyWrong, pValue, rows };
}

/** Why the candidate fails the gate, as a clause. Null if it passes. */
export function rejectionReasonOf({ rows, questions, newlyRight, newlyWrong }: Gate): string | null {
  const failed = rows.filter(({ passes }) => !passes).map(({ measure }) => measure);
  const worse = failed.filter((measure) => measure !== GAIN_MEASURE).map((measure) => `"${measure.toLowerCase()}"`);
  const faults = [
    failed.includes(GAIN_MEASURE) &&
      `it shows no real gain (${newlyRight} of ${questions} questions newly right, ${newlyWrong} newly wrong)`,
    worse.length > 0 && `it does worse on ${worse.join(", ")}`,
  ];
  return faults.filter(Boolean).join(", and ") || null;
}
