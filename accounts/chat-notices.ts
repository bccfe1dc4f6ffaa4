// Direct messages that Postbag sends unasked. Each is a job in the bots' queue.
import { randomUUID } from "node:crypto";
import type { Insertable } from "kysely";
import type { Delivery, DeliveryPayload } from "../core/assistant-schemas.ts";
import type { AlertPayload } from "../core/chat-schemas.ts";
import type { Database } from "../core/database.ts";
import { LINKED_PLATFORMS, PLATFORM_NAMES, PLATFORMS, type PlatformName } from "../core/settings/chat.ts";
import { findRow, insertMissing } from "../core/statements.ts";
import type { Tables } from "../core/tables.ts";
import { DAY_MS } from "../core/time.ts";
import { activeAdmins } from "./rights.ts";

/** An older alert is no longer sent. */
const ALERT_MS = DAY_MS;
const MAX_ALERTS = 100;

type NoticeJob = Insertable<Tables["chat_jobs"]>;

const jobOf = (key: string, platform: PlatformName, payload: AlertPayload | DeliveryPayload): NoticeJob => ({
  key,
  platform,
  payload: JSON.stringify(payload),
  attempts: 0,
  due_at: 0,
  created_at: Date.now(),
});

const noticeJob = (key: string, platform: PlatformName, recipient: string, text: string): NoticeJob =>
  jobOf(key, platform, { kind: "alert", text, recipient });

/** The active users that a platform can reach, each by a linked account's id or by an address. */
const recipientsOn = (db: Database, platform: PlatformName) =>
  db
    .selectFrom("users")
    .leftJoin("chat_accounts", (join) => join.onRef("user_id", "=", "users.id").on("platform", "=", platform))
    .select(({ fn }) => ["users.id", fn.coalesce("chat_accounts.id", "email").as("recipient")])
    .where("deactivated", "=", 0)
    .$if(PLATFORMS[platform].accountId !== undefined, (query) => query.where("chat_accounts.id", "is not", null));

/** Queues a message to a user on every platform that can reach them. One with the same `id` is not sent again for a week. */
export async function notifyUser(db: Database, userId: number, text: string, id: string = randomUUID()): Promise<void> {
  for (const platform of PLATFORM_NAMES) {
    const key = `notice:${id}:${platform}`;
    const user = await recipientsOn(db, platform).where("users.id", "=", userId).executeTakeFirst();
    if (!user || (await db.selectFrom("chat_jobs").select("key").where("key", "=", key).executeTakeFirst())) continue;
    await insertMissing(db, "chat_jobs", [noticeJob(key, platform, user.recipient, text)]);
  }
}

/**
 * Queues a brief or a burst of matches on one platform: the preferred one, or else one where the user has linked an
 * account, or else one that knows addresses. Returns its id. Call it in the transaction that stores that id.
 */
export async function queueDelivery(
  db: Database,
  userId: number,
  kind: Delivery["kind"],
  preferred: PlatformName | null,
): Promise<string> {
  const id = randomUUID();
  const linked = LINKED_PLATFORMS.map(({ name }) => name);
  for (const platform of new Set([...(preferred ? [preferred] : []), ...linked, ...PLATFORM_NAMES])) {
    const user = await recipientsOn(db, platform).where("users.id", "=", userId).executeTakeFirst();
    if (!user) continue;
    const job = jobOf(`${kind}:${id}`, platform, { kind: "delivery", id, recipient: user.recipient });
    await db.insertInto("chat_jobs").values(job).execute();
    break;
  }
  return id;
}

/** As `notifyUser`. Someone who is no user is still reached on the platforms that know addresses, unless `usersOnly`. */
export async function notifyAddress(db: Database, email: string, text: string, { usersOnly }: { usersOnly: boolean }) {
  const user = await findRow(db, "users", { email });
  if (user) return notifyUser(db, user.id, text);
  const jobs = PLATFORM_NAMES.filter((platform) => !PLATFORMS[platform].accountId).map((platform) =>
    noticeJob(`notice:${randomUUID()}`, platform, email, text),
  );
  if (!usersOnly) await db.insertInto("chat_jobs").values(jobs).execute();
}

/** The jobs that would send each recent alert to each admin, where they are not in the queue yet. */
export async function newAlertJobs(db: Database, platform: PlatformName): Promise<NoticeJob[]> {
  const alerts = await db
    .selectFrom("alerts")
    .selectAll()
    .where("created_at", ">", Date.now() - ALERT_MS)
    .orderBy("id", "desc")
    .limit(MAX_ALERTS)
    .execute();
  if (!alerts.length) return [];
  const adminIds = (await activeAdmins(db)).map(({ id }) => id);
  const admins = await recipientsOn(db, platform)
    .where("users.id", "in", [0, ...adminIds])
    .execute();
  const jobs = alerts.flatMap(({ id, text }) =>
    admins.map((admin) => noticeJob(`alert:${id}:${platform}:${admin.id}`, platform, admin.recipient, text)),
  );
  const known = await db
    .selectFrom("chat_jobs")
    .select("key")
    .where("key", "in", ["", ...jobs.map(({ key }) => key)])
    .execute();
  return jobs.filter((job) => !known.some(({ key }) => key === job.key));
}
