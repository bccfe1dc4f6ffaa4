// The probability that an answer is right: a logistic regression, fitted for each model on questions with known answers.
import { z } from "zod";
import type { Database } from "../core/database.ts";
import { termsOf } from "../indexer/text/terms.ts";
import type { ChatModel, Completion } from "../models/client.ts";
import type { Delivery } from "./deliver.ts";
import type { Hint } from "./evidence/hints.ts";
import { promptFor } from "./prompts.ts";

/** The cross-encoder's logits run from about -11 to 11. */
const RELEVANCE_SCALE = 10;
const LOWEST_LOGPROB = -5;

export const ConfidenceFeatures = z.object({
  /** Always 1. */
  bias: z.number(),
  /** The mean and the lowest log-probability of the answer's tokens. */
  meanLogprob: z.number(),
  leastLogprob: z.number(),
  /** The cross-encoder's score, from -1 to 1, of the best mail found and of the best one cited. */
  bestRelevance: z.number(),
  citedRelevance: z.number(),
  /** The log-odds that the sources bear the answer out, and whether the model had cited others. */
  support: z.number(),
  miscited: z.number(),
  /** The probability of the hint, in one of these two: by whether the answer holds it. */
  hintTaken: z.number(),
  hintRefused: z.number(),
});
export type ConfidenceFeatures = z.output<typeof ConfidenceFeatures>;
export type ConfidenceWeights = ConfidenceFeatures;

export const FEATURE_NAMES = ConfidenceFeatures.keyof().options;

/** Fitted on SmolLM2-360M, as docs/figures.md describes. */
export const DEFAULT_WEIGHTS: ConfidenceWeights = {
  bias: -2,
  meanLogprob: 0.7,
  leastLogprob: 0.95,
  bestRelevance: -0.25,
  citedRelevance: 1.8,
  support: 0.5,
  miscited: -0.15,
  hintTaken: 1.55,
  hintRefused: -1,
};
/**
 * The log-odds of a right answer that each tenfold of parameters above `from` adds, and the most. They suit SmolLM2-1.7B on
 * training questions, and are an assumption for larger models.
 */
const SIZE_BONUS = { from: 1e9, perTenfold: 1.8, most: 3 };

/** A larger model is right more often on the same signs. One that does not tell its size counts as large. */
function defaultWeightsFor({ parameters = Infinity }: Pick<ChatModel, "parameters">): ConfidenceWeights {
  const bonus = Math.min(SIZE_BONUS.most, SIZE_BONUS.perTenfold * Math.log10(parameters / SIZE_BONUS.from));
  return { ...DEFAULT_WEIGHTS, bias: DEFAULT_WEIGHTS.bias + Math.max(0, bonus) };
}

function logitOf(probability: number): number {
  const clamped = Math.min(0.99, Math.max(0.01, probability));
  return Math.log(clamped / (1 - clamped));
}

/** The log-probabilities of the tokens inside the reply's first string value, which is the answer's text. */
function answerLogprobs(tokens: NonNullable<Completion["logprobs"]>): number[] {
  const [whole = "", value = ""] =
    tokens
      .map(({ token }) => token)
      .join("")
      .match(/^[^:]*:\s*"((?:[^"\\]|\\.)*)/) ?? [];
  let end = 0;
  return tokens.flatMap(({ token, logprob }) => {
    end += token.length;
    return end > whole.length - value.length && end - token.length < whole.length
      ? [Math.max(LOWEST_LOGPROB, logprob)]
      : [];
  });
}

function hintFeatures(hint: Hint | undefined, answer: string): Pick<ConfidenceFeatures, "hintTaken" | "hintRefused"> {
  const probability = hint?.probability ?? 0;
  const said = new Set(termsOf(answer));
  const isTaken = hint?.spans.every((span) => termsOf(span).some((term) => said.has(term)));
  return { hintTaken: isTaken ? probability : 0, hintRefused: isTaken ? 0 : probability };
}

/** What, beside the check, speaks for or against an answer. */
export interface Signs {
  /** Of the reply that holds the answer. */
  logprobs: Completion["logprobs"];
  /** The cross-encoder's logit for each mail that it has read, by id. */
  relevance: Record<string, number>;
  hint: Hint | undefined;
}

/** Undefined without an answer, or from a server that gives no log-probabilities. */
export function featuresOf(
  { logprobs: tokens, relevance, hint }: Signs,
  { delivered, support, flaw }: Delivery,
): ConfidenceFeatures | undefined {
  const logprobs = answerLogprobs(tokens ?? []);
  if (delivered.status !== "answered" || !logprobs.length) return undefined;
  const best = (logits: number[]): number => (logits.length ? Math.max(...logits) / RELEVANCE_SCALE : 0);
  return {
    bias: 1,
    meanLogprob: logprobs.reduce((sum, logprob) => sum + logprob) / logprobs.length,
    leastLogprob: Math.min(...logprobs),
    bestRelevance: best(Object.values(relevance)),
    citedRelevance: best(delivered.sources.flatMap(({ id }) => relevance[id] ?? [])),
    support: logitOf(support),
    miscited: Number(flaw === "miscited"),
    ...hintFeatures(hint, delivered.answer),
  };
}

export const confidenceOf = (weights: ConfidenceWeights, features: ConfidenceFeatures): number =>
  1 / (1 + Math.exp(-FEATURE_NAMES.reduce((sum, name) => sum + weights[name] * features[name], 0)));

type Calibrated = Pick<ChatModel, "name" | "trained" | "promptVersion" | "parameters">;

/** A calibration holds for one prompt only. */
const keyOf = (model: Calibrated): string => `${model.name} ${promptFor(model).version}`;

/** Undefined for an adapter that has not been calibrated: training changes what its probabilities mean. */
export async function confidenceWeightsOf(db: Database, model: Calibrated): Promise<ConfidenceWeights | undefined> {
  const row = await db
    .selectFrom("confidence_models")
    .select("record")
    .where("model", "=", keyOf(model))
    .executeTakeFirst();
  if (row) return JSON.parse(row.record);
  return model.trained ? undefined : defaultWeightsFor(model);
}

export async function saveConfidenceWeights(
  db: Database,
  model: Calibrated,
  weights: ConfidenceWeights,
): Promise<void> {
  const row = { model: keyOf(model), created_at: Date.now(), record: JSON.stringify(weights) };
  await db
    .insertInto("confidence_models")
    .values(row)
    .onConflict((conflict) => conflict.column("model").doUpdateSet(row))
    .execute();
}
