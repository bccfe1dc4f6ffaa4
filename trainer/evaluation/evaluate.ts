import { appendFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Progress } from "../../core/log.ts";
import { mailboxIdOf } from "../../indexer/mailboxes.ts";
import { Prediction, type Predictor } from "./predictions.ts";
import { askerOfGolden, type GoldenQuestion, type PosedQuestion, parseJsonLines } from "./questions.ts";

/** Finds every question's mailbox first, so that a missing one stops the run before it begins. */
export async function pose(db: Database, questions: GoldenQuestion[]): Promise<PosedQuestion[]> {
  const posed: PosedQuestion[] = [];
  for (const question of questions) {
    const mailboxIds = [await mailboxIdOf(db, question.mailbox)];
    posed.push({ ...question, asker: askerOfGolden(mailboxIds, question) });
  }
  return posed;
}

const LINE_START = '{"id":';

/** The predictions that an earlier, perhaps interrupted, run left. A half-written last line is dropped. */
async function resume(path: string, run: string): Promise<Prediction[]> {
  mkdirSync(dirname(path), { recursive: true });
  const text = existsSync(path) ? await readFile(path, "utf8") : "";
  const whole = text.slice(0, text.lastIndexOf("\n") + 1);
  const torn = text.slice(whole.length);
  const refusal = (holds: string) =>
    new PostbagError("conflict", `${path} already holds ${holds}. Delete it, or write to another file.`);
  let predictions: Prediction[];
  try {
    predictions = parseJsonLines(Prediction, whole, path);
  } catch {
    throw refusal("something other than predictions");
  }
  const isOurs = LINE_START.startsWith(torn.slice(0, LINE_START.length)) && !torn.includes('"question"');
  if (!isOurs) throw refusal("something other than predictions");
  const other = predictions.find((prediction) => prediction.run !== run);
  if (other) throw refusal(`predictions of another run (${other.run})`);
  if (torn || !text) writeFileSync(path, whole);
  return predictions;
}

/** Appends a prediction to `path` for each question that has none there, and returns one for every question. */
export async function evaluate(predictor: Predictor, questions: PosedQuestion[], path: string, progress: Progress) {
  const earlier = new Map((await resume(path, predictor.run)).map((prediction) => [prediction.id, prediction]));
  const kept = questions.filter(({ id }) => earlier.has(id)).length;
  if (kept) progress.note(`Keeping the ${kept} predictions that ${path} already holds.`);
  const predictions: Prediction[] = [];
  const bar = progress.start("Questions", questions.length);
  try {
    for (const golden of questions) {
      const { id, question, asker } = golden;
      let prediction = earlier.get(id);
      if (!prediction) {
        prediction = { id, run: predictor.run, ...(await predictor.predict(question, asker, golden)) };
        appendFileSync(path, `${JSON.stringify(prediction)}\n`);
      }
      bar.update(predictions.push(prediction));
    }
  } finally {
    bar.stop();
  }
  return predictions;
}
