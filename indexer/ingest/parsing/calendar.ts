// Invitations and other iCalendar files (RFC 5545), as a person would write them down.
import ICAL from "ical.js";
import { DateTime } from "luxon";
import { entriesIn, personOf, textOf, unfold } from "../../calendar/ics.ts";

export const ICALENDAR = /^(\xEF\xBB\xBF)?\s*BEGIN:VCALENDAR/i;

const HEADINGS: Record<string, string> = {
  REQUEST: "Invitation",
  CANCEL: "Cancelled",
  REPLY: "Reply to invitation",
  COUNTER: "New time proposed",
};

const clockOf = (time: ICAL.Time): DateTime => DateTime.fromISO(time.toString(), { zone: "utc", locale: "en-GB" });
const dayOf = (time: DateTime): string => time.toFormat("cccc, d LLLL yyyy");

/** In the zone that the organiser chose, which is named. */
function whenOf(event: ICAL.Component): string {
  const property = event.getFirstProperty("dtstart") ?? event.getFirstProperty("due");
  const first = property?.getFirstValue();
  if (!property || !(first instanceof ICAL.Time)) return "";
  const zoneOf = (of: ICAL.Property | null): string =>
    ` ${of?.getFirstParameter("tzid") ?? (`${of?.getFirstValue()}`.endsWith("Z") ? "UTC" : "")}`.trimEnd();
  const start = clockOf(first);
  const end = event.hasProperty("dtstart") ? clockOf(new ICAL.Event(event).endDate) : start;
  if (first.isDate) {
    // An event of whole days ends on the day before its DTEND.
    const last = end.minus({ days: 1 });
    return last > start ? `${dayOf(start)} to ${dayOf(last)}` : dayOf(start);
  }
  const [startZone, endZone] = [zoneOf(property), zoneOf(event.getFirstProperty("dtend") ?? property)];
  const from = `${dayOf(start)}, ${start.toFormat("HH:mm")}`;
  if (+end === +start) return from + startZone;
  const to = `${end.hasSame(start, "day") ? "" : `${dayOf(end)}, `}${end.toFormat("HH:mm")}`;
  return `${from}${startZone === endZone ? "" : startZone} to ${to}${endZone}`;
}

function repetitionOf(event: ICAL.Component): string {
  const rule = event.getFirstPropertyValue("rrule");
  if (!(rule instanceof ICAL.Recur)) return "";
  const { freq, interval, count, until, parts } = rule;
  return [
    freq.toLowerCase(),
    interval > 1 && `at an interval of ${interval}`,
    parts.BYDAY && `on ${parts.BYDAY.join(", ")}`,
    count && `${count} times`,
    until && `until ${dayOf(clockOf(until))}`,
  ]
    .filter(Boolean)
    .join(", ");
}

function attendeeOf(property: ICAL.Property): string {
  const reply = property.getFirstParameter("partstat")?.toLowerCase();
  return `${personOf(property)}${reply && reply !== "needs-action" ? ` (${reply})` : ""}`;
}

function eventText(event: ICAL.Component): string {
  const heading = event.name === "vtodo" ? "Task" : (HEADINGS[textOf(event.parent, "method").toUpperCase()] ?? "Event");
  const fields = {
    [heading]: textOf(event, "summary") || "(no title)",
    When: whenOf(event),
    Repeats: repetitionOf(event),
    Where: textOf(event, "location"),
    Organiser: event.getAllProperties("organizer").map(personOf).join(", "),
    Attendees: event.getAllProperties("attendee").map(attendeeOf).join(", "),
  };
  const lines = Object.entries(fields).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : []));
  return [lines.join("\n"), textOf(event, "description"), textOf(event, "comment")].filter(Boolean).join("\n\n");
}

/** A file that is damaged, or has no event or task, stays the text that it is, with its long lines joined again. */
export function calendarText(ics: string): string {
  try {
    const entries = entriesIn(ics).filter(({ name }) => name === "vevent" || name === "vtodo");
    return entries.map(eventText).join("\n\n") || unfold(ics);
  } catch {
    return unfold(ics);
  }
}
