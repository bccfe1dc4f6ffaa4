// How much a model is shown and may say. What no setting fixes follows the model's context window.
import type { Settings } from "../core/settings.ts";
import type { PromptLimits } from "../models/prompts.ts";

/** For a server that does not tell its window. Those are hosted ones, and few have less. */
const ASSUMED_CONTEXT_TOKENS = 32_768;
/** More evidence than this makes an answer slower, and hardly ever better. */
const MAX_EVIDENCE_TOKENS = 2600;
const TOKENS_PER_MAIL = 130;
const MAX_ANSWER_WORDS = 400;
const TOKENS_PER_TURN = 2048;
const TURNS = { fewest: 3, most: 8 };

export interface Limits extends Partial<PromptLimits> {
  deadlineSeconds: number;
  /** Below this confidence, a calibrated model's answer is withheld. */
  minConfidence?: number;
}

export const limitsOf = (settings: Settings): Limits => ({
  evidenceTokens: settings.POSTBAG_EVIDENCE_TOKENS,
  shownMails: settings.POSTBAG_SHOWN_MAILS,
  answerWords: settings.POSTBAG_ANSWER_WORDS,
  maxSources: settings.POSTBAG_MAX_SOURCES,
  maxTurns: settings.POSTBAG_MAX_TURNS,
  deadlineSeconds: settings.POSTBAG_DEADLINE_SECONDS,
  minConfidence: settings.POSTBAG_MIN_CONFIDENCE,
});

export function limitsForWindow(contextTokens = ASSUMED_CONTEXT_TOKENS): PromptLimits {
  const evidenceTokens = Math.min(MAX_EVIDENCE_TOKENS, Math.floor(contextTokens / 4));
  const shownMails = Math.ceil(evidenceTokens / TOKENS_PER_MAIL);
  return {
    contextTokens,
    evidenceTokens,
    shownMails,
    answerWords: Math.min(MAX_ANSWER_WORDS, Math.floor(contextTokens / 40)),
    maxSources: shownMails,
    maxTurns: Math.max(TURNS.fewest, Math.min(TURNS.most, Math.floor(contextTokens / TOKENS_PER_TURN))),
  };
}

export const withDefaults = (limits: Limits, defaults: PromptLimits): PromptLimits => ({
  contextTokens: defaults.contextTokens,
  evidenceTokens: limits.evidenceTokens ?? defaults.evidenceTokens,
  shownMails: limits.shownMails ?? defaults.shownMails,
  answerWords: limits.answerWords ?? defaults.answerWords,
  maxSources: limits.maxSources ?? defaults.maxSources,
  maxTurns: limits.maxTurns ?? defaults.maxTurns,
});

/** More than most tokenisers need, in any script. */
export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3);
