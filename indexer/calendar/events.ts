import type { Expression } from "kysely";
import type { Database } from "../../core/database.ts";
import type { Scope } from "../../core/scope.ts";
import type { Period } from "../../core/time.ts";
import { messagesInScope } from "../message.ts";
import { pacer } from "../retrieval/pacing.ts";
import { type MailedVersion, type Occurrence, occurrencesOf } from "./occurrences.ts";
import { END_OF_TIME } from "./store.ts";

/** The versions of each event. Mailboxes are kept apart, as a meeting may be cancelled for one guest only. */
export async function eventsWith(
  db: Database,
  scope: Scope,
  uids: Expression<{ uid: string }>,
): Promise<MailedVersion[][]> {
  const rows = await messagesInScope(db, scope)
    .innerJoin("events", "events.message_id", "messages.id")
    .select(["messages.id", "mailbox_id", "date", "uid", "version"])
    .where("uid", "in", uids as Expression<never>)
    .orderBy("mailbox_id")
    .orderBy("position")
    .execute();
  const events = new Map<string, MailedVersion[]>();
  for (const { id, mailbox_id, date, uid, version } of rows) {
    const versions = events.get(`${mailbox_id} ${uid}`) ?? [];
    events.set(`${mailbox_id} ${uid}`, versions);
    versions.push({ ...JSON.parse(version), messageId: id, sentAt: date ?? 0 });
  }
  return [...events.values()];
}

/**
 * Every occurrence that touches the period, cancelled ones too, the earliest first. `zone` is the asker's: whole days,
 * and times that name no zone, are read in it.
 */
export async function eventsBetween(db: Database, scope: Scope, period: Period, zone: string): Promise<Occurrence[]> {
  const uids = db
    .selectFrom("events")
    .select("uid")
    .where("ends_at", ">=", Math.max(period.start, 1))
    .where("starts_at", "<=", Math.min(period.end, END_OF_TIME));
  const occurrences = new Map<string, Occurrence>();
  const pause = pacer();
  for (const versions of await eventsWith(db, scope, uids)) {
    for (const occurrence of occurrencesOf(versions, period, zone))
      occurrences.set(`${versions[0]?.uid} ${occurrence.start} ${occurrence.cancelled}`, occurrence);
    await pause();
  }
  return [...occurrences.values()].sort((a, b) => a.start - b.start || a.title.localeCompare(b.title));
}
