import { type Database, inStatements } from "../../core/database.ts";
import { DAY_MS } from "../../core/time.ts";
import { type EventVersion, entriesIn, versionOf } from "./ics.ts";

/** The rest of a longer file, such as a whole exported calendar, is still found as text. */
const MAX_EVENTS_PER_MAIL = 200;
export const END_OF_TIME = Date.UTC(9999, 0);

/** A damaged file or event stays an attachment with its text, and is no event. */
function unlessDamaged<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** A day's margin covers every zone. */
function boundsOf({ schedule, replaces, andLater }: EventVersion): { starts_at: number; ends_at: number } {
  const times = [schedule?.start, schedule?.until, replaces, ...(schedule?.added ?? [])];
  const clocks = times.flatMap((time) => time?.clock ?? []);
  if (!clocks.length) return { starts_at: 0, ends_at: 0 };
  const isEndless = andLater || (schedule?.rule && !schedule.until);
  const last = isEndless ? END_OF_TIME : Math.max(...clocks) + (schedule?.lengthMs ?? 0);
  return { starts_at: Math.min(...clocks) - DAY_MS, ends_at: last + 2 * DAY_MS };
}

/** Stores the events in a message's iCalendar files. Many invitations carry the same file twice. */
export async function storeEvents(db: Database, messageId: string, calendars: string[]): Promise<void> {
  const versions = calendars
    .flatMap((ics) => unlessDamaged(() => entriesIn(ics)))
    .filter(({ name }) => name === "vevent")
    .slice(0, MAX_EVENTS_PER_MAIL)
    .flatMap((event) => unlessDamaged(() => [versionOf(event)]));
  const rows = [...new Map(versions.map((version) => [JSON.stringify(version), version]))].map(
    ([json, version], position) => ({
      message_id: messageId,
      position,
      uid: version.uid,
      version: json,
      ...boundsOf(version),
    }),
  );
  for (const some of inStatements(rows)) await db.insertInto("events").values(some).execute();
}
