import { DateTime } from "luxon";
import { RetrievedContext } from "../../../agent/retrieved-context.ts";
import { claimsIn, factsIn, holds } from "../../../agent/small-model/reading/claims.ts";
import { evidenceOf } from "../../../agent/small-model/reading/evidence.ts";
import { claimsToCheck } from "../../../agent/small-model/reading/overlap.ts";
import { checkAgainstMail } from "../../../agent/small-model/reading/whole-mail.ts";
import type { Message } from "../../../indexer/message.ts";
import type { Encoders } from "../../../indexer/retrieval/encoders.ts";
import { termsOf } from "../../../indexer/text/terms.ts";
import { compare } from "../judge/comparison.ts";
import { compareAnswers } from "../judge/rules.ts";
import type { Draft } from "./teacher.ts";

const MIN_QUESTION_TERMS = 3;
const MAX_ANSWER_WORDS = 15;
const MIN_SHARE_IN_SOURCE = 0.5;
const DUPLICATE_OVERLAP = 0.7;

const OPEN_QUESTION = /\b(who|whom|whose|what|when|where|which|why|how)\b.*\?$/i;
/** Only someone with the mail in front of them would ask so. */
const ABOUT_THE_MAIL =
  /\b(th(e|is|at) (e-?mail|mail|message|sender|recipient|author|subject)|subject line|mail \d|the (first|second|third) (e-?)?mail)\b|\[\d+\]/i;
const ASKS_FOR = [
  { asks: /^how (much|many)\b/i, kinds: ["figure"] },
  { asks: /^who\b/i, kinds: ["name"] },
  { asks: /^when\b/i, kinds: ["date", "figure", "name"] },
];

export interface FilterContext {
  archive: Encoders;
  /** The mailbox's questions so far. */
  earlier: string[];
  /** Has the teacher answer a draft's question from its sources. */
  answerAgain(draft: Draft): Promise<string>;
}

export interface Filter {
  name: string;
  drops(draft: Draft, context: FilterContext): boolean | Promise<boolean>;
}

function overlap(a: string, b: string): number {
  const [first, second] = [new Set(termsOf(a)), new Set(termsOf(b))];
  return [...first].filter((term) => second.has(term)).length / new Set([...first, ...second]).size;
}

/** Whether these mails support an answer, by the reading rules. */
export async function supports(archive: Encoders, mails: Message[], { question, answer }: Draft): Promise<boolean> {
  const now = DateTime.fromMillis(Math.max(0, ...mails.map(({ date }) => date ?? 0)), { zone: "UTC" });
  return (await checkAgainstMail({ archive, question, history: [], now }, answer, mails)).passes;
}

/** The question must be about its sources, and the answer be of the kind that was asked for and supported by them. */
async function isUnsupported(draft: Draft, { archive }: FilterContext): Promise<boolean> {
  const { kind, question, answer, sources } = draft;
  if (sources.length < (kind === "list" || kind === "hop" ? 2 : 1)) return true;
  const shown = new RetrievedContext("UTC", []);
  for (const message of sources) shown.add({ message, text: message.text });
  const facts = shown.mails.map((mail) => evidenceOf(shown, mail).facts);
  const asked = claimsIn(question);
  const inSource = asked.filter((claim) => facts.some((each) => holds(each, claim)));
  const inventsName = asked.some((claim) => claim.kind !== "word" && !inSource.includes(claim));
  const given = claimsToCheck(question, answer) ?? [];
  const wrongKind = ASKS_FOR.some(
    ({ asks, kinds }) => asks.test(question) && !given.some(({ kind }) => kinds.includes(kind)),
  );
  if (inventsName || inSource.length < MIN_SHARE_IN_SOURCE * asked.length || wrongKind) return true;
  return !(await supports(archive, sources, draft));
}

/** A draft is counted under the first filter that drops it. */
export const FILTERS: Filter[] = [
  {
    name: "unnatural",
    drops: ({ question, answer }) =>
      !OPEN_QUESTION.test(question) ||
      ABOUT_THE_MAIL.test(question) ||
      new Set(termsOf(question)).size < MIN_QUESTION_TERMS ||
      answer.split(/\s+/).length > MAX_ANSWER_WORDS,
  },
  {
    name: "givenAway",
    drops({ question, answer }) {
      const [asked, claims] = [factsIn(question), claimsIn(answer)];
      return claims.filter((claim) => holds(asked, claim)).length > claims.length / 2;
    },
  },
  { name: "unsupported", drops: isUnsupported },
  {
    name: "duplicate",
    drops: ({ question }, { earlier }) => earlier.some((other) => overlap(question, other) >= DUPLICATE_OVERLAP),
  },
  {
    // Round-trip consistency. It comes last because it costs a call of the teacher.
    name: "notAnsweredAgain",
    async drops(draft, { answerAgain }) {
      const { question, answer } = draft;
      const again = await answerAgain(draft);
      return !(compareAnswers(question, answer, again) ?? compare(question, answer, again).isComplete);
    },
  },
];
