// Reads what an iCalendar file (RFC 5545, RFC 5546) says of each event.
import ICAL from "ical.js";
import { DAY_MS } from "../../core/time.ts";
import { formatCorrespondent } from "../message.ts";
import type { Clock } from "./recurrence.ts";
import { ianaNameOf, momentAt, type Observance, type Zone } from "./zones.ts";

const MAX_FIELD_CHARACTERS = 300;
const MAX_LISTED_DATES = 500;
const MAX_OBSERVANCES = 4;

export interface Time {
  clock: Clock;
  /** A whole day has none, and neither has a time that is meant in the reader's own zone. */
  zone?: Zone | undefined;
  isDate: boolean;
}

export interface Schedule {
  start: Time;
  lengthMs: number;
  /** The RRULE without its UNTIL. */
  rule?: string | undefined;
  until?: Time | undefined;
  added: Time[];
  excluded: Time[];
}

/** What one mail says of an event. A cancellation or a reply may leave out everything but the `uid`. */
export interface EventVersion {
  uid: string;
  /** `declined` also stands for a proposal of another time: neither says when the event is. */
  kind: "invitation" | "cancellation" | "accepted" | "declined";
  sequence: number;
  /** The occurrence of a series that this version is about, by its time in the series. */
  replaces?: Time | undefined;
  /** It is also about all later occurrences. */
  andLater: boolean;
  title: string;
  location: string;
  organizer: string;
  schedule?: Schedule | undefined;
}

export const textOf = (component: ICAL.Component, name: string): string =>
  `${component.getFirstPropertyValue(name) ?? ""}`;
const oneLine = (text: string): string =>
  text
    .replace(/[\s\0]+/g, " ")
    .trim()
    .slice(0, MAX_FIELD_CHARACTERS)
    .toWellFormed();

/** Values are read from their jCal text. ical.js would expand the file's zones, and some rules make it loop for ever. */
function clockOf(value: string): Clock {
  const [day, time = "00:00:00"] = value.match(/\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d/g) ?? [];
  const clock = Date.parse(`${day}T${time}Z`);
  if (Number.isNaN(clock)) throw new Error(`"${value}" is no date`);
  return clock;
}

function ruleIn(component: ICAL.Component): { rule?: string; until?: string | undefined } {
  const { until, ...parts } = component.getFirstProperty("rrule")?.jCal[3] ?? {};
  if (!parts.freq) return {};
  return { rule: ICAL.design.icalendar.value.recur.toICAL(parts), until };
}

function zoneNamed(tzid: string, calendar: ICAL.Component): Zone | undefined {
  const definition = calendar.getAllSubcomponents("vtimezone").find((zone) => textOf(zone, "tzid") === tzid);
  const observanceOf = (part: ICAL.Component): Observance => ({
    start: clockOf(part.getFirstProperty("dtstart")?.jCal[3]),
    rule: ruleIn(part).rule,
    offsetMs: ICAL.UtcOffset.fromString(textOf(part, "tzoffsetto")).toSeconds() * 1000,
  });
  const latest = (all: Observance[] | undefined) => all?.sort((a, b) => b.start - a.start).slice(0, MAX_OBSERVANCES);
  return ianaNameOf(tzid) ?? latest(definition?.getAllSubcomponents().map(observanceOf));
}

const timeOf = (value: string, zone: Zone | undefined): Time => {
  const isDate = !/T\d/.test(value);
  return { clock: clockOf(value), isDate, zone: isDate ? undefined : value.endsWith("Z") ? "UTC" : zone };
};

function timesIn(event: ICAL.Component, name: string): Time[] {
  const properties = event.getAllProperties(name).slice(0, MAX_LISTED_DATES);
  const times = properties.flatMap((property) => {
    const tzid = property.getFirstParameter("tzid");
    const zone = tzid ? zoneNamed(tzid, event.parent) : undefined;
    // A period is a pair, of which the first is its start.
    return property.jCal.slice(3).map((value) => timeOf([value].flat()[0], zone));
  });
  return times.slice(0, MAX_LISTED_DATES);
}

/** A time without a zone is taken to be in `zone`. */
export const momentOfTime = (time: Time, zone: Zone): number => momentAt(time.clock, time.zone ?? zone);

function scheduleOf(event: ICAL.Component): Schedule | undefined {
  const [[start], [end]] = [timesIn(event, "dtstart"), timesIn(event, "dtend")];
  if (!start) return undefined;
  const duration = event.getFirstPropertyValue("duration");
  const lengthMs = end
    ? momentOfTime(end, start.zone ?? "UTC") - momentOfTime(start, "UTC")
    : duration instanceof ICAL.Duration && duration.toSeconds() * 1000;
  const { rule, until } = ruleIn(event);
  return {
    start,
    lengthMs: Math.min(Math.max(lengthMs || 0, start.isDate ? DAY_MS : 0), 3650 * DAY_MS),
    rule,
    until: until === undefined ? undefined : timeOf(until, start.zone),
    added: timesIn(event, "rdate"),
    excluded: timesIn(event, "exdate"),
  };
}

function kindOf(event: ICAL.Component): EventVersion["kind"] {
  const method = textOf(event.parent, "method").toUpperCase();
  const answer = event.getFirstProperty("attendee")?.getFirstParameter("partstat") ?? "";
  if (method === "REPLY") return /^(accepted|tentative)$/i.test(answer) ? "accepted" : "declined";
  if (/COUNTER|REFRESH/.test(method)) return "declined";
  return method === "CANCEL" || /^cancelled$/i.test(textOf(event, "status")) ? "cancellation" : "invitation";
}

export const personOf = (property: ICAL.Property): string =>
  formatCorrespondent({
    name: property.getFirstParameter("cn") ?? "",
    address: `${property.getFirstValue()}`.replace(/^mailto:/i, ""),
  });

/** Throws if the event is damaged. */
export function versionOf(event: ICAL.Component): EventVersion {
  const [title, schedule] = [oneLine(textOf(event, "summary")), scheduleOf(event)];
  return {
    uid: oneLine(textOf(event, "uid") || `${schedule?.start.clock} ${title}`),
    kind: kindOf(event),
    sequence: Number(textOf(event, "sequence")) || 0,
    replaces: timesIn(event, "recurrence-id")[0],
    andLater: /^thisandfuture$/i.test(event.getFirstProperty("recurrence-id")?.getFirstParameter("range") ?? ""),
    title,
    location: oneLine(textOf(event, "location")),
    organizer: oneLine(event.getAllProperties("organizer").map(personOf).join(", ")),
    schedule,
  };
}

export const unfold = (ics: string): string => ics.trim().replace(/\r?\n[ \t]/g, "");

/** The events, tasks and zones of each calendar in a file. Throws if the file is damaged. */
export function entriesIn(ics: string): ICAL.Component[] {
  const parsed = ICAL.parse(unfold(ics));
  const calendars: unknown[][] = parsed[0] === "vcalendar" ? [parsed] : parsed;
  return calendars.flatMap((jCal) => new ICAL.Component(jCal).getAllSubcomponents());
}
