// The operators of the query language, with the other names that Gmail and Outlook have for them.
import { DateTime } from "luxon";
import { IsoDate, momentOf } from "../../../core/time.ts";

const PEOPLE = ["from", "to", "cc", "bcc"] as const;
const FIELDS = [...PEOPLE, "subject", "body", "filename", "has", "is", "after", "before", "in"] as const;
const STATES = ["unanswered", "awaiting", "bulk"] as const;

/** Something that a mail must satisfy. */
export interface Condition {
  /** `text` is a phrase, or an excluded word, anywhere in the mail. `any` is met by one of its `alternatives`. */
  field: (typeof FIELDS)[number] | "text" | "any";
  /** For `after` and `before`, a date in ISO 8601 or an age such as "7d". */
  value: string;
  negated?: boolean;
  alternatives?: ParsedQuery[];
  /** For `from:(ann lee)`: the words of one name if someone has that name, and else a word for each sender. */
  isLoose?: boolean;
}

export interface ParsedQuery {
  /** The text without its conditions. */
  words: string;
  conditions: Condition[];
  /** Where there are alternatives: all the words that are sought, in the order in which they were typed. */
  sought?: string;
}

export const anyOf = (alternatives: Condition[][]): Condition => ({
  field: "any",
  value: "",
  alternatives: alternatives.map((conditions) => ({ words: "", conditions })),
});

export const HAS_WORD = /[\p{L}\p{N}]/u;
const AGE = /^(\d{1,4})([hdwmy])$/i;
const AGE_UNITS = { h: "hours", d: "days", w: "weeks", m: "months", y: "years" };
const DATE_FORMATS = { "yyyy-M-d": "day", "yyyy/M/d": "day", "yyyy-M": "month", "yyyy/M": "month", yyyy: "year" };

/** The moment that the value of `after` or `before` stands for. */
export function momentNamed(value: string, now: DateTime): number {
  const [, count, unit = ""] = value.toLowerCase().match(AGE) ?? [];
  const units = AGE_UNITS[unit as keyof typeof AGE_UNITS];
  return (units ? now.minus({ [units]: Number(count) }) : momentOf(value, now.zone.name)).toMillis();
}

/** The first day of the day, month or year that is named, and the first day after it. */
function daysOf(value: string): [first: string, next: string] | undefined {
  for (const [format, unit] of Object.entries(DATE_FORMATS)) {
    const first = DateTime.fromFormat(value, format, { locale: "en-US", zone: "utc" });
    if (first.isValid) return [first.toISODate(), first.plus({ [unit]: 1 }).toISODate()];
  }
  return undefined;
}

/** Gives the condition that a value stands for, or else what the operator needs. */
type Operator = (value: string) => Condition | string;

const needsDate = (value: string): string => `needs a date written as YYYY-MM-DD, not "${value}".`;
const words =
  (field: Condition["field"]): Operator =>
  (value) =>
    field === "in" || HAS_WORD.test(value) ? { field, value } : "needs a word after the colon.";
const moment =
  (field: "after" | "before"): Operator =>
  (value) => {
    const date = AGE.test(value) || IsoDate.safeParse(value).success ? value : daysOf(value)?.[0];
    return date ? { field, value: date } : needsDate(value);
  };

/** Outlook's `2024-03-05`, `>=2024-03-05` and `2024-03-01..2024-03-05`, where a range includes its last day. */
const period: Operator = (value) => {
  const [, sign = "=", from = "", to = from] = value.match(/^([<>]?=|[<>])?(.*?)(?:\.\.(.*))?$/s) ?? [];
  const [[first, afterFirst] = [], [, afterLast] = []] = [daysOf(from), daysOf(to)];
  if (!first || !afterFirst || !afterLast) return needsDate(value);
  const after: Condition = { field: "after", value: sign === ">" ? afterFirst : first };
  const before: Condition = { field: "before", value: sign === "<" ? first : afterLast };
  return sign === "=" ? anyOf([[after, before]]) : sign.startsWith(">") ? after : before;
};

const has: Operator = (value) =>
  /^(attachments?|unreadable)$/i.test(value)
    ? { field: "has", value: value.toLowerCase().replace(/s$/, "") }
    : `only knows has:attachment and has:unreadable, and not has:${value}.`;
const is: Operator = (value) =>
  STATES.some((state) => state === value.toLowerCase())
    ? { field: "is", value: value.toLowerCase() }
    : `only knows ${STATES.map((state) => `is:${state}`).join(", ")}, and not is:${value}.`;
const hasAttachment: Operator = (value) =>
  /^(yes|true|no|false)$/i.test(value)
    ? { field: "has", value: "attachment", ...(/^[nf]/i.test(value) && { negated: true }) }
    : "needs yes or no.";
const participants: Operator = (value) =>
  HAS_WORD.test(value) ? anyOf([[{ field: "from", value }], [{ field: "to", value }]]) : words("to")(value);

/** Postbag keeps no flags, labels, folders or sizes. Reading these as words would give a short total. */
const UNSUPPORTED = `label category folder size larger smaller messagesize list deliveredto rfc822msgid importance kind
  read isread isflagged hasflag flag followupflag sensitivity`.split(/\s+/);
const unknown = (typed: string): string =>
  `is not an operator that Postbag knows. To search for the text, put it in quotes: "${typed}".`;
export const LIKE_AN_OPERATOR = /^(?!mailto:|tel:)[a-z_]{2,}:[^\s/\\]/i;
export const notAnOperator = (typed: string): string => `${typed.replace(/:.*/, ":")} ${unknown(typed)}`;

export const OPERATORS: Record<string, Operator> = {
  ...Object.fromEntries(FIELDS.map((field) => [field, words(field)])),
  ...Object.fromEntries(UNSUPPORTED.map((name) => [name, (value: string) => unknown(`${name}:${value}`)])),
  has,
  is,
  participants,
  recipients: words("to"),
  attachment: words("filename"),
  attachmentnames: words("filename"),
  hasattachment: hasAttachment,
  hasattachments: hasAttachment,
  after: moment("after"),
  newer: moment("after"),
  newer_than: moment("after"),
  before: moment("before"),
  older: moment("before"),
  older_than: moment("before"),
  date: period,
  received: period,
  sent: period,
};

/** These take a list with commas, which stands for any one of its members. */
export const LIST_OPERATORS = [...PEOPLE, "participants", "recipients", "filename", "attachment"];
/** People type "from: kay", but "log in: how", "the date: Monday" and "the point is: bulk" are prose. */
export const SPACED_OPERATORS = [...PEOPLE, "subject", "body", "filename", "has", "after", "before"];
