// Questions and answers as the commands print them, the API returns them and the bots read them.
import * as z from "zod";
import { Proposal } from "./assistant-schemas.ts";
import { SearchResult } from "./mail-schemas.ts";
import { IsoDate, TimeZone } from "./time.ts";

export const MAX_QUESTION_CHARACTERS = 1000;

export const Question = z
  .string("must be text")
  .trim()
  .min(1, "is empty; type what you want to know")
  .max(MAX_QUESTION_CHARACTERS, `is longer than ${MAX_QUESTION_CHARACTERS} characters; shorten it`);

export const Source = SearchResult.extend({
  cautions: z.array(z.string()).optional().describe("Why the mail may not be what it seems."),
});
export type Source = z.output<typeof Source>;

export const Answer = z.object({
  id: z.string(),
  status: z.enum(["answered", "unknown"]),
  answer: z.string(),
  sources: z.array(Source).describe("The mails that the answer cites or, without an answer, the closest ones."),
  turns: z.number().describe("Model calls."),
  ms: z.number(),
  model: z.string(),
  proposal: Proposal.optional().describe("Only if the question allowed `proposals`."),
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
  conversation: z
    .string()
    .regex(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits or hyphens")
    .optional()
    .describe("Lists the answer under this id, which you may make up. The default is that of `follows`, or a new one."),
  proposals: z.boolean().optional().describe("Lets a capable model propose a brief, watch, draft, file or correction."),
});
export type AskRequest = z.input<typeof AskRequest>;

/** What a bot remembers about a chat message or a conversation. */
export const ChatLink = z.object({ answerId: z.string().nullable() });
export type ChatLink = z.output<typeof ChatLink>;

export const Claim = z.object({ claimed: z.boolean() });
