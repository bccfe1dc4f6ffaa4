import type { Answer, Source } from "../core/schemas.ts";
import type { Scope } from "../core/scope.ts";
import type { ChatMessage, Completion } from "../models/client.ts";

/** The model's own answer, before it is verified. */
export interface RawAnswer {
  /** Null for "I don't know". */
  text: string | null;
  handles: number[];
}

/** Why an answer was withheld: it cites a mail that was not shown, or has a value that was not. */
export type GroundingError = "unshown-source" | "unsupported";

/** One call of the model. */
export interface Turn extends Omit<Completion, "logprobs"> {
  /** "answer", or the first tool that it calls. Null if it was cut off or empty, or has a broken call. */
  tool: string | null;
  ms: number;
}

/** An earlier question of the conversation, with the answer that the asker got. */
export interface Exchange {
  question: string;
  answer: string;
}

export interface Delivered {
  status: "answered" | "unknown";
  answer: string;
  sources: Source[];
  proposal?: Answer["proposal"];
}

/** A mail as an episode refers to it. */
export interface MailReference {
  id: string;
  messageId: string;
}

/** One question from start to end. It is stored as JSON, so add fields only as optional ones. */
export interface Episode {
  id: string;
  question: string;
  /** The episode that this one continues. */
  follows: string | null;
  /** The ids of the mails behind the earlier answers, which this one's prompt repeats. */
  carried?: string[];
  scope: Scope;
  /** ISO 8601, in the asker's time zone. */
  askedAt: string;
  timeZone: string;
  model: string;
  promptVersion: string;
  /** Everything that the model read and wrote. */
  transcript: ChatMessage[];
  turns: Turn[];
  /** The first search's top ten. */
  retrieved: MailReference[];
  /** Handle 1 is the first. */
  shown: MailReference[];
  /** Null if the turns or the time ran out first. */
  said: RawAnswer | null;
  timedOut: boolean;
  flaw: GroundingError | null;
  delivered: Delivered;
  /** The mean log-probability of the tokens of a verified answer that has sources. */
  logprob?: number | undefined;
  searchMs: number;
  ms: number;
}

export const answerOf = ({ id, delivered, turns, ms, model }: Episode): Answer => ({
  id,
  ...delivered,
  turns: turns.length,
  ms,
  model,
});

/** The ids of the mails behind these handles. A handle that was never shown has none. */
export const idsOf = ({ shown }: Episode, handles: number[]): string[] =>
  handles.flatMap((handle) => shown[handle - 1]?.id ?? []);
