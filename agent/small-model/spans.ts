// Finds the answer to a question of fact as a span of the best mails: an extractive model proposes, and signals decide.
import { displayName } from "../../indexer/directory/names.ts";
import type { Person } from "../../indexer/directory/people.ts";
import type { Message } from "../../indexer/message.ts";
import type { Extractor } from "../../indexer/retrieval/encoders.ts";
import { termsOf } from "../../indexer/text/terms.ts";
import { mentionsIn } from "./reading/mentions.ts";
import { answerTypeOf } from "./reading/question-type.ts";
import { SPAN_SIGNALS, type SpanInput } from "./span-signals.ts";

const NAMED_RECIPIENTS = 3;
const MAX_FIELD_CHARACTERS = 120;
/** The extractive model reads less than this. */
const MAX_PASSAGE_CHARACTERS = 2000;
const MONTH_AND_DAY = String.raw`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?(?:st|nd|rd|th)?\b`;
const CLOCK = String.raw`\d\d?(?:[:.]\d\d ?(?:[ap]\.?m\b)?| ?[ap]\.?m\b)`;
/** What makes "Friday" into "Friday, May 3 at 9:30". */
const REST_OF_TIME = new RegExp(`^(?:,? (?:at |from |on )?(?:${MONTH_AND_DAY}|${CLOCK})){1,2}`, "i");

/** Not the "I" of "I-10", or of "Phase I's budget". */
const FIRST_PERSON = /\b(?:I(?:['’](?:m|ve|ll|d))?|me|my)\b(?![-'’])/gi;
const AFTER_NAME: Record<string, string> = { my: "'s", im: " is", ive: " has", ill: " will", id: " would" };

/** A mail as it is shown, with what the search knows of it. */
export interface ReadMail extends Pick<SpanInput["mail"], "relevance"> {
  message: Message;
  text: string;
}

export interface Span {
  text: string;
  message: Message;
  /** That it is the right answer. */
  probability: number;
}

const correspondentsOf = ({ from, to }: Message): string[] =>
  [from, ...to.slice(0, NAMED_RECIPIENTS)].map((person) => displayName(person).slice(0, MAX_FIELD_CHARACTERS));

/** The extractive model learned on prose about other people, so the header becomes a sentence, and "I" a name. */
function passageOf({ message, text }: ReadMail): string {
  const [sender, ...recipients] = correspondentsOf(message);
  const header = `${message.subject.slice(0, MAX_FIELD_CHARACTERS)}. ${sender} wrote to ${recipients.join(", ")}`;
  return `${header}: ${text}`.replace(/\s+/g, " ").slice(0, MAX_PASSAGE_CHARACTERS);
}

function inThirdPerson(question: string, asker: Person | undefined): string {
  const name = asker?.name.split(" ")[0];
  const endingOf = (word: string): string => AFTER_NAME[word.toLowerCase().replace(/['’]/, "")] ?? "";
  const text = name ? question.replace(FIRST_PERSON, (word) => name + endingOf(word)) : question;
  return `${text.replace(/[?.!]$/, "")}?`;
}

/** A day gets the time that follows it, and a correspondent's first name gets the surname. */
function completed({ text, question }: SpanInput, after: string, message: Message): string {
  if (question.type === "time") return text + (after.match(REST_OF_TIME)?.[0] ?? "");
  const [bearer, namesake] = correspondentsOf(message).filter((name) => name.startsWith(`${text} `));
  return question.type === "name" && bearer && !namesake ? bearer : text;
}

/** Every span that the extractive model proposes in these mails, which come best first. */
async function proposedSpans(
  extractor: Extractor,
  text: string,
  mails: ReadMail[],
  asker: Person | undefined,
): Promise<{ input: SpanInput; message: Message; text: string }[]> {
  const question = { terms: new Set(termsOf(text)), type: answerTypeOf(text) };
  const askerTerms = new Set(termsOf(asker?.name ?? "").filter(({ length }) => length > 1));
  const ofMails = mails.map(async (read, rank) => {
    const [{ message, relevance }, passage] = [read, passageOf(read)];
    const spans = await extractor(inThirdPerson(text, asker), passage);
    const answerable = spans.reduce((sum, { probability }) => sum + probability, 0);
    const mentioned = mentionsIn(passage);
    const mail = { rank, relevance, answerable };
    return spans.flatMap((span) => {
      const [start, terms] = [passage.indexOf(span.text), termsOf(span.text)];
      const end = start + span.text.length;
      if (start < 0 || !terms.length || !span.probability) return [];
      const mentions = mentioned.filter(({ at, text }) => at < end && at + text.length > start);
      const input = { ...span, question, asker: askerTerms, mail, before: passage.slice(0, start), terms, mentions };
      return { input, message, text: completed(input, passage.slice(end), message) };
    });
  });
  return (await Promise.all(ofMails)).flat();
}

const oddsOf = (input: SpanInput): number =>
  Math.exp(SPAN_SIGNALS.reduce((sum, { weight, value }) => sum + weight * Number(value(input)), 0));

/** Spans that share a word are taken for one answer, so their probabilities add up. */
export async function likeliestSpan(
  extractor: Extractor,
  question: string,
  mails: ReadMail[],
  asker: Person | undefined,
): Promise<Span | undefined> {
  const proposed = await proposedSpans(extractor, question, mails, asker);
  const spans = proposed.map((span) => ({ ...span, odds: oddsOf(span.input) }));
  const [best] = spans.sort((a, b) => b.odds - a.odds);
  if (!best) return undefined;
  const total = (some: typeof spans): number => some.reduce((sum, { odds }) => sum + odds, 0);
  const alike = spans.filter(({ input }) => input.terms.some((term) => best.input.terms.includes(term)));
  return { text: best.text, message: best.message, probability: total(alike) / (1 + total(spans)) };
}
