// Dates in headers. mailparser puts the present in place of one that it cannot read, so its own are not used.
import { DateTime, IANAZone } from "luxon";
import { findIana } from "windows-iana";
import { minutesEastOf, PLACES } from "./zone-names.ts";

const MAX_DATE_CHARACTERS = 200;
/** The zones that RFC 5322 names, which `Date.parse` knows. */
const STANDARD_ZONE = /^(GMT|UTC?|Z|[ECMP][SD]T)(?! ?[a-z])/i;
const TIME_AND_ZONE = /^(.*?\d:\d\d(?::\d\d)?(?![:\d])(?: ?[AP]M\b)?) ?(.*?)( \d{4})?$/i;

/** Knows only numeric and standard zones, and takes a time without a zone for UTC. */
function parseDate(header: string): number | undefined {
  const text = header
    .replace(/\(.*?\)/g, "")
    .replace(/\s+/g, " ")
    .trim();
  // Date.parse finds a day in nearly anything, and would read a time without a zone in this machine's.
  if (!/\d[ -][a-z]{3,9}\.?,?[ -]\d\d|[a-z]{3} \d\d?,? .*\d{4}|\d{4}-\d\d-\d\d/i.test(text)) return undefined;
  const hasZone = /\s[+-]\d{4}$|:\d\d ?[+-]\d\d:?\d\d$|\dZ$|\b(GMT|UTC?|[ECMP][SD]T)\b/i.test(text);
  const date = Date.parse(hasZone ? text : `${text}${/\dT\d/.test(text) ? "Z" : " UTC"}`);
  return Number.isNaN(date) ? undefined : date;
}

/** Minutes east of UTC of a zone such as "CEST", "Europe/Berlin" or "W. Europe Standard Time", at this local time. */
function offsetOf(name: string, localTime: number): number | undefined {
  const short = name.endsWith(" Time") ? name.replace(/\B[A-Z]|[^A-Z]/g, "") : name.replace(" ", "").toUpperCase();
  const place = name.includes("/")
    ? name
    : (findIana(name.replace("Daylight", "Standard") as never)[0] ?? PLACES[short]);
  if (!place || !IANAZone.isValidZone(place)) return minutesEastOf(short);
  return DateTime.fromMillis(localTime, { zone: "utc" }).setZone(place, { keepLocalTime: true }).offset;
}

/** `isExact` is false for a zone that is named but unknown, which RFC 5322 says to read as UTC. */
function parseDateInZone(header: string): { date: number | undefined; isExact: boolean } {
  const [, time, zone = "", year = ""] = header.replace(/\s+/g, " ").trim().match(TIME_AND_ZONE) ?? [];
  const localTime = zone && !STANDARD_ZONE.test(zone) ? parseDate(`${time}${year}`) : undefined;
  if (localTime === undefined || /^[.,]\d/.test(zone)) return { date: parseDate(header), isExact: true };
  const [, sign, hours, minutes] = zone.match(/^\(?([+-])(\d\d?):?(\d\d)\b/) ?? [];
  const offset = sign
    ? Number(`${sign}1`) * (60 * Number(hours) + Number(minutes))
    : offsetOf(zone.replace(/^\((.*)\)$/, "$1").replace(/ ?\(.*/, ""), localTime);
  if (offset !== undefined) return { date: localTime - 60_000 * offset, isExact: true };
  const date = parseDate(header);
  return { date: date ?? localTime, isExact: date !== undefined };
}

/** The date of the first of these headers that has one. */
export function dateIn(headers: string[]): number | null {
  let inexact: number | undefined;
  for (const header of headers) {
    const { date, isExact } = parseDateInZone(header.slice(0, MAX_DATE_CHARACTERS));
    if (date !== undefined && isExact) return date;
    inexact ??= date;
  }
  return inexact ?? null;
}
