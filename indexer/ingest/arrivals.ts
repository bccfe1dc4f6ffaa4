import { DAY_MS } from "../../core/time.ts";

/** Older mail sets off no watch. Mail from a sync that has been down for this long still does. */
export const NEW_MAIL_MS = 7 * DAY_MS;

/** A date that lies far ahead is a wrong one, and says nothing about a mail's age. */
export const isNewMail = (date: number | null): boolean =>
  date !== null && date > Date.now() - NEW_MAIL_MS && date < Date.now() + DAY_MS;
