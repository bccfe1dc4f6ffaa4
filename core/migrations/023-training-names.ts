import type { Kysely } from "kysely";

interface Tables {
  runs: { id: number; plan: string; standing: string };
  run_steps: { run_id: number; step: number; record: string };
}

const NEW_NAMES = new Map([
  ["recipe", "config"],
  ["basis", "provenance"],
  ["phase", "method"],
  ["warmUp", "sft"],
  ["warmUpBelow", "sftBelow"],
  ["warmUpEpochs", "sftEpochs"],
  ["warmUpMaxSteps", "sftMaxSteps"],
  ["warmUpBatch", "sftBatch"],
  ["warmUpLearningRate", "sftLearningRate"],
  ["warmUpReads", "sftTools"],
  ["rampShare", "warmupRatio"],
  ["gateChance", "gatePValue"],
  ["chance", "pValue"],
  ["gap", "logprobMismatch"],
  ["objections", "rejectionReasons"],
]);

type Fields = Record<string, unknown> & { steps: number; warmUpSteps?: number; accuracy?: number; wrong?: number };

function renewed(name: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value))
    return name === "phase" && value === "warm-up" ? "sft" : value;
  const fields = value as Fields;
  const { steps, warmUpSteps: sft, accuracy, wrong } = fields;
  if (name === "schedule" && sft !== undefined) return { steps, stepsByMethod: { sft, grpo: steps - sft } };
  if (name === "validation" && "accuracy" in fields) fields.rightMinusWrong ??= (accuracy ?? 0) - (wrong ?? 0);
  return Object.fromEntries(Object.entries(fields).map(([key, each]) => [NEW_NAMES.get(key) ?? key, each]));
}

const renamed = (json: string): string => JSON.stringify(JSON.parse(json, renewed));

/** Gives stored runs the names and the fields that training uses today. */
export async function up(db: Kysely<Tables>): Promise<void> {
  for (const { id, plan, standing } of await db.selectFrom("runs").select(["id", "plan", "standing"]).execute()) {
    await db
      .updateTable("runs")
      .set({ plan: renamed(plan), standing: renamed(standing) })
      .where("id", "=", id)
      .execute();
    for (const { step, record } of await db.selectFrom("run_steps").selectAll().where("run_id", "=", id).execute())
      await db
        .updateTable("run_steps")
        .set({ record: renamed(record) })
        .where("run_id", "=", id)
        .where("step", "=", step)
        .execute();
  }
}
