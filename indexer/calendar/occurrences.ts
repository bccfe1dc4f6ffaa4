// Works out when an event takes place, from all that one mailbox was told about it.
import { DAY_MS, type Period } from "../../core/time.ts";
import { type EventVersion, momentOfTime, type Schedule, type Time } from "./ics.ts";
import { repeatsBetween } from "./recurrence.ts";

/** A series is followed for this long from the start of the period that is asked for. */
const MAX_SERIES_MS = 3660 * DAY_MS;

export interface MailedVersion extends EventVersion {
  messageId: string;
  /** The mail's date, or 0. */
  sentAt: number;
}

export interface Occurrence {
  start: number;
  end: number;
  allDay: boolean;
  title: string;
  location: string;
  organizer: string;
  cancelled: boolean;
  /** The mail that has the last word on this occurrence. */
  messageId: string;
}

export const repeats = (schedule: Schedule | undefined): boolean => Boolean(schedule?.rule || schedule?.added.length);

const isReply = ({ kind }: EventVersion): number => Number(kind === "accepted");
const isCancellation = ({ kind }: EventVersion): boolean => kind === "cancellation";

/** RFC 5546 orders versions by their sequence number, so a forwarded old invitation does not undo an update. */
const oldestFirst = (a: MailedVersion, b: MailedVersion): number =>
  a.sequence - b.sequence ||
  isReply(b) - isReply(a) ||
  a.sentAt - b.sentAt ||
  Number(isCancellation(a)) - Number(isCancellation(b)) ||
  a.messageId.localeCompare(b.messageId);

/**
 * The versions in order, each completed from the one before it. An acceptance counts only where it is the sole trace of
 * a version, as it is when Outlook has moved the accepted invitation to the trash.
 */
export function historyOf(versions: MailedVersion[]): MailedVersion[] {
  const invited = new Set(versions.flatMap((version) => (isReply(version) ? [] : [version.sequence])));
  const history: MailedVersion[] = [];
  for (const version of versions.toSorted(oldestFirst)) {
    const before = history.at(-1);
    if (isReply(version) && invited.has(version.sequence)) continue;
    if (!before || (version.kind === "invitation" && version.schedule)) history.push(version);
    else {
      const keepsTime = isCancellation(version) || repeats(before.schedule);
      const schedule = keepsTime ? (before.schedule ?? version.schedule) : (version.schedule ?? before.schedule);
      history.push({ ...version, ...detailsOf(before, version), schedule });
    }
  }
  return history;
}

const detailsOf = (first: EventVersion, second: EventVersion) => ({
  title: first.title || second.title,
  location: first.location || second.location,
  organizer: first.organizer || second.organizer,
});

const dayOf = ({ clock }: Time): number => Math.floor(clock / DAY_MS);
const isSameTime = (a: Time, b: Time, zone: string): boolean =>
  a.isDate || b.isDate
    ? dayOf(a) === dayOf(b)
    : Math.abs(a.clock - b.clock) < 2 * DAY_MS && momentOfTime(a, b.zone ?? zone) === momentOfTime(b, a.zone ?? zone);

/** The starts of a schedule's occurrences that may touch the period. */
function startsOf({ start, lengthMs, rule, until, added, excluded }: Schedule, period: Period, zone: string): Time[] {
  const from = Math.max(start.clock, period.start - lengthMs - DAY_MS);
  const to = Math.min(period.end, from + MAX_SERIES_MS, until?.clock ?? Infinity) + DAY_MS;
  const isInTime = (time: Time): boolean =>
    !until ||
    time.clock < until.clock - DAY_MS ||
    (until.isDate ? dayOf(time) <= dayOf(until) : momentOfTime(time, "UTC") <= momentOfTime(until, "UTC"));
  const repeated = (rule ? repeatsBetween(rule, start.clock, from, to) : []).map((clock) => ({ ...start, clock }));
  const times = new Map([start, ...repeated.filter(isInTime), ...added].map((time) => [time.clock, time]));
  return [...times.values()].filter((time) => !excluded.some((other) => isSameTime(time, other, zone)));
}

export function occurrenceAt(version: MailedVersion, time: Time, zone: string): Occurrence {
  const { title, location, organizer, messageId, schedule } = version;
  const [start, lengthMs] = [momentOfTime(time, zone), schedule?.lengthMs ?? 0];
  const end = time.isDate ? momentOfTime({ ...time, clock: time.clock + lengthMs }, zone) : start + lengthMs;
  return { start, end, allDay: time.isDate, title, location, organizer, cancelled: isCancellation(version), messageId };
}

/** Each occurrence of the series, with the version that holds for it. Changing a series does not change its past. */
function seriesOf(history: MailedVersion[], period: Period, zone: string): { version: MailedVersion; time: Time }[] {
  const series: { version: MailedVersion; time: Time }[] = [];
  let replacedFrom = Infinity;
  for (const [at, version] of [...history.entries()].reverse()) {
    const { schedule, sentAt } = version;
    if (!schedule) continue;
    const hasPast = repeats(schedule) && repeats(history[at - 1]?.schedule);
    const first = momentOfTime(schedule.start, zone);
    const holdsFrom = !hasPast ? -Infinity : isCancellation(version) ? sentAt : Math.min(sentAt, first);
    for (const time of startsOf(schedule, period, zone)) {
      const start = momentOfTime(time, zone);
      if (start >= holdsFrom && start < replacedFrom) series.push({ version, time });
    }
    replacedFrom = Math.min(replacedFrom, holdsFrom);
    if (replacedFrom < period.start) break;
  }
  return series;
}

/** The histories of the single occurrences that were moved or cancelled. */
function exceptionsIn(versions: MailedVersion[], zone: string): (MailedVersion & { replaces: Time })[] {
  const byTime = new Map<number, MailedVersion[]>();
  for (const version of versions) {
    const moment = version.replaces && momentOfTime(version.replaces, zone);
    if (moment !== undefined) byTime.set(moment, [...(byTime.get(moment) ?? []), version]);
  }
  const latest = [...byTime].sort(([a], [b]) => a - b).flatMap(([, some]) => historyOf(some).slice(-1));
  return latest.flatMap(({ replaces, ...version }) => (replaces ? [{ ...version, replaces }] : []));
}

/** The occurrences of one event that touch the period, the earliest first. Whole days are those of `zone`. */
export function occurrencesOf(all: MailedVersion[], period: Period, zone: string): Occurrence[] {
  const versions = all.filter(({ kind }) => kind !== "declined");
  const history = historyOf(versions.filter(({ replaces }) => !replaces));
  const exceptions = exceptionsIn(versions, zone);

  const regular = seriesOf(history, period, zone).flatMap(({ version, time }) => {
    if (exceptions.some(({ replaces }) => isSameTime(replaces, time, zone))) return [];
    const onward = exceptions.findLast(
      ({ andLater, replaces, sentAt }) =>
        andLater && sentAt >= version.sentAt && momentOfTime(replaces, zone) < momentOfTime(time, zone),
    );
    if (!onward) return [occurrenceAt(version, time, zone)];
    const shiftMs = momentOfTime(onward.schedule?.start ?? onward.replaces, zone) - momentOfTime(onward.replaces, zone);
    const changed = { ...onward, ...detailsOf(onward, version), schedule: onward.schedule ?? version.schedule };
    return [occurrenceAt(changed, { ...time, clock: time.clock + shiftMs }, zone)];
  });
  const exceptional = exceptions.flatMap((exception) => {
    const moment = momentOfTime(exception.replaces, zone);
    const around = seriesOf(history, { start: moment, end: moment }, zone);
    const series = around.find(({ time }) => isSameTime(time, exception.replaces, zone))?.version;
    // The series has since been given other times, which ends its exceptions.
    if (!series && history.some(({ sentAt }) => sentAt > exception.sentAt)) return [];
    const schedule = exception.schedule ?? series?.schedule;
    const time = exception.schedule?.start ?? exception.replaces;
    const lastWord = series && isCancellation(series) && series.sentAt > exception.sentAt ? series : exception;
    const details = isCancellation(exception)
      ? detailsOf(series ?? exception, exception)
      : detailsOf(exception, series ?? exception);
    return [occurrenceAt({ ...lastWord, ...details, schedule }, time, zone)];
  });
  return [...regular, ...exceptional]
    .filter(({ start, end }) => start < period.end && (end > period.start || start >= period.start))
    .sort((a, b) => a.start - b.start);
}
