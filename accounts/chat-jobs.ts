// The bots' queue. A job is stored before it is worked on, and is leased to one bot at a time.
import type { ChatJob, NewChatJob, PlatformName } from "../core/chat-schemas.ts";
import { type Database, transact } from "../core/database.ts";
import { acquire, newLease } from "../core/leases.ts";
import { insertMissing, insertRow, updateRows } from "../core/statements.ts";
import { DAY_MS } from "../core/time.ts";
import { newAlertJobs } from "./chat-notices.ts";

const MINUTE_MS = 60_000;
const MAX_TAKEN_AT_ONCE = 100;
/** How many deliveries a bot holds, by the start of their keys. So a morning's briefs hold up nothing else. */
const MAX_HELD = Object.entries({ "brief:": 4, "matches:": 16 });
/** A finished job's key stays this long, so that a late repeat of its message is recognised. */
const REMEMBERED_MS = 7 * DAY_MS;

export interface JobLimits {
  leaseMs: number;
  perMinute: number;
}

export async function forgetOldJobs(db: Database): Promise<void> {
  await db
    .deleteFrom("chat_jobs")
    .where("created_at", "<", Date.now() - REMEMBERED_MS)
    // A notice for a platform that has no bot is never attempted.
    .where(({ eb, or }) => or([eb("payload", "is", null), eb("attempts", "=", 0)]))
    .execute();
}

/** Stores a new job. If the result is `taken`, the calling bot holds its lease. */
export function admitJob(db: Database, job: NewChatJob, limits: JobLimits): Promise<"taken" | "repeat" | "limited"> {
  const { key, platform, account, payload } = job;
  return transact(db, async (db) => {
    if (await db.selectFrom("chat_jobs").select("key").where("key", "=", key).executeTakeFirst()) return "repeat";
    await forgetOldJobs(db);
    const recent = await db
      .selectFrom("chat_jobs")
      .select("key")
      .where("account", "=", account ?? "")
      .where("created_at", ">", Date.now() - MINUTE_MS)
      .execute();
    const isLimited = recent.length >= limits.perMinute;
    const work = { account, payload: JSON.stringify(payload), ...newLease(limits.leaseMs) };
    await insertRow(db, "chat_jobs", { key, platform, attempts: 1, created_at: Date.now(), ...(!isLimited && work) });
    return isLimited ? "limited" : "taken";
  });
}

export async function noteProgress(db: Database, key: string, payload: unknown): Promise<void> {
  await db
    .updateTable("chat_jobs")
    .set({ payload: JSON.stringify(payload) })
    .where("key", "=", key)
    .where("due_at", "is not", null)
    .execute();
}

/** Deletes the job's payload, because that holds what a person wrote. */
export async function finishJob(db: Database, key: string): Promise<void> {
  await updateRows(db, "chat_jobs", { key }, { payload: null, holder: null, due_at: null });
}

/** The keys of the jobs that nobody holds, as far as a bot that is `working` on others has room for them. */
async function freeJobs(db: Database, platform: PlatformName, working: string[]): Promise<string[]> {
  const free = db
    .selectFrom("chat_jobs")
    .select("key")
    .where("due_at", "<=", Date.now())
    .where("platform", "=", platform)
    .orderBy("created_at");
  const others = free.where(({ eb, and }) => and(MAX_HELD.map(([start]) => eb("key", "not like", `${start}%`))));
  const rows = await others.limit(MAX_TAKEN_AT_ONCE).execute();
  for (const [start, most] of MAX_HELD) {
    const room = Math.max(0, most - working.filter((key) => key.startsWith(start)).length);
    rows.push(...(await free.where("key", "like", `${start}%`).limit(room).execute()));
  }
  return rows.map(({ key }) => key);
}

/** Renews the leases of the jobs that a bot is `working` on, and leases it the jobs that nobody holds. */
export async function takeJobs(
  db: Database,
  platform: PlatformName,
  working: string[],
  { leaseMs }: JobLimits,
): Promise<ChatJob[]> {
  const alerts = await newAlertJobs(db, platform);
  // Bots ask twice a second, and waiting for the write lock each time would stall the API during an import.
  if (!working.length && !alerts.length && !(await freeJobs(db, platform, working)).length) return [];

  return transact(db, async (db) => {
    const lease = newLease(leaseMs);
    await db
      .updateTable("chat_jobs")
      .set(lease)
      .where("key", "in", ["", ...working])
      .where("due_at", "is not", null)
      .execute();
    for (const alert of alerts) await insertMissing(db, "chat_jobs", [alert]);
    const free = ["", ...(await freeJobs(db, platform, working))];
    const rows = await acquire(db, "chat_jobs", (where) => where("key", "in", free), {
      ...lease,
      attempts: (eb) => eb("attempts", "+", 1),
    });
    return rows.map(({ key, payload, attempts }) => ({ key, attempts, payload: JSON.parse(payload ?? "null") }));
  });
}
