import * as z from "zod";
import { DeliveryPayload } from "../../core/assistant-schemas.ts";
import { AlertPayload } from "../../core/chat-schemas.ts";
import type { Logger } from "../../core/log.ts";
import { Feedback } from "../../core/schemas.ts";
import type { ApiAddress } from "../api/connection.ts";
import { type Platform, Posted, ReplyTarget } from "../platform.ts";

const Reply = z.object({ origin: ReplyTarget, posted: Posted.optional() });
/** `isPosting` is stored just before a message that was not asked for is sent. */
const Unasked = { isPosting: z.boolean().optional() };

/** What a bot can be asked to do. Jobs wait in the database across upgrades, so add fields only as optional ones. */
export const Job = z.discriminatedUnion("kind", [
  Reply.extend({ kind: z.literal("message"), text: z.string() }),
  /** The adapter's own reply to something that it cannot pass on. */
  Reply.extend({ kind: z.literal("hint"), text: z.string() }),
  Reply.extend({ kind: z.literal("press"), action: z.string() }),
  Reply.extend({
    kind: z.literal("reaction"),
    messageKey: z.string(),
    vote: Feedback.shape.vote,
    takenBack: z.boolean(),
  }),
  Reply.extend({ kind: z.literal("form"), answerId: z.string(), reason: z.string(), correction: z.string() }),
  Reply.extend({ kind: z.literal("watch"), run: z.number() }),
  Reply.extend({ kind: z.literal("welcome") }),
  AlertPayload.extend(Unasked),
  DeliveryPayload.extend(Unasked),
]);
export type Job = z.output<typeof Job>;
export type JobOf<Kind extends Job["kind"]> = Extract<Job, { kind: Kind }>;
export type PersonJob = Extract<Job, { origin: ReplyTarget }>;

/** What a bot has while it works on a job. */
export interface Work {
  key: string;
  platform: Platform;
  address: ApiAddress;
  log: Logger;
  /** Whether the job was taken over from a bot that did not finish it. */
  isRetry: boolean;
  /** Fires when the bot shuts down. */
  signal: AbortSignal;
  /** Stores the job as it now stands. */
  save(job: Job): Promise<void>;
  /** Queues a further job. */
  follow(key: string, job: Job): Promise<void>;
}

/** The form for a correction. An adapter opens it at once, because a platform allows that only in reply to the press. */
export const FORM = {
  title: "What was wrong?",
  fields: { reason: "What was wrong with the answer?", correction: "The right answer, if you know it" },
  maxCharacters: 500,
};

/** The answer that a button opens the form for, if it does. */
export const formFor = (action: string): string | undefined => action.match(/^correct:(.*)/)?.[1];
