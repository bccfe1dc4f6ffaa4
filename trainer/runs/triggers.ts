import { CronExpressionParser } from "cron-parser";
import type { Database } from "../../core/database.ts";
import type { Settings } from "../../core/settings.ts";
import { listRuns } from "./store.ts";

export async function votesSinceLastRun(db: Database): Promise<number> {
  const [last] = await listRuns(db, 1);
  const { count } = await db
    .selectFrom("votes")
    .select(db.fn.countAll<number>().as("count"))
    .where("created_at", ">", last?.createdAt ?? 0)
    .executeTakeFirstOrThrow();
  return count;
}

/** What calls for a run now, if anything does. Times of the schedule from before `since` have been missed. */
export async function dueTrigger(db: Database, settings: Settings, since: number): Promise<string | undefined> {
  const { TRAIN_SCHEDULE, TRAIN_AFTER_VOTES, POSTBAG_TIME_ZONE: tz } = settings;
  if (TRAIN_AFTER_VOTES && (await votesSinceLastRun(db)) >= TRAIN_AFTER_VOTES) return "votes";
  if (!TRAIN_SCHEDULE) return undefined;
  const [last] = await listRuns(db, 1);
  const currentDate = Math.max(since, last?.createdAt ?? 0);
  return CronExpressionParser.parse(TRAIN_SCHEDULE, { currentDate, tz }).next().getTime() <= Date.now()
    ? "schedule"
    : undefined;
}
