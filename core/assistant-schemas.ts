// Briefs, watches, drafts and files, as the API returns them and the bots and the web app read them.
import * as z from "zod";
import { MessageView, SearchResult } from "./mail-schemas.ts";
import { PLATFORM_NAMES } from "./settings/chat.ts";
import { TimeZone } from "./time.ts";

const MAX_DRAFT_CHARACTERS = 10_000;
const MAX_QUERY_CHARACTERS = 500;

/** Where and in which zone a person gets what Postbag sends unasked. */
export const Destination = z.object({
  platform: z.enum(PLATFORM_NAMES).optional().describe("The default is one that you have linked, or else Slack."),
  timeZone: TimeZone.optional().describe("The default is your own."),
});
export type Destination = z.output<typeof Destination>;

export const BriefTime = z.object({
  time: z
    .string("must be text")
    .trim()
    .regex(/^([01]?\d|2[0-3])([:.][0-5]\d)?$/, "must be a time of day from 0:00 to 23:59, such as 8:30")
    .overwrite((time) =>
      time.replace(/^(\d+)\D?(\d*)$/, (_, hour, minute) => `${hour.padStart(2, "0")}:${minute || "00"}`),
    )
    .default("08:00"),
  weekends: z.boolean().default(false).describe("Also on Saturday and Sunday."),
});
export type BriefTime = z.output<typeof BriefTime>;

export const BriefSchedule = z.object({
  time: z.string().describe("HH:MM."),
  weekends: z.boolean(),
  timeZone: z.string(),
  nextAt: z.string(),
});
export type BriefSchedule = z.output<typeof BriefSchedule>;

export const BriefMail = SearchResult.extend({
  to: z.array(z.string()).describe("The first three in To."),
  cautions: MessageView.shape.cautions,
});
export type BriefMail = z.output<typeof BriefMail>;

const MailList = z.object({ mails: z.array(BriefMail), total: z.number() });
export type MailList = z.output<typeof MailList>;

export const Meeting = z.object({
  id: z.string().describe("The mail that has the last word on it."),
  title: z.string(),
  start: z.string(),
  end: z.string(),
  allDay: z.boolean(),
  location: z.string(),
});

export const Brief = z.object({
  day: z.string().describe("YYYY-MM-DD."),
  timeZone: z.string(),
  summary: z.string().nullable().describe("One line from a capable model, if it has written one in time."),
  unanswered: MailList.describe("What awaits your reply."),
  awaiting: MailList.describe("Your mails that nobody has replied to."),
  meetings: z.array(Meeting),
  recent: MailList.describe("What else is new from people."),
  snoozed: MailList.describe("What you had snoozed until now."),
});
export type Brief = z.output<typeof Brief>;

export const WatchQuery = z
  .string("must be text")
  .trim()
  .min(1, "is empty; type some words, or a filter such as from:NAME")
  .max(MAX_QUERY_CHARACTERS, `is longer than ${MAX_QUERY_CHARACTERS} characters; shorten it`);

export const Watch = z.object({ id: z.number(), query: z.string(), createdAt: z.string() });
export type Watch = z.output<typeof Watch>;

export const Matches = z.object({
  mails: z
    .array(BriefMail.extend({ watches: z.array(Watch).describe("Those that it matches.") }))
    .describe("The newest first."),
  total: z.number(),
});
export type Matches = z.output<typeof Matches>;

/** A message that Postbag sends unasked. */
export const Delivery = z.discriminatedUnion("kind", [
  Brief.extend({ kind: z.literal("brief") }),
  Matches.extend({ kind: z.literal("matches") }),
]);
export type Delivery = z.output<typeof Delivery>;

/** The bots' job of sending one. It holds no mail: the bot fetches that for the person, with their rights of that moment. */
export const DeliveryPayload = z.object({
  kind: z.literal("delivery"),
  id: z.string(),
  /** A linked account's id, or an address on a platform that knows addresses. */
  recipient: z.string(),
});
export type DeliveryPayload = z.output<typeof DeliveryPayload>;

export const Draft = z.object({
  text: z
    .string("must be text")
    .trim()
    .min(1, "is empty; type what the reply should say")
    .max(MAX_DRAFT_CHARACTERS, `is longer than ${MAX_DRAFT_CHARACTERS} characters; shorten it`),
  replyAll: z.boolean().default(false),
});
export type Draft = z.output<typeof Draft>;

export const FoundFile = z.object({
  name: z.string(),
  bytes: z.number(),
  position: z.number().describe("Among the mail's `attachments`."),
  mail: SearchResult.pick({ id: true, subject: true, from: true, date: true }),
});
export type FoundFile = z.output<typeof FoundFile>;

/** What the model takes the person to want. Nothing has been set up, sent or voted. */
export const Proposal = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("brief"), time: z.string(), weekends: z.boolean() }),
  z.object({ kind: z.literal("watch"), query: z.string() }),
  z.object({ kind: z.literal("correction"), answerId: z.string(), correction: z.string() }),
  z.object({ kind: z.literal("draft"), mailId: z.string(), text: z.string() }),
  FoundFile.extend({ kind: z.literal("file") }),
]);
export type Proposal = z.output<typeof Proposal>;

export const Confirmed = z.object({ brief: BriefSchedule.optional(), watch: Watch.optional() });
export type Confirmed = z.output<typeof Confirmed>;
