// What the form of a question says about its answer: "who" wants a name, and "who sent" the sender's.
import { type Claim, factsIn, holds, isFirm } from "./claims.ts";
import type { Evidence } from "./evidence.ts";
import { isAmong, mentionsIn } from "./mentions.ts";
import { factsOf } from "./rivals.ts";

export type AnswerType = "name" | "time" | "figure" | "reason";

const QUESTION_WORD = /\b(?:whom?|whose|when|where|why|how|what|which)\b.*/is;
const FIGURE_NOUN = "number|ext(?:ension)?|amount|price|rate|total|volume|cost|percent(?:age)?";
const ANSWER_TYPES: [AnswerType, fromQuestionWord: RegExp][] = [
  ["name", /^who/i],
  ["time", /^(?:when|what (?:day|date|time|night))\b/i],
  ["reason", /^(?:why|how come|what (?:made|makes|caused))\b/i],
  ["figure", new RegExp(String.raw`^how (?:much|many|long|big)\b|^(?:\S+ ){0,5}(?:${FIGURE_NOUN})\b`, "i")],
];

/** A guess from the first question word, which is good enough to rank answers but not to refuse one. */
export function answerTypeOf(question: string): AnswerType | undefined {
  const asked = question.match(QUESTION_WORD)?.[0] ?? question;
  return ANSWER_TYPES.find(([, pattern]) => pattern.test(asked))?.[0];
}

const KINDS_ASKED_FOR: [question: RegExp, kinds: Claim["kind"][]][] = [
  [/^\W*(?:and )?(?:who|whom)\b/i, ["name"]],
  [/^\W*(?:and )?how (?:much|many)\b/i, ["figure"]],
  [/^\W*(?:and )?what(?:['’]s| is) (?:\S+ ){1,3}(?:(?:phone|cell|mobile|fax) number|extension)\b/i, ["figure"]],
];

/** Whether the answer is nothing but facts, and none is of the kind that the question asks for. */
export function isOfWrongKind({ question, asked }: { question: string; asked: Claim[] }, answer: string): boolean {
  const [, kinds] = KINDS_ASKED_FOR.find(([pattern]) => pattern.test(question)) ?? [];
  const added = mentionsIn(answer).filter((claim) => !isAmong(claim, asked));
  return (
    kinds !== undefined && added.length > 0 && added.every((claim) => isFirm(claim) && !kinds.includes(claim.kind))
  );
}

const SENDING = "sen[dt]|e-?mail(?:ed)?|wr[io]te|forward(?:ed)?|repl(?:y|ied)";
/** What people do by mail. "When did we last meet?" asks for a day in a mail's text. */
const TELLING =
  "hear|ask|tell|chase|remind|update|question|raise|mention|contact|respond|answer|follow up|bring up|get in touch";
const ASKS_FOR_SENDER = new RegExp(String.raw`^\W*(?:and )?who (?:first |last )?(?:${SENDING})\b.*\b(?:me|I)\b`, "i");
const ASKS_FOR_DAY_SENT = new RegExp(
  String.raw`^\W*(?:when|what da(?:y|te)) did (?:\S+ ){1,3}(?:(?:first|last) (?:${TELLING})|${SENDING})\b`,
  "i",
);

/** What a question wants of a mail's header, if anything: who sent it, or on which day. */
export const headerAskedFor = (question: string): "name" | "date" | undefined =>
  ASKS_FOR_SENDER.test(question) ? "name" : ASKS_FOR_DAY_SENT.test(question) ? "date" : undefined;

/** Whether the question is about who sent a mail or when, and the answer gives a name or a day from its text instead. */
export function misreadsHeader(
  evidence: Evidence[],
  { question, asked }: { question: string; asked: Claim[] },
  answer: string,
): boolean {
  const shape = headerAskedFor(question);
  const fact = factsOf(answer, mentionsIn(answer), asked).find(({ head }) => shape && head.shape === shape);
  const isOfSender = ({ mail: { message }, sent }: Evidence): boolean =>
    fact?.parts.some((part) => holds(factsIn(`${message.from.name} ${message.from.address}`, sent), part)) ?? true;
  return !evidence.some(isOfSender);
}
