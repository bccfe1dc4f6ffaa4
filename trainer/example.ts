import type { Asker } from "../core/scope.ts";
import type { GoldenQuestion } from "./evaluation/questions.ts";

/** What an episode is judged against. An unanswerable question has no answer and no sources. */
export interface Expectation {
  answer: string | null;
  /** For each mail needed, the ids of its copies. */
  sources: string[][];
}

/** A question to train or evaluate on: a golden question, or a task from a vote. */
export interface TrainingExample extends Pick<GoldenQuestion, "must" | "max_words"> {
  id: string;
  question: string;
  asker: Asker;
  /** For a follow-up, the questions and answers before it. */
  history?: NonNullable<GoldenQuestion["history"]> | undefined;
  /** Undefined after a 👎 without a correction: such episodes can only be ranked against each other. */
  expected: Expectation | undefined;
  /** For a task: whose vote it is, the episode that its question follows, the answer voted on, and whether it was corrected. */
  vote?: { userId: number; follows: string | null; answer: string | null; isCorrection: boolean };
}
