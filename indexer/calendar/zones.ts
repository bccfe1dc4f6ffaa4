import { DateTime, IANAZone } from "luxon";
import { findIana } from "windows-iana";
import { DAY_MS } from "../../core/time.ts";
import { type Clock, repeatsBetween } from "./recurrence.ts";

/** Standard or summer time, as an invitation spells it out for a zone that has no known name. */
export interface Observance {
  start: Clock;
  rule?: string | undefined;
  offsetMs: number;
}

/** An IANA name, or the invitation's own definition. */
export type Zone = string | Observance[];

/** Outlook names zones as Windows does. */
export const ianaNameOf = (tzid: string): string | undefined =>
  tzid.includes("/") && IANAZone.isValidZone(tzid) ? tzid : (findIana(tzid as never)[0] ?? undefined);

function offsetAt(observances: Observance[], clock: Clock): number {
  const onsetOf = ({ start, rule }: Observance): Clock =>
    (rule ? repeatsBetween(rule, start, clock - 366 * DAY_MS, clock).at(-1) : undefined) ?? start;
  const begun = observances.filter(({ start }) => start <= clock).map((each) => ({ ...each, start: onsetOf(each) }));
  return (begun.sort((a, b) => b.start - a.start)[0] ?? observances[0])?.offsetMs ?? 0;
}

/** The moment at which the clocks of a zone show this time. */
export const momentAt = (clock: Clock, zone: Zone): number =>
  typeof zone === "string"
    ? DateTime.fromMillis(clock, { zone: "utc" }).setZone(zone, { keepLocalTime: true }).toMillis()
    : clock - offsetAt(zone, clock);
