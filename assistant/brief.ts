// A person's day, from the search and the calendar. No model is needed.
import type { Brief, MailList } from "../core/assistant-schemas.ts";
import type { Database } from "../core/database.ts";
import type { Asker } from "../core/scope.ts";
import { deleteRows, upsert } from "../core/statements.ts";
import { eventsBetween } from "../indexer/calendar/events.ts";
import { selfOf } from "../indexer/directory/people.ts";
import { mailboxesWith } from "../indexer/mailboxes.ts";
import { loadMessages, type Message } from "../indexer/message.ts";
import { readMessages } from "../indexer/retrieval/reading/rows.ts";
import { findMessage } from "../indexer/retrieval/reading/view.ts";
import { rankedList, senderAndTopicOf } from "../indexer/retrieval/search/agenda.ts";
import { understand } from "../indexer/retrieval/search/query.ts";
import type { Archive } from "../indexer/retrieval/search/search.ts";
import { briefScheduleOf } from "./brief-schedule.ts";
import { lineOf } from "./lines.ts";

const OPEN_DAYS = 14;
const MAX_RANKED_MAILS = 200;
const [MAX_LINES, MAX_MEETINGS] = [5, 10];

/** Without `days`, the mail is dismissed. With them, it is snoozed until the start of that day. */
export async function dismiss(db: Database, user_id: number, asker: Asker, id: string, days?: number): Promise<void> {
  const message = await findMessage(db, asker.scope, id);
  const row = { created_at: Date.now(), until: days ? asker.now.plus({ days }).startOf("day").toMillis() : null };
  await upsert(db, "dismissals", ["user_id", "message_id"], { user_id, message_id: message.id, ...row });
}

export async function undoDismissal(db: Database, userId: number, id: string): Promise<void> {
  await deleteRows(db, "dismissals", { user_id: userId, message_id: id });
}

/** The asker in the mailboxes that they own or, if they own none, in all that they may read. */
export async function atHome(db: Database, asker: Asker): Promise<Asker> {
  const addresses = (await selfOf(db, asker)).flatMap(({ addresses }) => addresses);
  const owned = await mailboxesWith(db, asker.scope.mailboxIds)
    .where(({ fn }) => fn.coalesce("given_owner", "inferred_owner"), "in", ["", ...addresses])
    .execute();
  return owned.length ? { ...asker, scope: { ...asker.scope, mailboxIds: owned.map(({ id }) => id) } } : asker;
}

/** A dismissal covers what the same sender has written on the subject until then, as the brief has one line for all that. */
async function dismissalsOf(db: Database, userId: number, { scope, now }: Asker, since: number) {
  const rows = await db.selectFrom("dismissals").selectAll().where("user_id", "=", userId).execute();
  const inForce = rows.filter(({ until }) => until === null || until > now.toMillis());
  const dismissedAt = new Map(inForce.map(({ message_id, created_at }) => [message_id, created_at]));
  const byTopic = new Map<string, number>();
  for await (const message of readMessages(db, scope, [...dismissedAt.keys()])) {
    const key = senderAndTopicOf(message);
    byTopic.set(key, Math.max(byTopic.get(key) ?? 0, dismissedAt.get(message.id) ?? 0));
  }
  return {
    covers: (message: Message): boolean =>
      dismissedAt.has(message.id) || (message.date ?? 0) <= (byTopic.get(senderAndTopicOf(message)) ?? -Infinity),
    ids: dismissedAt,
    endedIds: rows.flatMap(({ message_id, until }) =>
      until && until > since && !dismissedAt.has(message_id) ? [message_id] : [],
    ),
  };
}

export async function briefOf(archive: Archive, userId: number, given: Asker, signal?: AbortSignal): Promise<Brief> {
  const { db } = archive;
  const asker = await atHome(db, given);
  const { scope, now } = asker;
  const coversWeekend = now.weekday === 1 && !(await briefScheduleOf(db, userId))?.weekends;
  const since = now.minus({ days: coversWeekend ? 3 : 1 });
  const dismissals = await dismissalsOf(db, userId, given, since.toMillis());
  const listed = new Set<string>();

  /**
   * A sender's newest mail on a subject stands at the place of their first. What an earlier list has shown is left out.
   * The list has `unranked` further mails.
   */
  async function listOf(messages: Message[], unranked = 0): Promise<MailList> {
    const best = new Map<string, Message>();
    for (const message of messages) {
      const key = senderAndTopicOf(message);
      const isNewest = !best.has(key) || (message.date ?? 0) > (best.get(key)?.date ?? 0);
      if (isNewest && !listed.has(key) && !dismissals.covers(message)) best.set(key, message);
    }
    const shown = [...best.values()].slice(0, MAX_LINES);
    for (const message of shown) listed.add(senderAndTopicOf(message));
    return { mails: await Promise.all(shown.map((message) => lineOf(db, message))), total: best.size + unranked };
  }

  const context = { ...archive, asker, query: await understand(db, asker, ""), weights: new Map(), signal };
  async function search(list: "unanswered" | "awaiting" | "recent"): Promise<MailList> {
    const start = list === "recent" ? since : now.minus({ days: OPEN_DAYS });
    const dates = `after:"${start.toISO()}" before:"${now.plus({ days: 1 }).toISO()}"`;
    const { hits, total } = await rankedList(context, list, dates, MAX_RANKED_MAILS);
    const messages = hits.map(({ message }) => message);
    return listOf(messages, total - hits.length);
  }

  const [zone, today] = [now.zone.name, now.startOf("day")];
  const events = await eventsBetween(db, scope, { start: +today, end: +today.plus({ days: 1 }) }, zone);
  return {
    day: today.toISODate() ?? "",
    timeZone: zone,
    summary: null,
    snoozed: await listOf(await loadMessages(db, given.scope, dismissals.endedIds)),
    unanswered: await search("unanswered"),
    awaiting: await search("awaiting"),
    recent: await search("recent"),
    meetings: events
      .filter(({ cancelled, messageId }) => !cancelled && !dismissals.ids.has(messageId))
      .slice(0, MAX_MEETINGS)
      .map(({ messageId: id, title, start, end, allDay, location }) => ({
        id,
        title,
        start: new Date(start).toISOString(),
        end: new Date(end).toISOString(),
        allDay,
        location,
      })),
  };
}
