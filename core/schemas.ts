// The JSON that the commands print, the API returns and the bots read.
import { z } from "zod";
import { IsoDate, TimeZone } from "./time.ts";

export const MAX_QUESTION_CHARACTERS = 1000;

export const Question = z
  .string("must be text")
  .trim()
  .min(1, "is empty; type what you want to know")
  .max(MAX_QUESTION_CHARACTERS, `is longer than ${MAX_QUESTION_CHARACTERS} characters; shorten it`);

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
});
export type SearchResult = z.output<typeof SearchResult>;

export const Attachment = z.object({
  name: z.string(),
  type: z.string(),
  bytes: z.number(),
  unreadable: z.string().optional().describe("Why its text, or the rest of it, is missing."),
});
export type Attachment = z.output<typeof Attachment>;

export const MessageView = Envelope.extend({
  messageIds: z.array(z.string()).describe("The Message-ID of every copy of this mail."),
  to: z.array(z.string()),
  cc: z.array(z.string()),
  text: z.string(),
  attachments: z.array(Attachment.extend({ text: z.string().optional() })),
});
export type MessageView = z.output<typeof MessageView>;

export const Answer = z.object({
  id: z.string(),
  status: z.enum(["answered", "unknown"]),
  answer: z.string(),
  sources: z.array(SearchResult).describe("The mails that support the answer or, without an answer, the closest ones."),
  turns: z.number().describe("Model calls."),
  ms: z.number(),
  model: z.string(),
});
export type Answer = z.output<typeof Answer>;

export const Feedback = z.object({
  vote: z.enum(["up", "down"]),
  correction: z.string().trim().max(MAX_QUESTION_CHARACTERS).optional(),
  reason: z.string().trim().max(MAX_QUESTION_CHARACTERS).optional().describe("What was wrong."),
});
export type Feedback = z.output<typeof Feedback>;

/** What the agent is doing, for someone who waits. */
export const Step = z.object({ doing: z.enum(["searching", "reading", "thinking"]), detail: z.string() });
export type Step = z.output<typeof Step>;

export const Problem = z.object({
  title: z.string(),
  status: z.number(),
  detail: z.string(),
  code: z.string(),
  sources: z.array(SearchResult).optional().describe("With the model down, the mails that match the question best."),
});
export type Problem = z.output<typeof Problem>;

/** With the service token: whom a bot speaks for, as an address or `discord:ID`, percent-encoded. */
export const ACTING_FOR_HEADER = "Postbag-Acting-For";

export const AskRequest = z.object({
  question: Question,
  follows: z.string().optional().describe("The id of your previous answer in this conversation."),
  mailbox: z.string().optional().describe("Search only this one of your mailboxes."),
  asOf: IsoDate.optional().describe("Your today. Mail from this day on is hidden."),
  timeZone: TimeZone.optional(),
});
export type AskRequest = z.input<typeof AskRequest>;

/** What a bot remembers about a chat message or a conversation. */
export const ChatLink = z.object({ answerId: z.string().nullable() });
export type ChatLink = z.output<typeof ChatLink>;

export const Claim = z.object({ claimed: z.boolean() });

/** A whole mail as a person reads it: the headers, the text, and the text of each attachment. */
export function mailAsText({ from, to, cc, date, subject, attachments, text }: MessageView): string {
  const files = attachments.map(
    ({ name, type, unreadable }) => (name || type) + (unreadable ? ` (not read: ${unreadable})` : ""),
  );
  const headers = {
    From: from,
    To: to.join(", "),
    Cc: cc.join(", "),
    Date: date,
    Subject: subject,
    Attached: files.join(", "),
  };
  const lines = Object.entries(headers).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : []));
  const attached = attachments.flatMap((file) =>
    file.text ? [`--- ${file.name || file.type} ---\n${file.text}`] : [],
  );
  return [lines.join("\n"), text, ...attached].join("\n\n");
}
