import { DateTime, IANAZone } from "luxon";
import * as z from "zod";

export const DAY_MS = 86_400_000;

export const TimeZone = z.string().refine(IANAZone.isValidZone, "must be a time zone such as Europe/Berlin or UTC");

/** A day or a moment in ISO 8601. Other spellings, such as 01/02/2024, are ambiguous and refused. */
export const IsoDate = z
  .string()
  .trim()
  .refine(
    (text) => /^\d{4}-\d\d-\d\d(T|$)/.test(text) && DateTime.fromISO(text).isValid,
    "must be a date written as YYYY-MM-DD",
  );

/** The first moment of a day, in the zone given unless the text has its own. */
export const momentOf = (isoDate: string, zone: string): DateTime =>
  DateTime.fromISO(isoDate, { zone, locale: "en-US" });

/** From `start` up to but not including `end`, in milliseconds since 1970. */
export interface Period {
  start: number;
  end: number;
}
