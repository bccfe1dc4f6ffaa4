import type { z } from "zod";
import { PostbagError } from "../../core/errors.ts";
import type { PersonApi } from "../api/person.ts";
import type { Card } from "../card.ts";
import type { Posted, ReplyTarget, Sender } from "../platform.ts";
import type { Work } from "./jobs.ts";

/** What a handler is given while it works on one person's job. */
export interface JobContext extends Pick<Work, "key" | "platform" | "isRetry" | "signal" | "follow"> {
  sender: Sender;
  api: PersonApi;
  origin: ReplyTarget;
  /** Shows the job's one private reply: posted the first time, and edited after that. */
  show(card: Card): Promise<Posted>;
  /** Puts a card in place of the message that was pressed or, where that cannot be done, shows it. */
  replace(card: Card): Promise<unknown>;
}

export interface Command {
  /** The command's line in the help. */
  usage?: string;
  /** The pattern's groups are the arguments of `run`. */
  pattern: RegExp;
  /** The last argument is a `query`, which a sentence is not taken for, or a `text` that is kept as it was typed. */
  takes?: "query" | "text";
  /** Running the command twice would do harm, so it is not tried again after a restart. */
  isOnce?: boolean;
  /** Returns the reply, unless it has shown that itself. */
  run(context: JobContext, ...values: (string | undefined)[]): Promise<Card | undefined>;
}

/**
 * What buttons do. A button's action is its handler's name and the arguments, joined by colons. Anyone who sees a button
 * can press it, so each asks the API afresh as the one who did.
 */
export type Presses = Record<string, (context: JobContext, ...values: string[]) => Promise<unknown>>;

/** Checks what a person has typed. The error is a sentence that starts with `subject`. */
export function checked(schema: z.ZodType<string>, typed: string, subject: string): string {
  const { data, error } = schema.safeParse(typed);
  if (error) throw new PostbagError("invalid", `${subject} ${error.issues[0]?.message}.`);
  return data;
}
