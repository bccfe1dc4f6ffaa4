// A calibration says how often a model is right at each probability of its reply. That gives it one threshold.
import type { Database } from "../core/database.ts";
import { findRow, upsert } from "../core/statements.ts";
import type { Calibration, Completion } from "../models/client.ts";

/** A calibration holds for one model with one prompt. */
export interface Calibrated {
  model: string;
  promptVersion: string;
}

/** The mean over a reply's tokens, so that a list is not doubted for its length. Undefined where the server gives none. */
export const logprobOf = (tokens: Completion["logprobs"] = []): number | undefined =>
  tokens.length ? tokens.reduce((sum, { logprob }) => sum + logprob, 0) / tokens.length : undefined;

export const confidenceOf = ({ bias, slope }: Calibration, logprob: number): number =>
  1 / (1 + Math.exp(-bias - slope * logprob));

const keyOf = ({ model, promptVersion }: Calibrated): string => `${model} ${promptVersion}`;

export async function loadCalibration(db: Database, calibrated: Calibrated): Promise<Calibration | undefined> {
  const row = await findRow(db, "confidence_models", { model: keyOf(calibrated) });
  return row && JSON.parse(row.record);
}

export async function saveCalibration(db: Database, calibrated: Calibrated, calibration: Calibration): Promise<void> {
  const row = { model: keyOf(calibrated), created_at: Date.now(), record: JSON.stringify(calibration) };
  await upsert(db, "confidence_models", ["model"], row);
}
