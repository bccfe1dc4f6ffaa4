// What the bots and the API say to each other, beyond questions and answers.
import * as z from "zod";
import { SearchResult } from "./mail-schemas.ts";
import { Answer, Feedback } from "./schemas.ts";
import { PLATFORM_NAMES } from "./settings/chat.ts";
import { RunView } from "./training-schemas.ts";

export const PlatformName = z.enum(PLATFORM_NAMES);
export type PlatformName = z.output<typeof PlatformName>;

/** In a grant, what stands before the name of a group. */
export const GROUP_PREFIX = "group:";

export const UserSummary = z.object({
  email: z.string(),
  admin: z.boolean(),
  timeZone: z.string().nullable(),
  mailboxes: z.array(z.string()).describe("Granted to them, or to one of their groups."),
  groups: z.array(z.string()),
  chatAccounts: z.record(z.string(), z.string()).describe("The id of their linked account on each chat platform."),
});
export type UserSummary = z.output<typeof UserSummary>;

export const OwnMailboxes = z.object({
  mailboxes: z.array(
    z.object({
      name: z.string(),
      messages: z.number(),
      newest: z.string().nullable().describe("The date of its newest mail."),
      importedAt: z.string().nullable().describe("When an import or a sync last reached it."),
      waiting: z.number().describe("Mails that are not searchable yet."),
      owned: z.boolean(),
      optedIn: z.boolean(),
    }),
  ),
});
export type OwnMailboxes = z.output<typeof OwnMailboxes>;

export const OwnAnswer = Answer.extend({
  question: z.string(),
  follows: z.string().nullable().describe("The answer that the question followed."),
  vote: Feedback.shape.vote.nullable(),
});
export type OwnAnswer = z.output<typeof OwnAnswer>;

export const CheckedCorrection = z.object({
  correction: z.string().nullable().describe("Null if your vote has none."),
  support: SearchResult.nullable().describe("The passage that supports it. Null if no mail of yours does."),
});
export type CheckedCorrection = z.output<typeof CheckedCorrection>;

export const LinkCode = z.object({ code: z.string(), expiresAt: z.string() });

export const LinkedAccounts = z.object({
  ids: z.array(z.string()),
  channels: z
    .record(z.string(), z.string())
    .describe("The channel of the direct messages with each, where it is known."),
});
export type LinkedAccounts = z.output<typeof LinkedAccounts>;

export const ConsoleLink = z.object({ url: z.string(), expiresAt: z.string() });

export const Overview = z.object({
  mailboxes: z.number(),
  messages: z.number(),
  unindexed: z.number(),
  liveModel: z.string().nullable().describe("Null while the model server is down."),
  votesSinceLastRun: z.number(),
  lastRun: RunView.nullable(),
});
export type Overview = z.output<typeof Overview>;

/** Something that a bot has promised to do. Only the bots read `payload`, except that the API writes those of alerts. */
export const ChatJob = z.object({ key: z.string().max(300), payload: z.unknown(), attempts: z.number() });
export type ChatJob = z.output<typeof ChatJob>;

export const NewChatJob = ChatJob.omit({ attempts: true }).extend({
  platform: PlatformName,
  account: z.string().max(100).optional().describe("Whose rate limit it counts towards."),
});
export type NewChatJob = z.output<typeof NewChatJob>;

export const Admission = z.object({ admission: z.enum(["taken", "repeat", "limited"]) });

export const AlertPayload = z.object({
  kind: z.literal("alert"),
  text: z.string(),
  /** A linked account's id, or an address on a platform that knows addresses. */
  recipient: z.string(),
});
export type AlertPayload = z.output<typeof AlertPayload>;
