// Expands recurrence rules on the wall clock, since a weekly 9:30 stays at 9:30 when the clocks change.
import { RRuleTemporal } from "rrule-temporal";
import { toText } from "rrule-temporal/totext";

/** A date and time as a wall clock shows it, held as the milliseconds since 1970 that it would be in UTC. */
export type Clock = number;

/** Anyone can send a rule, so one that takes more work than a daily meeting over 27 years is not followed. */
const LIMITS = { maxIterations: 10_000, maxCandidateEvaluations: 20_000 };

function recurrenceOf(rule: string, start: Clock): RRuleTemporal {
  const dtstart = new Date(start).toISOString().replace(/[-:]|\.\d+/g, "");
  return new RRuleTemporal({ rruleString: `DTSTART:${dtstart}\nRRULE:${rule}`, ...LIMITS });
}

/** The times from `from` to `to`, both included. A rule that is malformed or past the limits gives none. */
export function repeatsBetween(rule: string, start: Clock, from: Clock, to: Clock): Clock[] {
  try {
    const times = from > to ? [] : recurrenceOf(rule, start).between(new Date(from), new Date(to), true);
    return times.map(({ epochMilliseconds }) => epochMilliseconds);
  } catch {
    return [];
  }
}

/** "every 2 weeks on Monday". The time of day is left out, as it depends on the reader's zone. */
export function ruleText(rule: string, start: Clock): string {
  try {
    return toText(recurrenceOf(rule, start), "en", { excludeTzAbbreviation: true }).replace(/ at [\d:]+ [AP]M/, "");
  } catch {
    return rule;
  }
}
