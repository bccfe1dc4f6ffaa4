// How much a model is shown and may say. What no setting fixes follows the model's size.
import type { Settings } from "../core/settings.ts";
import type { ChatModel } from "../models/client.ts";

export interface SizedLimits {
  /** Of the mail in the first prompt. A question after one fact gets less, and a later search a third. */
  evidenceTokens: number;
  shownMails: number;
  answerWords: number;
  maxSources: number;
  /** Whether the model is shown a hint at the answer. */
  hints: boolean;
}

export interface Limits extends Partial<SizedLimits> {
  maxTurns: number;
  deadlineSeconds: number;
  /** Below this confidence an answer is withheld. */
  minConfidence?: number;
}

const LARGE: SizedLimits = { evidenceTokens: 2600, shownMails: 20, answerWords: 120, maxSources: 8, hints: false };
const SIZES: [belowParameters: number, SizedLimits][] = [
  [2.5e8, { evidenceTokens: 800, shownMails: 6, answerWords: 60, maxSources: 4, hints: true }],
  [2.5e9, { evidenceTokens: 1500, shownMails: 14, answerWords: 120, maxSources: 8, hints: true }],
  [6e9, { evidenceTokens: 2000, shownMails: 16, answerWords: 120, maxSources: 8, hints: false }],
];

export const limitsOf = (settings: Settings): Limits => ({
  evidenceTokens: settings.POSTBAG_EVIDENCE_TOKENS,
  shownMails: settings.POSTBAG_SHOWN_MAILS,
  answerWords: settings.POSTBAG_ANSWER_WORDS,
  maxSources: settings.POSTBAG_MAX_SOURCES,
  hints: settings.POSTBAG_HINTS === "off" ? false : undefined,
  maxTurns: settings.POSTBAG_MAX_TURNS,
  deadlineSeconds: settings.POSTBAG_DEADLINE_SECONDS,
  minConfidence: settings.POSTBAG_MIN_CONFIDENCE,
});

/** A model that does not tell its size is a hosted one, and those are large. */
export const limitsBySize = ({ parameters = Infinity }: Pick<ChatModel, "parameters">): SizedLimits =>
  SIZES.find(([below]) => parameters < below)?.[1] ?? LARGE;

export const withDefaults = (limits: Limits, defaults: SizedLimits): SizedLimits => ({
  evidenceTokens: limits.evidenceTokens ?? defaults.evidenceTokens,
  shownMails: limits.shownMails ?? defaults.shownMails,
  answerWords: limits.answerWords ?? defaults.answerWords,
  maxSources: limits.maxSources ?? defaults.maxSources,
  hints: limits.hints ?? defaults.hints,
});
