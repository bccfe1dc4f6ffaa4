// Measures the live model on questions that no run trains on, and tells the admins when it has become worse.
import { raiseAlert } from "../../../core/alerts.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { Settings } from "../../../core/settings.ts";
import { type ChatModel, connectModel } from "../../../models/client.ts";
import type { TrainingExample } from "../../example.ts";
import { type RolloutParts, RolloutRunner } from "../../rollout/runner.ts";
import { mean, quantile, signTest } from "../../statistics.ts";
import { examplesOf } from "../../training-set.ts";
import { judgeEpisode } from "../judge/judge.ts";
import { type Grade, metricsOf } from "../metrics.ts";
import { type Checkup, latestCheckups, type Measured, saveCheckup } from "./store.ts";

/** A lasting change stops raising alerts once this many checkups have seen it. */
const COMPARED_CHECKUPS = 7;
const MAX_P_VALUE = 0.05;
const SLOWDOWN = 1.5;
const NOISE_MS = 100;

export type CheckupParts = RolloutParts & { settings: Settings };

const median = (values: number[]): number => quantile(values, 0.5) ?? 0;

export async function evaluate(
  parts: CheckupParts,
  model: ChatModel,
  examples: TrainingExample[],
  signal: AbortSignal,
  onProgress?: (asked: number) => Promise<void>,
): Promise<Measured> {
  // Each model has a runner of its own, or the second would be spared the first search.
  const runner = new RolloutRunner(parts, signal);
  const [grades, times]: [[string, Grade][], number[]] = [[], []];
  for (const example of examples) {
    const episode = await runner.run(model, example);
    const verdict = await judgeEpisode(parts.judge, episode, example.expected?.answer ?? null, example);
    const { grade } = metricsOf(episode, example, verdict);
    if (grade) grades.push([example.id, grade]);
    times.push(episode.ms);
    await onProgress?.(times.length);
  }
  return {
    model: model.name,
    questions: grades.length,
    accuracy: mean(grades.map(([, grade]) => grade === "right")),
    wrong: mean(grades.map(([, grade]) => grade === "wrong")),
    medianMs: median(times),
    right: Object.fromEntries(grades.map(([id, grade]) => [id, grade === "right"])),
  };
}

/** Compares accuracy with the best earlier result, question by question, and time with the median one. */
export function alertsAbout(now: Measured, earlier: Measured[]): string[] {
  const [best] = earlier.toSorted((a, b) => (b.accuracy ?? 0) - (a.accuracy ?? 0));
  if (!best) return [];
  const turned = (to: boolean): number =>
    Object.entries(now.right).filter(([id, right]) => right === to && best.right[id] === !to).length;
  const [lost, won, usualMs] = [turned(false), turned(true), median(earlier.map(({ medianMs }) => medianMs))];
  return [
    signTest(lost, won) <= MAX_P_VALUE &&
      `The accuracy of ${now.model} has dropped from ${best.accuracy?.toFixed(2)} to ${now.accuracy?.toFixed(2)}.`,
    now.medianMs > SLOWDOWN * usualMs + NOISE_MS &&
      `The median time of ${now.model} has risen from ${usualMs} to ${now.medianMs} ms.`,
  ].filter((alert) => typeof alert === "string");
}

export async function runCheckup(parts: CheckupParts, dueAt: number, signal: AbortSignal): Promise<Checkup> {
  const { models, judge, settings } = parts;
  const { REFERENCE_URL: url, REFERENCE_API_KEY: key, REFERENCE_MODEL: name } = settings;
  const all = await examplesOf(judge.db, "test", settings.POSTBAG_MAX_PERSON_SHARE);
  const examples = all.slice(0, settings.CHECKUP_QUESTIONS);
  if (!examples.length)
    throw new PostbagError(
      "invalid",
      "The opted-in mailboxes have no test questions. `postbag golden generate` writes some.",
    );

  const live = await evaluate(parts, await models.open(), examples, signal);
  const earlier = (await latestCheckups(judge.db, COMPARED_CHECKUPS)).map((each) => each.live);
  const alerts = alertsAbout(live, earlier);
  // Stored first, so that a reference model that is down hides nothing about the live one.
  await saveCheckup(judge.db, dueAt, { live, alerts });
  for (const alert of alerts) await raiseAlert(judge.db, `Checkup: ${alert}`);
  if (!url && !name) return { live, alerts };

  const referenceModel = await (url ? connectModel({ url, key }, name) : models.open(name));
  const reference = await evaluate(parts, referenceModel, examples, signal);
  await saveCheckup(judge.db, dueAt, { live, reference, alerts });
  return { live, reference, alerts };
}
