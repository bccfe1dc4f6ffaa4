// The bots' queue. A job is stored before it is worked on, and goes to another bot when its own stops renewing it.
import type { z } from "zod";
import type { Admission, AlertPayload, ChatJob, NewChatJob, PlatformName } from "../core/chat-schemas.ts";
import { type Database, transact } from "../core/database.ts";
import { DAY_MS } from "../core/time.ts";

const MINUTE_MS = 60_000;
const MAX_TAKEN_AT_ONCE = 100;
/** A finished job's key stays this long, so that a late repeat of its message is known. */
const REMEMBERED_MS = 7 * DAY_MS;
const ALERT_MS = DAY_MS;

export interface Terms {
  leaseMs: number;
  perMinute: number;
}

/** The caller holds the job if it is `taken`. */
export function admitJob(
  db: Database,
  job: NewChatJob,
  terms: Terms,
): Promise<z.output<typeof Admission>["admission"]> {
  const { key, platform, account, payload } = job;
  return transact(db, async (db) => {
    if (await db.selectFrom("chat_jobs").select("key").where("key", "=", key).executeTakeFirst()) return "repeat";
    await db
      .deleteFrom("chat_jobs")
      .where("created_at", "<", Date.now() - REMEMBERED_MS)
      .where("payload", "is", null)
      .execute();
    const recent = await db
      .selectFrom("chat_jobs")
      .select("key")
      .where("account", "=", account ?? "")
      .where("created_at", ">", Date.now() - MINUTE_MS)
      .execute();
    const isLimited = recent.length >= terms.perMinute;
    const work = { account, payload: JSON.stringify(payload), held_until: Date.now() + terms.leaseMs };
    await db
      .insertInto("chat_jobs")
      .values({ key, platform, attempts: 1, created_at: Date.now(), ...(!isLimited && work) })
      .execute();
    return isLimited ? "limited" : "taken";
  });
}

export async function noteProgress(db: Database, key: string, payload: unknown): Promise<void> {
  await db
    .updateTable("chat_jobs")
    .set({ payload: JSON.stringify(payload) })
    .where("key", "=", key)
    .where("held_until", "is not", null)
    .execute();
}

/** Its payload goes, because that holds what a person wrote. */
export async function finishJob(db: Database, key: string): Promise<void> {
  await db.updateTable("chat_jobs").set({ payload: null, held_until: null }).where("key", "=", key).execute();
}

/** A job for each recent alert and each admin that has none yet. */
async function newAlertJobs(db: Database, platform: PlatformName): Promise<{ key: string; payload: string }[]> {
  const alerts = await db
    .selectFrom("alerts")
    .selectAll()
    .where("created_at", ">", Date.now() - ALERT_MS)
    .orderBy("id", "desc")
    .limit(MAX_TAKEN_AT_ONCE)
    .execute();
  if (!alerts.length) return [];
  const admins = await db
    .selectFrom("users")
    .leftJoin("discord_accounts", "user_id", "users.id")
    .select(["users.id", "email", "discord_accounts.id as discord"])
    .where("admin", "=", 1)
    .where("deactivated", "=", 0)
    .execute();
  const jobs = alerts.flatMap(({ id, text }) =>
    admins.flatMap((admin) => {
      const recipient = platform === "slack" ? admin.email : admin.discord;
      if (!recipient) return [];
      return {
        key: `alert:${id}:${platform}:${admin.id}`,
        payload: JSON.stringify({ kind: "alert", text, recipient } satisfies AlertPayload),
      };
    }),
  );
  const known = await db
    .selectFrom("chat_jobs")
    .select("key")
    .where("key", "in", ["", ...jobs.map(({ key }) => key)])
    .execute();
  return jobs.filter((job) => !known.some(({ key }) => key === job.key));
}

/** Renews the jobs that a bot is `working` on, and hands it those that nobody is. */
export async function takeJobs(
  db: Database,
  platform: PlatformName,
  working: string[],
  { leaseMs }: Terms,
): Promise<ChatJob[]> {
  const now = Date.now();
  const held_until = now + leaseMs;
  const abandoned = db
    .selectFrom("chat_jobs")
    .select("key")
    .where("held_until", "<", now)
    .where("platform", "=", platform)
    .limit(MAX_TAKEN_AT_ONCE);
  const alerts = await newAlertJobs(db, platform);
  // Bots ask twice a second, and waiting for the write lock each time would stall the API during an import.
  if (!working.length && !alerts.length && !(await abandoned.executeTakeFirst())) return [];

  return transact(db, async (db) => {
    await db
      .updateTable("chat_jobs")
      .set({ held_until })
      .where("key", "in", ["", ...working])
      .where("held_until", "is not", null)
      .execute();
    for (const alert of alerts) {
      await db
        .insertInto("chat_jobs")
        .values({ ...alert, platform, attempts: 0, held_until: 0, created_at: now })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }
    const rows = await db
      .updateTable("chat_jobs")
      .set(({ eb }) => ({ held_until, attempts: eb("attempts", "+", 1) }))
      .where("key", "in", abandoned)
      .returningAll()
      .execute();
    return rows.map(({ key, payload, attempts }) => ({ key, attempts, payload: JSON.parse(payload ?? "null") }));
  });
}
