// Fits a model's confidence to how often its answers were right.
import { type Calibrated, confidenceOf, saveCalibration } from "../../agent/confidence.ts";
import type { Database } from "../../core/database.ts";
import type { Calibration } from "../../models/client.ts";

export const MIN_CALIBRATION_ANSWERS = 30;

const NEWTON_STEPS = 25;
/** The variance of a Gaussian prior around 0, which keeps the fit finite where the answers separate cleanly. */
const PRIOR_VARIANCE = 100;

export interface GradedAnswer {
  logprob: number;
  /** Of what the model said, whether or not that was withheld. */
  right: boolean;
}

/** Logistic regression with one feature, by Newton's method. */
export function fitConfidence(answers: GradedAnswer[]): Calibration {
  const fit = { bias: 0, slope: 0 };
  for (let step = 0; step < NEWTON_STEPS; step++) {
    const rows = answers.map(({ logprob: x, right }) => ({ x, y: Number(right), p: confidenceOf(fit, x) }));
    const sum = (term: (row: (typeof rows)[number]) => number): number =>
      rows.reduce((total, row) => total + term(row), 0);
    const gradient = (power: number, weight: number): number =>
      sum(({ x, y, p }) => (p - y) * x ** power) + weight / PRIOR_VARIANCE;
    const curvature = (power: number): number => sum(({ x, p }) => p * (1 - p) * x ** power);
    const [ofBias, ofSlope] = [gradient(0, fit.bias), gradient(1, fit.slope)];
    const [a, b, d] = [curvature(0) + 1 / PRIOR_VARIANCE, curvature(1), curvature(2) + 1 / PRIOR_VARIANCE];
    fit.bias -= (d * ofBias - b * ofSlope) / (a * d - b * b);
    fit.slope -= (a * ofSlope - b * ofBias) / (a * d - b * b);
  }
  return fit;
}

/** Stores the calibration, and returns whether there were enough answers to fit one. */
export async function calibrateConfidence(db: Database, calibrated: Calibrated, answers: GradedAnswer[]) {
  if (answers.length < MIN_CALIBRATION_ANSWERS) return false;
  await saveCalibration(db, calibrated, fitConfidence(answers));
  return true;
}
