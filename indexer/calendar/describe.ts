// An event as it stands today, in words and in the asker's time zone.
import { DateTime } from "luxon";
import type { Database } from "../../core/database.ts";
import type { Asker } from "../../core/scope.ts";
import { DAY_MS } from "../../core/time.ts";
import type { Message } from "../message.ts";
import { eventsWith } from "./events.ts";
import { historyOf, type MailedVersion, type Occurrence, occurrenceAt, occurrencesOf, repeats } from "./occurrences.ts";
import { ruleText } from "./recurrence.ts";

const MAX_DESCRIBED_EVENTS = 5;
const MAX_NAMED_CANCELLATIONS = 4;
/** How far ahead the next occurrence is sought. Most series have one within the first of these. */
const HORIZONS_MS = [45 * DAY_MS, 1500 * DAY_MS];

const timeIn = (moment: number, zone: string): DateTime => DateTime.fromMillis(moment, { zone, locale: "en-US" });
const dayOf = (moment: number, zone: string): string => timeIn(moment, zone).toFormat("cccc d LLLL yyyy");

/** "Tuesday 12 January 2027, 14:00 (2 PM) to 15:00" */
export function formatWhen({ start, end, allDay }: Pick<Occurrence, "start" | "end" | "allDay">, zone: string): string {
  const [firstDay, lastDay] = [dayOf(start, zone), dayOf(allDay ? end - 1 : end, zone)];
  if (allDay) return `${firstDay}${lastDay === firstDay ? "" : ` to ${lastDay}`}, all day`;
  const from = timeIn(start, zone);
  const to = `${lastDay === firstDay ? "" : `${lastDay}, `}${timeIn(end, zone).toFormat("HH:mm")}`;
  return `${firstDay}, ${from.toFormat(`HH:mm (${from.minute ? "h:mm" : "h"} a)`)}${end > start ? ` to ${to}` : ""}`;
}

/** In the asker's zone, and also in the organiser's where its clocks differ. */
function whenOf(occurrence: Occurrence, { schedule }: MailedVersion, zone: string): string {
  if (occurrence.allDay) return formatWhen(occurrence, zone);
  const theirs = schedule?.start.zone;
  const there = typeof theirs === "string" && theirs !== "UTC" ? timeIn(occurrence.start, theirs) : undefined;
  const differs = there && there.offset !== timeIn(occurrence.start, zone).offset;
  return `${formatWhen(occurrence, zone)} in ${zone}${differs ? `; ${there.toFormat("cccc HH:mm")} in ${theirs}` : ""}`;
}

function seriesLines(versions: MailedVersion[], series: MailedVersion, now: DateTime): Record<string, string> {
  const [zone, { schedule }] = [now.zone.name, series];
  if (!schedule) return {};
  let coming: Occurrence[] = [];
  for (const horizonMs of HORIZONS_MS) {
    if (coming.some(({ cancelled }) => !cancelled)) break;
    coming = occurrencesOf(versions, { start: now.toMillis(), end: now.toMillis() + horizonMs }, zone);
  }
  const next = coming.find(({ cancelled }) => !cancelled);
  const skipped = next ? coming.filter(({ cancelled }) => cancelled).slice(0, MAX_NAMED_CANCELLATIONS) : [];
  const { rule, start, until } = schedule;
  const first = occurrenceAt(series, start, zone);
  // A rule's weekdays are the organiser's.
  const isOtherDay = dayOf(first.start, zone) !== dayOf(start.clock, "utc");
  return {
    Next: next ? whenOf(next, series, zone) : "none",
    "Cancelled dates": skipped.map(({ start }) => dayOf(start, zone)).join("; "),
    Repeats: [
      rule ? `${ruleText(rule, start.clock)}${isOtherDay ? " by the organiser's clock" : ""}` : "on single dates",
      `from ${dayOf(first.start, zone)}`,
      ...(until ? [`until ${dayOf(until.clock, "utc")}`] : []),
    ].join(", "),
    Where: next?.location ?? series.location,
  };
}

function linesOf(all: MailedVersion[], messageId: string, now: DateTime): string[] {
  const zone = now.zone.name;
  const versions = all.filter(({ kind }) => kind !== "declined");
  const own = all.find((version) => version.messageId === messageId);
  const series = historyOf(versions.filter(({ replaces }) => !replaces)).at(-1);
  const isAlike = ({ replaces }: MailedVersion): boolean => replaces?.clock === own?.replaces?.clock;
  const history = historyOf(versions.filter(isAlike));
  const latest = history.at(-1) ?? own;
  if (!own || !latest) return [];

  const firstOf = (version: MailedVersion | undefined): string => {
    const time = version?.schedule?.start ?? version?.replaces;
    return version && time ? whenOf(occurrenceAt(version, time, zone), version, zone) : "";
  };
  const isCancelled = latest.kind === "cancellation";
  const news = latest.sentAt ? `by a mail of ${dayOf(latest.sentAt, zone)}` : "by another mail";
  const isOutdated =
    latest.messageId !== messageId && (firstOf(own) !== firstOf(latest) || own.location !== latest.location);
  const what = latest.replaces ? "this date of the series is " : "";
  const isSeries = series && repeats(series.schedule);
  const fields = {
    Event: series?.title || latest.title || "(no title)",
    Status: isCancelled
      ? `${what}cancelled ${news}`
      : isOutdated && own.kind === "invitation"
        ? `changed since this mail ${news}; what follows is current`
        : "",
    [own.kind === "declined" && latest === own ? "Time in this mail" : "When"]:
      isSeries && !latest.replaces ? "" : firstOf(latest),
    Where: latest.location,
    ...(isSeries && seriesLines(versions, series, now)),
    Organiser: series?.organizer || latest.organizer,
  };
  return Object.entries(fields).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : []));
}

/** The state of the events that a mail is about, by all the mail in the asker's scope. Empty if it is about none. */
export async function eventLinesOf(
  db: Database,
  { scope, now }: Asker,
  { id, mailboxId }: Pick<Message, "id" | "mailboxId">,
): Promise<string[]> {
  const uids = db.selectFrom("events").select("uid").where("message_id", "=", id);
  const inItsMailbox = { ...scope, mailboxIds: scope.mailboxIds.filter((other) => other === mailboxId) };
  const events = await eventsWith(db, inItsMailbox, uids);
  return events.slice(0, MAX_DESCRIBED_EVENTS).flatMap((versions) => linesOf(versions, id, now));
}
