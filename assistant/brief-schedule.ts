// When each person's brief is due.
import type { Selectable } from "kysely";
import { DateTime } from "luxon";
import { queueDelivery } from "../accounts/chat-notices.ts";
import type { BriefSchedule, BriefTime } from "../core/assistant-schemas.ts";
import { type Database, transact } from "../core/database.ts";
import { deleteRows, findRow, updateRows, upsert } from "../core/statements.ts";
import type { Tables } from "../core/tables.ts";
import type { Subscriber } from "./watches.ts";

/** After a longer outage, a brief is left out and the next one is awaited. */
const MAX_LATE_MS = 12 * 3_600_000;
const BRIEFS_AT_ONCE = 200;

type Row = Selectable<Tables["briefs"]>;
type Timing = Pick<Row, "time" | "weekends" | "time_zone">;

/** The first time after `moment`, on its day or later. A time that a change of the clocks skips comes an hour later. */
function nextDue({ time, weekends, time_zone: zone }: Timing, moment: number): number {
  for (let day = DateTime.fromMillis(moment, { zone }); ; day = day.plus({ days: 1 })) {
    const due = DateTime.fromISO(`${day.toISODate()}T${time}`, { zone }).toMillis();
    if (due > moment && (weekends || day.weekday < 6)) return due;
  }
}

const scheduleOf = ({ time, weekends, time_zone, due_at }: Timing & Pick<Row, "due_at">): BriefSchedule => ({
  time,
  weekends: Boolean(weekends),
  timeZone: time_zone,
  nextAt: new Date(due_at).toISOString(),
});

const rowOf = (db: Database, user_id: number) => findRow(db, "briefs", { user_id });

export async function briefScheduleOf(db: Database, userId: number): Promise<BriefSchedule | null> {
  const row = await rowOf(db, userId);
  return row ? scheduleOf(row) : null;
}

export const isLatestBrief = async (db: Database, userId: number, delivery: string): Promise<boolean> =>
  (await rowOf(db, userId))?.delivery === delivery;

export async function scheduleBrief(
  db: Database,
  { userId, asker, platform }: Subscriber,
  { time, weekends }: BriefTime,
): Promise<BriefSchedule> {
  const timing = { time, weekends: Number(weekends), time_zone: asker.now.zone.name };
  const row = { ...timing, user_id: userId, platform, due_at: nextDue(timing, Date.now()) };
  await upsert(db, "briefs", ["user_id"], row);
  return scheduleOf(row);
}

export async function stopBrief(db: Database, userId: number): Promise<void> {
  await deleteRows(db, "briefs", { user_id: userId });
}

/** A brief keeps its hour when its person moves to another zone. */
export async function moveBrief(db: Database, userId: number, time_zone: string): Promise<void> {
  const row = await rowOf(db, userId);
  if (!row || row.time_zone === time_zone) return;
  const due_at = nextDue({ ...row, time_zone }, Date.now());
  await updateRows(db, "briefs", { user_id: userId }, { time_zone, due_at });
}

/** Returns true if more may be due. */
export async function queueBriefs(db: Database, now: number): Promise<boolean> {
  const due = (db: Database) =>
    db.selectFrom("briefs").selectAll().where("due_at", "<=", now).limit(BRIEFS_AT_ONCE).execute();
  if (!(await due(db)).length) return false;
  await transact(db, async (db) => {
    for (const row of await due(db)) {
      const isInTime = now - row.due_at < MAX_LATE_MS;
      const delivery = isInTime ? await queueDelivery(db, row.user_id, "brief", row.platform) : null;
      // Counting from the day's end keeps an hour that the clocks repeat from bringing a second brief.
      const dayEnd = DateTime.fromMillis(row.due_at, { zone: row.time_zone }).endOf("day").toMillis();
      const due_at = nextDue(row, Math.max(dayEnd, now - MAX_LATE_MS));
      await updateRows(db, "briefs", { user_id: row.user_id }, { delivery, due_at });
    }
  });
  return true;
}
