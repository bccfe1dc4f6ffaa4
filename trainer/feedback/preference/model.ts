import type { Database } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import { insertRow } from "../../../core/statements.ts";
import { hashToUnit, interval, mean } from "../../statistics.ts";
import { type Candidate, featuresOf } from "./features.ts";

const HELD_OUT_SHARE = 0.25;
const STEPS = 400;
const LEARNING_RATE = 1;
const DECAY = 0.002;

export interface Pair {
  question: string;
  better: Candidate;
  worse: Candidate;
  /** Where the worse answer was given to another question. */
  worseQuestion?: string;
}

type Vector = Record<string, number>;

/** A linear Bradley-Terry model. */
export interface PreferenceModel {
  weights: Vector;
  trainedOn: number;
  heldOut: number;
  accuracy: number;
  accuracy95: [number, number];
  /** Its held-out accuracy is clearly above one half. Only then does it join the reward. */
  beatsChance: boolean;
}

const dot = (weights: Vector, features: Vector): number =>
  Object.entries(features).reduce((sum, [name, value]) => sum + value * (weights[name] ?? 0), 0);
const sigmoid = (logit: number): number => 1 / (1 + Math.exp(-logit));

function differenceOf({ question, better, worse, worseQuestion = question }: Pair): Vector {
  const difference = featuresOf(question, better);
  for (const [name, value] of Object.entries(featuresOf(worseQuestion, worse)))
    difference[name] = (difference[name] ?? 0) - value;
  return difference;
}

/** Gradient descent on the mean of -log σ(score of the better − score of the worse), with weight decay. */
export function fitWeights(differences: Vector[], steps = STEPS): Vector {
  let weights: Vector = {};
  for (let step = 0; step < steps; step++) {
    const next = Object.fromEntries(
      Object.entries(weights).map(([name, weight]) => [name, weight * (1 - LEARNING_RATE * DECAY)]),
    );
    for (const difference of differences) {
      const pull = (LEARNING_RATE * sigmoid(-dot(weights, difference))) / differences.length;
      for (const [name, value] of Object.entries(difference)) next[name] = (next[name] ?? 0) + pull * value;
    }
    weights = next;
  }
  return weights;
}

/** Pairs are held out by question, and the interval counts questions, because the pairs of one are far from independent. */
export function fitPreferences(pairs: Pair[]): PreferenceModel {
  const isHeldOut = ({ question }: Pair): boolean => hashToUnit(`preference ${question}`) < HELD_OUT_SHARE;
  const [training, heldOut] = [pairs.filter((pair) => !isHeldOut(pair)), pairs.filter(isHeldOut)];
  if (!training.length || !heldOut.length) {
    throw new PostbagError(
      "invalid",
      `There are too few pairs (${pairs.length}) to both learn from and test on. Collect more votes, or import pairs.`,
    );
  }
  const weights = fitWeights(training.map(differenceOf));
  // A tie counts as half.
  const accuracy = mean(heldOut.map((pair) => (1 + Math.sign(dot(weights, differenceOf(pair)))) / 2)) ?? 0;
  const accuracy95 = interval(accuracy, new Set(heldOut.map(({ question }) => question)).size);
  const beatsChance = accuracy95[0] > 0.5;
  return { weights, trainedOn: training.length, heldOut: heldOut.length, accuracy, accuracy95, beatsChance };
}

/** A candidate's score from 0 to 1, scaled by the weights' norm so that it does not saturate as they grow. */
export const preferenceFor = ({ weights }: PreferenceModel, question: string, candidate: Candidate): number =>
  sigmoid(dot(weights, featuresOf(question, candidate)) / (Math.hypot(...Object.values(weights)) || 1));

export async function savePreferenceModel(db: Database, model: PreferenceModel): Promise<void> {
  await insertRow(db, "preference_models", { created_at: Date.now(), record: JSON.stringify(model) });
}

export async function currentPreferenceModel(db: Database): Promise<PreferenceModel | undefined> {
  const newest = db.selectFrom("preference_models").select("record").orderBy("id", "desc").limit(1);
  const row = await newest.executeTakeFirst();
  return row && JSON.parse(row.record);
}
