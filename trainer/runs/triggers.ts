import { CronExpressionParser } from "cron-parser";
import type { Database } from "../../core/database.ts";
import type { Settings } from "../../core/settings.ts";
import { listRuns } from "./store.ts";

async function votesSince(db: Database, moment = 0): Promise<number> {
  const later = db.selectFrom("votes").where("created_at", ">", moment);
  return (await later.select(db.fn.countAll<number>().as("count")).executeTakeFirstOrThrow()).count;
}

/** A run that failed or was cancelled has used no votes. */
export async function votesSinceLastRun(db: Database): Promise<number> {
  const last = (await listRuns(db)).find(({ state }) => state !== "failed" && state !== "cancelled");
  return votesSince(db, last?.createdAt);
}

/** What calls for a run now, if anything does. Times of the schedule from before `since` have been missed. */
export async function dueTrigger(db: Database, settings: Settings, since: number): Promise<string | undefined> {
  const { TRAIN_SCHEDULE, TRAIN_AFTER_VOTES, POSTBAG_TIME_ZONE: tz } = settings;
  if (!TRAIN_AFTER_VOTES && !TRAIN_SCHEDULE) return undefined;
  // Here a run that failed counts too, or the same votes would call for one after another.
  const [last] = await listRuns(db, 1);
  if (TRAIN_AFTER_VOTES && (await votesSince(db, last?.createdAt)) >= TRAIN_AFTER_VOTES) return "votes";
  if (!TRAIN_SCHEDULE) return undefined;
  const currentDate = Math.max(since, last?.createdAt ?? 0);
  return CronExpressionParser.parse(TRAIN_SCHEDULE, { currentDate, tz }).next().getTime() <= Date.now()
    ? "schedule"
    : undefined;
}
