import { type Database, inStatements } from "../../core/database.ts";
import type { Summary } from "./marks.ts";
import type { StepMetrics } from "./worker.ts";

/** Step 0 is the live model before training, and has only `validation`. */
export interface StepRecord {
  step: number;
  phase: "baseline" | "warm-up" | "grpo";
  /** Sampling, judging and the gradient, without validation. */
  seconds: number;
  learningRate?: number;
  /** Missing where every group was flat. */
  worker?: StepMetrics | undefined;
  rollouts?: Summary & { groups: number; flatShare: number };
  validation?: Summary;
}

export async function saveStep(db: Database, run: number, record: StepRecord): Promise<void> {
  const row = { run_id: run, step: record.step, record: JSON.stringify(record) };
  await db
    .insertInto("run_steps")
    .values(row)
    .onConflict((conflict) => conflict.columns(["run_id", "step"]).doUpdateSet(row))
    .execute();
}

export async function stepsOf(db: Database, run: number): Promise<StepRecord[]> {
  const rows = await db.selectFrom("run_steps").select("record").where("run_id", "=", run).orderBy("step").execute();
  return rows.map(({ record }) => JSON.parse(record));
}

/** The checkpoint that did best on validation. The later one wins a tie. */
export function bestStep(steps: StepRecord[]): StepRecord | undefined {
  return steps
    .filter(({ step, validation }) => step > 0 && validation)
    .sort((a, b) => (b.validation?.accuracy ?? 0) - (a.validation?.accuracy ?? 0) || b.step - a.step)[0];
}

/** Notes what an adapter may remember, so that it can be retired or flagged when that has to be forgotten. */
export async function noteTrainedOn(
  db: Database,
  run_id: number,
  { mailboxIds, messageIds }: { mailboxIds: number[]; messageIds: string[] },
): Promise<void> {
  for (const ids of inStatements([...new Set(mailboxIds)])) {
    await db
      .insertInto("run_mailboxes")
      .values(ids.map((mailbox_id) => ({ run_id, mailbox_id })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  for (const ids of inStatements([...new Set(messageIds)])) {
    await db
      .insertInto("run_messages")
      .values(ids.map((message_id) => ({ run_id, message_id })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

/** A run that goes on from an adapter has trained on all that this had. */
export async function inheritTrainedOn(db: Database, run: number, parent: number): Promise<void> {
  const mailboxes = await db.selectFrom("run_mailboxes").selectAll().where("run_id", "=", parent).execute();
  const messages = await db.selectFrom("run_messages").selectAll().where("run_id", "=", parent).execute();
  await noteTrainedOn(db, run, {
    mailboxIds: mailboxes.map(({ mailbox_id }) => mailbox_id),
    messageIds: messages.map(({ message_id }) => message_id),
  });
  const { stale } = await db.selectFrom("runs").select("stale").where("id", "=", parent).executeTakeFirstOrThrow();
  await db.updateTable("runs").set({ stale }).where("id", "=", run).execute();
}
