import { CronExpressionParser } from "cron-parser";
import type { Database } from "../../../core/database.ts";
import type { Settings } from "../../../core/settings.ts";
import { insertMissing, upsert } from "../../../core/statements.ts";

export interface Measured {
  model: string;
  questions: number;
  accuracy: number | null;
  /** The share of wrong answers. Checkups of release 0.1 lack it. */
  wrong?: number | null;
  medianMs: number;
  /** Whether each question was answered rightly, by its id. */
  right: Record<string, boolean>;
}

export interface Checkup {
  live: Measured;
  reference?: Measured | undefined;
  alerts: string[];
}

/** The finished checkups, the newest first. */
export async function latestCheckups(db: Database, limit: number): Promise<Checkup[]> {
  const finished = db.selectFrom("checkups").select("record").where("record", "is not", null);
  const rows = await finished.orderBy("due_at", "desc").limit(limit).execute();
  return rows.map(({ record }) => JSON.parse(record ?? ""));
}

export async function saveCheckup(db: Database, due_at: number, checkup: Checkup): Promise<void> {
  await upsert(db, "checkups", ["due_at"], { due_at, record: JSON.stringify(checkup) });
}

/** Takes the schedule's latest due time, unless a trainer already has. So a missed checkup is made up for, once. */
export async function acquireCheckup(db: Database, settings: Settings): Promise<number | undefined> {
  const { CHECKUP_SCHEDULE, POSTBAG_TIME_ZONE: tz } = settings;
  if (!CHECKUP_SCHEDULE) return undefined;
  const due_at = CronExpressionParser.parse(CHECKUP_SCHEDULE, { tz }).prev().getTime();
  return (await insertMissing(db, "checkups", [{ due_at }])) ? due_at : undefined;
}
