// What the worker does for briefs, watches and requests. The database says what is due, so a restart loses nothing.
import { forgetOldJobs } from "../accounts/chat-jobs.ts";
import { rightsOf } from "../accounts/rights.ts";
import type { Database } from "../core/database.ts";
import type { Chore } from "../core/repeat.ts";
import { DAY_MS } from "../core/time.ts";
import { queueBriefs } from "./brief-schedule.ts";
import { tellOfGrants } from "./mailbox-requests.ts";
import { matchArrivals, queueMatches } from "./matching.ts";

const TEND_MS = 2000;
const FORGET_MS = 3_600_000;
const MATCHES_KEPT_MS = 30 * DAY_MS;
const REQUESTS_KEPT_MS = 90 * DAY_MS;

/** Rights that a claim gave count here even while they have lapsed, since the next sign-in brings them back. */
async function endWithoutAccess(db: Database): Promise<void> {
  const readers = db.selectFrom(rightsOf(db, 0)).select("user_id");
  for (const table of ["briefs", "watches"] as const) {
    // Looking first spares the write lock, which an import may hold.
    if (await db.selectFrom(table).select("user_id").where("user_id", "not in", readers).limit(1).executeTakeFirst())
      await db.deleteFrom(table).where("user_id", "not in", readers).execute();
  }
}

/** One round of all that is due. Returns true if there may be more. */
export async function tendAssistant(db: Database, now = Date.now()): Promise<boolean> {
  await endWithoutAccess(db);
  await tellOfGrants(db);
  const hasArrivals = await matchArrivals(db);
  await queueMatches(db, now);
  return (await queueBriefs(db, now)) || hasArrivals;
}

async function forgetOld(db: Database): Promise<void> {
  const [matchesSince, requestsSince] = [Date.now() - MATCHES_KEPT_MS, Date.now() - REQUESTS_KEPT_MS];
  await db.deleteFrom("watch_matches").where("stored_at", "<", matchesSince).execute();
  await db.deleteFrom("mailbox_requests").where("created_at", "<", requestsSince).execute();
  await forgetOldJobs(db);
}

export const assistantChores = (db: Database): Chore[] => [
  { name: "tending briefs and watches", work: () => tendAssistant(db), idleMs: TEND_MS },
  { name: "forgetting old matches", work: () => forgetOld(db), idleMs: FORGET_MS },
];
