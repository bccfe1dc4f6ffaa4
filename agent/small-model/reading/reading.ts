// The second half of the check: the words are in the mail, but does the mail say what the answer says?
import type { Encoders } from "../../../indexer/retrieval/encoders.ts";
import { type Claim, claimsIn } from "./claims.ts";
import { type Evidence, premiseFor } from "./evidence.ts";
import { leaningOf } from "./leaning.ts";
import { compareNegation } from "./negation.ts";
import type { Polar } from "./points.ts";
import { isOfWrongKind, misreadsHeader } from "./question-type.ts";
import { extractedAnswers, rivalNearness, staleness } from "./rivals.ts";

/** The points after these are checked only for their words and negations, which bounds the time of a check. */
const MAX_CLOSELY_READ_POINTS = 12;
/** An answer of more words or points than this is no single fact, so an extractive model cannot find it. */
const MAX_FACT_WORDS = 25;
const MAX_FACT_POINTS = 2;
const MIN_STATEMENT_WORDS = 3;
const VERB = /\b(is|are|was|were|has|have|had|will|would|not|no|\p{Ll}+ed)\b/u;

/**
 * Signs that an answer misreads its mail, each at most 1, with their weights in the log-odds that it does. The weights
 * are a logistic regression on right answers and their wrong twins. The last four signs are rules that were too rare to
 * fit, and are set so that each is enough by itself.
 */
const WEIGHTS = {
  contradicted: 1,
  meanContradicted: 4,
  addsNegation: 1.4,
  dropsNegation: 1,
  wrongYesOrNo: 0.6,
  unmatchedWords: 1.6,
  rivalNearness: 3.3,
  extracted: -1.2,
  rivalExtracted: 0.7,
  rivalShare: 1.5,
  superseded: 5.5,
  replaced: 5.5,
  misreadsHeader: 5.5,
  wrongKind: 5.5,
};
const BIAS = -3.4;

export type Signals = Partial<Record<keyof typeof WEIGHTS | "entailed", number>>;

export interface ReadPoint {
  text: string;
  /** The mails that it cites. */
  evidence: Evidence[];
  /** The share of what it adds to the question that those mails do not hold. */
  unmatched: number;
}

export interface Reading {
  encoders: Encoders;
  question: string;
  /** The claims of the question, and those of the earlier questions that it follows. */
  asked: Claim[];
  topic: Claim[];
  polar: Polar | undefined;
  points: ReadPoint[];
  evidence: Evidence[];
  /** The shown mails of the same threads that came after the cited ones. */
  later: Evidence[];
}

/** An entailment model can judge a statement, but not a bare fact or a list of them. */
function isStatement(text: string): boolean {
  const words = text.replace(/\(.*?\)/g, "").split(" ");
  const isProse = (word: string): boolean => /^\p{Ll}+\W?$/u.test(word) && !/^(at|in|on|and|the|[ap]m)\W?$/.test(word);
  const isList = /^[^,]{1,50}(, [^,]{1,50})+ and [^,]+$/.test(text) && !VERB.test(text);
  return words.filter(isProse).length >= MIN_STATEMENT_WORDS && !isList;
}

async function signalsOfPoint(reading: Reading, point: ReadPoint, readsClosely: boolean): Promise<Signals> {
  const { text, evidence, unmatched } = point;
  const { encoders, asked, later, points } = reading;
  const premise = premiseFor(evidence, claimsIn(text), asked);
  const negation = compareNegation(text, premise.matches);
  const isShort = points.length <= MAX_FACT_POINTS;
  const byWords = {
    ...negation,
    unmatchedWords: unmatched,
    rivalNearness: readsClosely ? rivalNearness(evidence, asked, text) : 0,
    // A longer answer tells a story, in which old values have their place.
    ...(isShort && staleness({ evidence, later }, reading, text)),
  };
  if (!isStatement(text)) return byWords;
  const entailment = readsClosely ? await encoders.entailment?.(premise.text, text) : undefined;
  return { ...byWords, ...(entailment ?? { contradicted: Math.max(negation.addsNegation, negation.dropsNegation) }) };
}

/** Each sign at its strongest in any point, and those that are about the answer as a whole. */
export async function signalsOf(reading: Reading): Promise<{ signals: Signals; ofPoints: Signals[] }> {
  const { encoders, points, polar, evidence } = reading;
  const ofPoints = await Promise.all(
    points.map((point, index) => signalsOfPoint(reading, point, index < MAX_CLOSELY_READ_POINTS)),
  );
  const signals: Signals = {};
  for (const [name, value] of ofPoints.flatMap(Object.entries) as [keyof Signals, number][])
    signals[name] = (name === "entailed" ? Math.min : Math.max)(signals[name] ?? value, value);
  const contradictions = ofPoints.flatMap(({ contradicted }) => contradicted ?? []);
  signals.meanContradicted = contradictions.reduce((sum, each) => sum + each / contradictions.length, 0);

  const answer = points.map(({ text }) => text).join(" ");
  const isFact = points.length <= MAX_FACT_POINTS && answer.split(" ").length <= MAX_FACT_WORDS;
  signals.misreadsHeader = Number(misreadsHeader(evidence, reading, answer));
  signals.wrongKind = Number(isOfWrongKind(reading, answer));
  if (polar) signals.wrongYesOrNo = (polar.isYes ? -1 : 1) * (await leaningOf(reading, polar.statement));
  else if (isFact && encoders.extractor)
    Object.assign(signals, await extractedAnswers(encoders.extractor, evidence, reading, answer));
  return { signals, ofPoints };
}

/** The probability that the mail says what the answer says. */
export function supportOf(signals: Signals): number {
  const logOdds = Object.entries(WEIGHTS).reduce(
    (sum, [name, weight]) => sum + weight * (signals[name as keyof Signals] ?? 0),
    BIAS,
  );
  return 1 / (1 + Math.exp(logOdds));
}
