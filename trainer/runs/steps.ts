import type { Database } from "../../core/database.ts";
import { upsert } from "../../core/statements.ts";
import type { Summary } from "../evaluation/metrics.ts";
import type { StepMetrics } from "../gradient-worker.ts";
import type { RolloutSummary } from "../methods/method.ts";

/** Step 0 is the live model before training, and has only `validation`. */
export interface StepRecord {
  step: number;
  /** A training method's name, or "baseline" for step 0. */
  method: string;
  /** The time for sampling, judging and the gradient, without validation. */
  seconds: number;
  learningRate?: number;
  /** Missing where the batch was empty, as when every group was flat. */
  worker?: StepMetrics | undefined;
  rollouts?: RolloutSummary | undefined;
  validation?: Summary;
  /** In step 0: the model that the run starts from, on the validation questions, unless that is the live one. */
  startingModel?: Summary | undefined;
}

export async function saveStep(db: Database, run: number, record: StepRecord): Promise<void> {
  const row = { run_id: run, step: record.step, record: JSON.stringify(record) };
  await upsert(db, "run_steps", ["run_id", "step"], row);
}

export async function stepsOf(db: Database, run: number): Promise<StepRecord[]> {
  const rows = await db.selectFrom("run_steps").select("record").where("run_id", "=", run).orderBy("step").execute();
  return rows.map(({ record }) => JSON.parse(record));
}
