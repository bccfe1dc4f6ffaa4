// The reasons to think that a span of a mail is the answer. The extractive model often marks a greeting, the asker's
// own name, or a name where a number was asked for, and it underrates answers that are not in the question's words.
import type { Mention } from "./reading/mentions.ts";
import type { AnswerType } from "./reading/question-type.ts";

const COURTESY = /\b(regards|thanks?|congrat\w+|hi|hello|dear|cheers)\b/i;
const SHAPES: Partial<Record<AnswerType, RegExp>> = {
  name: /name/,
  time: /date|weekday|time|number/,
  figure: /money|number|time/,
};

/** What the signals may look at. */
export interface SpanInput {
  question: { terms: Set<string>; type: AnswerType | undefined };
  /** The terms of the asker's own name. */
  asker: Set<string>;
  mail: {
    /** Its place among the mails that were read, from 0. */
    rank: number;
    /** The cross-encoder's logit. */
    relevance: number;
    /** The extractive model's probability that it holds any answer. */
    answerable: number;
  };
  text: string;
  /** The passage up to the span. */
  before: string;
  terms: string[];
  mentions: Mention[];
  /** The extractive model's probability of the span. */
  probability: number;
}

function isOfWrongType({ question: { type }, mentions }: SpanInput): boolean {
  const wanted = type && SHAPES[type];
  return wanted !== undefined && !mentions.some(({ shape }) => wanted.test(shape));
}

/** Each with its weight in the log-odds against "no span is the answer". docs/figures.md says how they were fitted. */
export const SPAN_SIGNALS: { name: string; weight: number; value(span: SpanInput): number | boolean }[] = [
  { name: "bias", weight: 1, value: () => 1 },
  {
    name: "share of its mail",
    weight: 0.72,
    value: ({ probability, mail }) => Math.log(probability / mail.answerable),
  },
  { name: "answerable", weight: 0.23, value: ({ mail }) => Math.log(mail.answerable) },
  { name: "rank", weight: -1.1, value: ({ mail }) => mail.rank },
  { name: "relevance", weight: 0.1, value: ({ mail }) => mail.relevance },
  { name: "wrong type", weight: -1.6, value: isOfWrongType },
  {
    name: "name, figure or date",
    weight: 1.7,
    value: ({ mentions, question }) => question.type !== "reason" && mentions.some(({ shape }) => shape),
  },
  {
    name: "echo",
    weight: -2.1,
    value: ({ terms, question }) => terms.filter((term) => question.terms.has(term)).length / terms.length,
  },
  { name: "asker", weight: -2.6, value: ({ terms, asker }) => terms.some((term) => asker.has(term)) },
  {
    name: "length of a reason",
    weight: 1.8,
    value: ({ question, terms }) => question.type === "reason" && Math.log(1 + terms.length),
  },
  {
    name: "half a name",
    weight: -0.57,
    value: ({ question, terms }) => question.type === "name" && terms.length === 1,
  },
  { name: "courtesy", weight: -1.7, value: ({ text }) => COURTESY.test(text) },
  { name: "day of a quoted mail", weight: -1.6, value: ({ before }) => before.endsWith(" wrote on ") },
  { name: "superseded", weight: -1.2, value: ({ mentions }) => mentions.some(({ isSuperseded }) => isSuperseded) },
];
