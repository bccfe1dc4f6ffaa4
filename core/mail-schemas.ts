// Mail as the commands print it, the API returns it and the bots read it.
import { DateTime } from "luxon";
import * as z from "zod";

const Envelope = z.object({
  id: z.string(),
  messageId: z.string().describe("The Message-ID header."),
  subject: z.string(),
  from: z.string(),
  date: z.string().nullable().describe("ISO 8601 in UTC, or null where the mail has no readable date."),
});

export const SearchResult = Envelope.extend({
  passage: z.string(),
  attachment: z.string().optional().describe("The attached file that the passage is from."),
  quoted: z
    .object({ author: z.string(), date: z.string() })
    .optional()
    .describe("The passage is not the sender's words, but quoted from this mail. Either part may be empty."),
});
export type SearchResult = z.output<typeof SearchResult>;

export const ListedMail = SearchResult.extend({
  mailbox: z.string(),
  to: z.array(z.string()).describe("The first 20 of To, Cc and Bcc."),
  recipients: z.number().describe("How many there are in all."),
  thread: z.string().describe("The id of the first mail of its thread."),
});
export type ListedMail = z.output<typeof ListedMail>;

export const NotSearched = z.object({
  mailbox: z.string(),
  reason: z
    .enum(["import", "failures", "attachments"])
    .describe("An import has not ended, an import could not read some items, or attachments have no text."),
  count: z.number().nullable().describe("The items, or the mails with such attachments. Null where it is not known."),
  note: z.string().describe("The same as a sentence."),
});
export type NotSearched = z.output<typeof NotSearched>;

export const SearchPage = z.object({
  results: z.array(ListedMail),
  nextOffset: z.number().nullable().describe("The `offset` of the next page, or null on the last."),
  total: z.number().nullable().describe("How many mails match. Null for ranked results, which are not counted."),
  listed: z.number().describe("How many mails all the pages hold."),
  cut: z.boolean().describe("More mails match than the pages of a ranked search hold. An exact search has them all."),
  query: z.string().describe("The query as it was understood."),
  notSearched: z.array(NotSearched).describe("What `total` cannot include. Empty for ranked results."),
});
export type SearchPage = z.output<typeof SearchPage>;

export const Attachment = z.object({
  name: z.string(),
  type: z.string(),
  bytes: z.number(),
  unreadable: z.string().optional().describe("Why its text, or the rest of it, is missing."),
});
export type Attachment = z.output<typeof Attachment>;

export const Section = z.object({
  kind: z
    .enum(["own", "quoted", "boilerplate"])
    .describe("The writer's words, an earlier mail, or a banner or footer."),
  text: z.string(),
  author: z.string().optional().describe("Of a quoted mail, as its quoter wrote it. It may be empty, like `date`."),
  date: z.string().optional(),
});
export type Section = z.output<typeof Section>;

export const MessageView = Envelope.extend({
  mailbox: z.string(),
  messageIds: z.array(z.string()).describe("The Message-ID of every copy of this mail."),
  to: z.array(z.string()),
  cc: z.array(z.string()),
  bcc: z.array(z.string()),
  text: z.string(),
  sections: z.array(Section).optional().describe("The text by who wrote it, unless all of it is the writer's own."),
  cautions: z.array(z.string()).optional().describe("Why the mail may not be what it seems."),
  parts: z.number().optional().describe("A text of over a million characters comes in this many parts."),
  link: z.string().optional().describe("Opens the mail in Outlook or Gmail, if a tenant has it."),
  hasOriginal: z.boolean().describe("Whether the mail and its attachments can be downloaded."),
  attachments: z.array(Attachment.extend({ text: z.string().optional() })),
});
export type MessageView = z.output<typeof MessageView>;

export const ThreadView = z.object({
  messages: z.array(MessageView).describe("Oldest first. A long mail other than the one asked for may be cut short."),
});
export type ThreadView = z.output<typeof ThreadView>;

/** A whole mail as a person reads it: the headers, the text, and the text of each attachment. */
export function mailAsText({ from, to, cc, bcc, date, subject, attachments, text }: MessageView, zone = "UTC"): string {
  const files = attachments.map(
    ({ name, type, unreadable }) => (name || type) + (unreadable ? ` (not read: ${unreadable})` : ""),
  );
  const headers = {
    From: from,
    To: to.join(", "),
    Cc: cc.join(", "),
    Bcc: bcc.join(", "),
    Date: date && DateTime.fromISO(date, { zone, locale: "en-US" }).toFormat("ccc yyyy-MM-dd HH:mm ZZZZ"),
    Subject: subject,
    Attached: files.join(", "),
  };
  const lines = Object.entries(headers).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : []));
  const attached = attachments.flatMap(({ name, type, text }) => (text ? [`--- ${name || type} ---\n${text}`] : []));
  return [lines.join("\n"), text, ...attached].join("\n\n");
}
