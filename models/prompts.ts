// An adapter works only with the prompt that it was trained with, so each run stores its prompt as data.
import type { Database } from "../core/database.ts";
import { findRow, insertMissing } from "../core/statements.ts";
import type { ToolSpec } from "./tool-calls.ts";

/** How much a model is shown and may say. */
export interface PromptLimits {
  contextTokens: number;
  /** Of the mail in one tool result. */
  evidenceTokens: number;
  shownMails: number;
  answerWords: number;
  maxSources: number;
  maxTurns: number;
}

export interface Prompt {
  /** A hash of the rest. */
  version: string;
  system: string;
  tools: ToolSpec[];
  limits: PromptLimits;
  /** The first search's mails stand in the question's message, and not in a tool's result, where a small model ignores them. */
  inlinesMail?: boolean;
}

export async function savePrompt(db: Database, prompt: Prompt): Promise<void> {
  await insertMissing(db, "prompts", [{ version: prompt.version, record: JSON.stringify(prompt) }]);
}

/** Undefined for a version from before tool calls, which cannot be served. */
export async function loadPrompt(db: Database, version = ""): Promise<Prompt | undefined> {
  const row = await findRow(db, "prompts", { version });
  return row && JSON.parse(row.record);
}
