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

/** Makes a job of each recent alert for each admin, once. */
async function queueAlerts(db: Database, platform: PlatformName): Promise<void> {
  const alerts = await db
    .selectFrom("alerts")
    .selectAll()
    .where("created_at", ">", Date.now() - ALERT_MS)
    .execute();
  if (!alerts.length) return;
  const admins = await db
    .selectFrom("users")
    .leftJoin("discord_accounts", "user_id", "users.id")
    .select(["users.id", "email", "discord_accounts.id as discord"])
    .where("admin", "=", 1)
    .where("deactivated", "=", 0)
    .execute();
  for (const { id, text } of alerts) {
    for (const admin of admins) {
      const recipient = platform === "slack" ? admin.email : admin.discord;
      if (!recipient) continue;
      const payload = JSON.stringify({ kind: "alert", text, recipient } satisfies AlertPayload);
      await db
        .insertInto("chat_jobs")
        .values({
          key: `alert:${id}:${platform}:${admin.id}`,
          platform,
          payload,
          attempts: 0,
          held_until: 0,
          created_at: Date.now(),
        })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }
  }
}

/** Renews the jobs that a bot is `working` on, and hands it those that nobody is. */
export function takeJobs(
  db: Database,
  platform: PlatformName,
  working: string[],
  { leaseMs }: Terms,
): Promise<ChatJob[]> {
  return transact(db, async (db) => {
    const now = Date.now();
    const held_until = now + leaseMs;
    await db
      .updateTable("chat_jobs")
      .set({ held_until })
      .where("key", "in", ["", ...working])
      .where("held_until", "is not", null)
      .execute();
    await db
      .deleteFrom("chat_jobs")
      .where("created_at", "<", now - REMEMBERED_MS)
      .where("payload", "is", null)
      .execute();
    await queueAlerts(db, platform);
    const abandoned = db
      .selectFrom("chat_jobs")
      .select("key")
      .where("held_until", "<", now)
      .where("platform", "=", platform)
      .limit(MAX_TAKEN_AT_ONCE);
    const rows = await db
      .updateTable("chat_jobs")
      .set(({ eb }) => ({ held_until, attempts: eb("attempts", "+", 1) }))
      .where("key", "in", abandoned)
      .returningAll()
      .execute();
    return rows.map(({ key, payload, attempts }) => ({ key, attempts, payload: JSON.parse(payload ?? "null") }));
  });
}
