// The checkup behind "How good is it?". It needs no opt-in: it trains nothing, stores no episode, and asks only the live model.
import type { Database } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { Reporter } from "../../requests.ts";
import { shuffled } from "../../statistics.ts";
import { goldenExamples } from "../../training-set.ts";
import { listGolden } from "../golden/store.ts";
import type { GoldenQuestion } from "../questions.ts";
import { type CheckupParts, evaluate } from "./checkup.ts";

/** The golden questions that had no part in making the live model, in a fixed but shuffled order. */
export async function unseenQuestions(db: Database, isTrained: boolean, limit: number): Promise<GoldenQuestion[]> {
  // An adapter that trained on a mailbox is retired when that opts out, so only opted-in ones can have had a part.
  const seen = new Set<unknown>();
  for (const split of isTrained ? (["train", "validation"] as const) : [])
    for (const { id } of await listGolden(db, { split, optedIn: true })) seen.add(id);
  const unseen = (await listGolden(db)).filter(({ id }) => !seen.has(id));
  if (!unseen.length) {
    const lack = seen.size
      ? "The live model was trained on every golden question."
      : "There is no golden question to ask.";
    throw new PostbagError("invalid", `${lack} Add or upload some first.`);
  }
  return shuffled(unseen).slice(0, limit);
}

export async function runRequestedCheckup(parts: CheckupParts, signal: AbortSignal, report: Reporter) {
  const { db } = parts.judge;
  const model = await parts.models.open();
  const questions = await unseenQuestions(db, Boolean(model.trained), parts.settings.CHECKUP_QUESTIONS);
  const examples = await goldenExamples(db, questions);
  await report({ total: examples.length });
  return evaluate(parts, model, examples, signal, (done) => report({ done }));
}
