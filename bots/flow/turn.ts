import type { PersonApi } from "../api/person.ts";
import type { Card, Origin, Platform, Posted, Sender } from "../platform.ts";
import type { Job } from "./jobs.ts";

/** One job of one person, while it is worked on. */
export interface Turn {
  key: string;
  platform: Platform;
  sender: Sender;
  api: PersonApi;
  origin: Origin;
  /** Whether it was taken over from a bot that did not finish it. */
  isRetry: boolean;
  /** Fires when the bot shuts down. */
  signal: AbortSignal;
  /** The turn's one private reply: posted the first time, and edited after that. */
  show(card: Card): Promise<Posted>;
  /** Queues a further job. */
  follow(key: string, job: Job): Promise<void>;
}
