// The probability that SmolLM2-360M's answer is right: a logistic regression that was fitted on its training answers.
import type { Hit } from "../../indexer/retrieval/ranking/rank.ts";
import { termsOf } from "../../indexer/text/terms.ts";
import type { ChatModel, Completion } from "../../models/client.ts";
import type { Hint } from "./hints.ts";
import type { CheckResult } from "./reading/check.ts";

/** The cross-encoder's logits run from about -11 to 11. */
const RELEVANCE_SCALE = 10;
const LOWEST_LOGPROB = -5;

const WEIGHTS = {
  bias: -2,
  /** The mean and the lowest log-probability of the answer's tokens. */
  meanLogprob: 0.7,
  leastLogprob: 0.95,
  /** The cross-encoder's score, from -1 to 1, of the best mail found and of the best one cited. */
  bestRelevance: -0.25,
  citedRelevance: 1.8,
  /** The log-odds that the sources bear the answer out, and whether the model had cited others. */
  support: 0.5,
  miscited: -0.15,
  /** The probability of the hint, in one of these two: by whether the answer holds it. */
  hintTaken: 1.55,
  hintRefused: -1,
};
type Features = typeof WEIGHTS;

export const isFittedOn = ({ name }: Pick<ChatModel, "name">): boolean => /SmolLM2-360M-Instruct/i.test(name);

function logitOf(probability: number): number {
  const clamped = Math.min(0.99, Math.max(0.01, probability));
  return Math.log(clamped / (1 - clamped));
}

/** The log-probabilities of the tokens inside the reply's first string value, which is the answer's text. */
function answerLogprobs(tokens: NonNullable<Completion["logprobs"]>): number[] {
  const [whole = "", value = ""] =
    tokens
      .map(({ token }) => token)
      .join("")
      .match(/^[^:]*:\s*"((?:[^"\\]|\\.)*)/) ?? [];
  let end = 0;
  return tokens.flatMap(({ token, logprob }) => {
    end += token.length;
    return end > whole.length - value.length && end - token.length < whole.length
      ? [Math.max(LOWEST_LOGPROB, logprob)]
      : [];
  });
}

function hintFeatures(hint: Hint | undefined, answer: string): Pick<Features, "hintTaken" | "hintRefused"> {
  const probability = hint?.probability ?? 0;
  const said = new Set(termsOf(answer));
  const isTaken = hint?.spans.every((span) => termsOf(span).some((term) => said.has(term)));
  return { hintTaken: isTaken ? probability : 0, hintRefused: isTaken ? 0 : probability };
}

interface Signs {
  answer: string;
  logprobs: Completion["logprobs"];
  hits: Hit[];
  /** The ids of the mails that match by people and dates, which the cross-encoder does not read, and so underrates. */
  listed: string[];
  hint: Hint | undefined;
  check: CheckResult;
}

/** It is 1 where the server gives no log-probabilities. */
export function confidenceOf({ answer, logprobs: tokens, hits, listed, hint, check }: Signs): number {
  const logprobs = answerLogprobs(tokens ?? []);
  if (!logprobs.length) return 1;
  function bestRelevance(ids: string[]): number {
    const logits = hits.flatMap(({ message, relevance }) => (ids.includes(message.id) ? (relevance ?? []) : []));
    if (ids.some((id) => listed.includes(id))) logits.push(0);
    return logits.length ? Math.max(...logits) / RELEVANCE_SCALE : 0;
  }
  const features: Features = {
    bias: 1,
    meanLogprob: logprobs.reduce((sum, logprob) => sum + logprob) / logprobs.length,
    leastLogprob: Math.min(...logprobs),
    bestRelevance: bestRelevance([...listed, ...hits.map(({ message }) => message.id)]),
    citedRelevance: bestRelevance(check.sources.map(({ message }) => message.id)),
    support: logitOf(check.support),
    miscited: Number(check.flaw === "miscited"),
    ...hintFeatures(hint, answer),
  };
  const logOdds = Object.entries(WEIGHTS).reduce(
    (sum, [name, weight]) => sum + weight * features[name as keyof Features],
    0,
  );
  return 1 / (1 + Math.exp(-logOdds));
}
