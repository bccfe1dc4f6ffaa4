import * as z from "zod";
import type { Database } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { Progress } from "../../../core/log.ts";
import type { Settings } from "../../../core/settings.ts";
import { findRow, upsert } from "../../../core/statements.ts";
import { readTextFile } from "../../../core/text-file.ts";
import { mean } from "../../statistics.ts";
import { type GoldenQuestion, parseJsonLines } from "../questions.ts";
import { isCorrect, type Judge, judgeName } from "./judge.ts";
import { isMatch } from "./match.ts";
import type { Case } from "./models.ts";

const MIN_PAIRS_OF_EACH_LABEL = 20;

/** A pair gives its question and golden answer, or else the id of a question that has them. */
const Line = z.object({
  id: z.union([z.string(), z.number()]).optional(),
  question: z.string().optional(),
  golden: z.string().optional(),
  answer: z.string(),
  right: z.boolean(),
});

export interface LabelledPair extends Case {
  right: boolean;
}

/** The last three are shares of the pairs that were decided: all of them, the wrong answers, and the right ones. */
export interface Calibration {
  judge: string;
  right: number;
  wrong: number;
  decided: number;
  /** The share that needed no model, because it matches the golden answer. */
  decidedByCode: number;
  agreement: number | null;
  falseAccepts: number | null;
  falseRejects: number | null;
}

export function readPairs(path: string, questions: GoldenQuestion[]): LabelledPair[] {
  const byId = new Map(questions.map((question) => [question.id, question]));
  const pairs = parseJsonLines(Line, readTextFile(path), path).map(({ id = "", answer, right, ...given }) => {
    const [question, golden] = [given.question ?? byId.get(id)?.question, given.golden ?? byId.get(id)?.answer];
    if (question && golden) return { question, golden, answer, right };
    throw new PostbagError(
      "invalid",
      `${path}: a pair needs "question" and "golden", or an "id" from --questions. "${id}" is neither.`,
    );
  });
  if (!pairs.length) throw new PostbagError("invalid", `${path} holds no pairs.`);
  return pairs;
}

/** Measures the judge, and keeps the result as its current one. */
export async function calibrate(judge: Judge, pairs: LabelledPair[], progress: Progress): Promise<Calibration> {
  const bar = progress.start("Pairs", pairs.length);
  const results: { right: boolean; said: boolean | undefined }[] = [];
  for (const { question, golden, answer, right } of pairs)
    bar.update(results.push({ right, said: await isCorrect(judge, question, golden, answer) }));
  bar.stop();

  const decided = results.filter(({ said }) => said !== undefined);
  // Keeping this would bar the judge for good after an outage of its server.
  if (judge.reader.chat && decided.length < pairs.length / 2)
    throw new PostbagError("unavailable", `The judge's model, ${judge.reader.name}, gave no verdict on most pairs.`);
  const calibration = {
    judge: judgeName(judge.reader.name),
    right: pairs.filter(({ right }) => right).length,
    wrong: pairs.filter(({ right }) => !right).length,
    decided: decided.length / pairs.length,
    decidedByCode: mean(pairs.map(({ golden, answer }) => isMatch(golden, answer))) ?? 0,
    agreement: mean(decided.map(({ right, said }) => right === said)),
    falseAccepts: mean(decided.filter(({ right }) => !right).map(({ said }) => said)),
    falseRejects: mean(decided.filter(({ right }) => right).map(({ said }) => !said)),
  };
  const row = { judge: calibration.judge, created_at: Date.now(), record: JSON.stringify(calibration) };
  await upsert(judge.db, "calibrations", ["judge"], row);
  return calibration;
}

export type Bar = Pick<Settings, "JUDGE_MIN_DECIDED" | "JUDGE_MIN_AGREEMENT" | "JUDGE_MAX_FALSE_ACCEPTS">;

const calibrationOf = (db: Database, modelName: string) => findRow(db, "calibrations", { judge: judgeName(modelName) });

export const isCalibrated = async (db: Database, modelName: string): Promise<boolean> =>
  !!(await calibrationOf(db, modelName));

/** Why this judge may not reward episodes. Empty if it may. */
export async function rejectionReasons(db: Database, modelName: string, bar: Bar): Promise<string[]> {
  const row = await calibrationOf(db, modelName);
  if (!row) return ["it has not been calibrated; run `postbag judge calibrate`"];
  const { right, wrong, decided, agreement, falseAccepts }: Calibration = JSON.parse(row.record);
  const against = (setting: keyof Bar, value: number | null): string =>
    `${value?.toFixed(3) ?? "unknown"}, and ${setting} is ${bar[setting]}`;
  return [
    Math.min(right, wrong) < MIN_PAIRS_OF_EACH_LABEL &&
      `it was calibrated on fewer than ${MIN_PAIRS_OF_EACH_LABEL} right or wrong answers`,
    decided < bar.JUDGE_MIN_DECIDED && `the share it decides is ${against("JUDGE_MIN_DECIDED", decided)}`,
    (agreement ?? 0) < bar.JUDGE_MIN_AGREEMENT && `its agreement is ${against("JUDGE_MIN_AGREEMENT", agreement)}`,
    (falseAccepts ?? 1) > bar.JUDGE_MAX_FALSE_ACCEPTS &&
      `its false accepts are ${against("JUDGE_MAX_FALSE_ACCEPTS", falseAccepts)}`,
  ].filter((reason) => typeof reason === "string");
}

export async function requireCalibrated({ db, reader }: { db: Database; reader: { name: string } }, bar: Bar) {
  const reasons = await rejectionReasons(db, reader.name, bar);
  if (reasons.length)
    throw new PostbagError("conflict", `The judge (${reader.name}) may not give rewards: ${reasons.join("; ")}.`);
}
