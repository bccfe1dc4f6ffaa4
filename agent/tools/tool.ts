import type { z } from "zod";
import type { Step } from "../../core/schemas.ts";
import type { Asker } from "../../core/scope.ts";
import type { Message } from "../../indexer/message.ts";
import type { Archive } from "../../indexer/retrieval/search/search.ts";
import type { PromptLimits } from "../../models/prompts.ts";
import type { Delivered } from "../episode.ts";
import type { Limits } from "../limits.ts";
import type { RetrievedContext } from "../retrieved-context.ts";

/** The scope comes with the asker, and no argument of a call can reach it. */
export interface ToolContext {
  archive: Archive;
  asker: Asker;
  retrievedContext: RetrievedContext;
  limits: Limits & PromptLimits;
  signal: AbortSignal;
  onStep(step: Step): void;
  extraTool?: Tool | undefined;
}

export interface Tool<Arguments = unknown> {
  name: string;
  description: string;
  schema: z.ZodType<Arguments>;
  /** Text for the model to read. It changes nothing but the retrieved context. */
  run(values: Arguments, context: ToolContext): Promise<string>;
  /** For an episode's extra tool: when to call it, said again after the first search's mails. */
  reminder?: string;
  /** What the asker gets, once a call of an episode's extra tool has settled that. The episode then ends. */
  delivered?: Delivered;
  /** For demonstrations: calls that may lead to the answer, made only of what the model has seen. */
  propose?(wanted: { question: string; answer: string; missing: Message[] }, context: ToolContext): Arguments[];
}
