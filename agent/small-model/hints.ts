// A small language model finds a fact less often than an extractive model does, and miscounts what a search has counted.
// It cannot write a list or a summary unaided. So it is given the probable answer as a hint.
import { type Message, topicOf } from "../../indexer/message.ts";
import type { Excerpt } from "../../indexer/retrieval/reading/pages.ts";
import { formOf } from "../../indexer/retrieval/search/intent.ts";
import type { Found } from "../../indexer/retrieval/search/search.ts";
import type { RawAnswer } from "../episode.ts";
import { oneLine } from "../evidence/layout.ts";
import type { RetrievedContext } from "../retrieved-context.ts";
import type { ToolContext } from "../tools/tool.ts";
import { extractiveSummary } from "./extractive-summary.ts";
import { listOfMails } from "./mail-list.ts";
import { asksYesOrNo } from "./question.ts";
import { mayCountMails } from "./reading/arithmetic.ts";
import { evidenceOf } from "./reading/evidence.ts";
import { leaningOf } from "./reading/leaning.ts";
import { statementOf } from "./reading/points.ts";
import { headerAskedFor } from "./reading/question-type.ts";
import { likeliestSpan } from "./spans.ts";

/** On training questions, the answer was in a mail that ranked below these for one question in fifty. */
const READ_MAILS = 2;
/** The relevance of a mail that the cross-encoder passed over, which is about its lowest, and of any mail without one. */
const RELEVANCE = { passedOver: -10, unknown: 0 };
/** Below this probability, half of the training questions had no answer. */
const MIN_SPAN_PROBABILITY = 0.4;
/** How often a right span holds all of a list. */
const WHOLE_LIST = 0.8;
/** How clearly a mail must say yes or no, from 0 to 1. */
const MIN_LEANING = 0.8;
/** From this probability on, nine spans in ten were right. */
const CLEAR_PROBABILITY = 0.85;
/** Beside a clear hint. With only one, training questions lost 2 points of evidence. */
const KEPT_MAILS = 2;
/** Roughly how often a hint is right that comes from an exact search, the best match's header, a leaning, or several points. */
const PROBABILITY = { listed: 0.9, bestMatch: 0.65, leaning: 0.8, points: 0.75 };
/** Of a list or a summary. */
const MOST = { words: 120, points: 8 };
const SEPARATORS = { list: "; ", summary: "\n" };

export interface Hint {
  /** One for each part of the question, or for each point of a list or a summary. */
  spans: string[];
  messageIds: string[];
  /** What the spans are the points of, if anything. Each then cites the mail that has its place in `messageIds`. */
  pointsOf?: keyof typeof SEPARATORS;
  /** That all of its spans are right. */
  probability: number;
}

/** A question, or one part of it, with what was found for it. */
export interface Clause {
  text: string;
  found: Found;
}

/** The likeliest span in the best mails. */
async function fromText(
  { archive: { extractor, reranker }, retrievedContext }: ToolContext,
  { text, found: { hits, query } }: Clause,
  ranked: Excerpt[],
): Promise<Hint | undefined> {
  const unread = reranker ? RELEVANCE.passedOver : RELEVANCE.unknown;
  const mails = ranked.slice(0, READ_MAILS).map((excerpt) => ({
    ...excerpt,
    relevance: hits.find(({ message }) => message.id === excerpt.message.id)?.relevance ?? unread,
  }));
  const span = extractor && (await likeliestSpan(extractor, text, mails, retrievedContext.owner));
  if (!span) return undefined;
  const probability = span.probability * (query.form === "list" ? WHOLE_LIST : 1);
  return probability < MIN_SPAN_PROBABILITY
    ? undefined
    : { spans: [span.text], messageIds: [span.message.id], probability };
}

/** A yes or a no, where the best mail clearly says one. */
async function fromLeaning(
  { archive, retrievedContext }: ToolContext,
  question: string,
  best: Excerpt | undefined,
): Promise<Hint | undefined> {
  if (!best) return undefined;
  const evidence = [
    evidenceOf(retrievedContext, { handle: 1, message: best.message, headings: [], texts: [best.text], cautions: [] }),
  ];
  const leaning = await leaningOf({ encoders: archive, evidence, topic: [] }, statementOf(question));
  if (Math.abs(leaning) < MIN_LEANING) return undefined;
  return { spans: [leaning > 0 ? "Yes" : "No"], messageIds: [best.message.id], probability: PROBABILITY.leaning };
}

/** The hint for a summary, and for a list of the mails that an exact search has found. */
function fromPoints(
  { limits }: ToolContext,
  { text, found }: Clause,
  excerpts: Excerpt[],
  pointsOf: keyof typeof SEPARATORS,
): Hint | undefined {
  const within = {
    answerWords: Math.min(limits.answerWords, MOST.words),
    maxSources: Math.min(limits.maxSources, MOST.points),
  };
  const points =
    pointsOf === "summary"
      ? extractiveSummary(found, excerpts, within)
      : listOfMails(text, excerpts, found.listing, within.maxSources);
  if (!points.length) return undefined;
  const [spans, messageIds] = [points.map(({ text }) => text), points.map(({ message }) => message.id)];
  return { spans, messageIds, pointsOf, probability: PROBABILITY.points };
}

async function hintForClause(context: ToolContext, clause: Clause, excerpts: Excerpt[]): Promise<Hint | undefined> {
  const { text, found } = clause;
  const { hits, query, listing } = found;
  const shown = (messages: Message[]): Excerpt[] =>
    messages.flatMap(({ id }) => excerpts.find(({ message }) => message.id === id) ?? []);
  if (query.form === "count" && listing?.total && mayCountMails(text)) {
    const messageIds = shown(listing.messages).map(({ message }) => message.id);
    return { spans: [`${listing.total}`], messageIds, probability: PROBABILITY.listed };
  }
  // One span can hold a list that one mail gives, but not one that runs over the mails of an exact search.
  if (query.form !== "fact" && (query.form !== "list" || listing)) return undefined;

  const isListed = listing !== undefined && query.order !== undefined;
  const ranked = shown(isListed ? listing.messages.slice(0, 1) : hits.map(({ message }) => message));
  if (asksYesOrNo(text)) return fromLeaning(context, text, ranked[0]);
  const [field, message] = [headerAskedFor(text), ranked[0]?.message];
  if (!field || !message) return fromText(context, clause, ranked);
  const span = field === "date" ? context.retrievedContext.dayOf(message)?.toFormat("DDD") : message.from.name;
  const probability = isListed ? PROBABILITY.listed : PROBABILITY.bestMatch;
  return span ? { spans: [span], messageIds: [message.id], probability } : undefined;
}

/** Undefined unless every part has a hint, since one for half of a question would bring half of an answer. */
export async function hintFor(context: ToolContext, clauses: Clause[], excerpts: Excerpt[]): Promise<Hint | undefined> {
  const [first] = clauses;
  // A follow-up's search also has the form of the question before it, so the question's own words decide.
  const form = first && clauses.length === 1 ? formOf(first.text) : undefined;
  const points = first && (form === "list" || form === "summary") && fromPoints(context, first, excerpts, form);
  if (points) return points;
  // On training questions, the hint for "Did Kay sign, and when?" was wrong more often than right.
  if (clauses.length > 1 && clauses.some(({ text }) => asksYesOrNo(text))) return undefined;
  const hints = await Promise.all(clauses.map((clause) => hintForClause(context, clause, excerpts)));
  if (!hints.every((hint) => hint !== undefined)) return undefined;
  return {
    spans: [...new Set(hints.flatMap(({ spans }) => spans))],
    messageIds: [...new Set(hints.flatMap(({ messageIds }) => messageIds))],
    probability: hints.reduce((product, { probability }) => product * probability, 1),
  };
}

/** The hint as an answer that cites the shown mails by handle. */
export function asAnswer(
  { spans, messageIds, pointsOf }: Hint,
  shown: RetrievedContext,
  maxSources: number,
): RawAnswer {
  const texts = spans.map(oneLine);
  const points = texts.map((text, at) => `${text} [${shown.handlesOf(messageIds.slice(at, at + 1))}]`);
  return {
    text: pointsOf ? points.join(SEPARATORS[pointsOf]) : texts.join("; "),
    handles: shown.handlesOf(messageIds).slice(0, maxSources),
  };
}

const mayCorrect = (later: Message, earlier: Message): boolean =>
  topicOf(later.subject) === topicOf(earlier.subject) && (later.date ?? 0) > (earlier.date ?? 0);

/** Beside a clear hint, other mails only cost time and distract. The best ones stay, and those that may correct the hint. */
export function narrowedBy(hint: Hint | undefined, excerpts: Excerpt[]): Excerpt[] {
  if (!hint || hint.probability < CLEAR_PROBABILITY) return excerpts;
  const hinted = excerpts.map(({ message }) => message).filter(({ id }) => hint.messageIds.includes(id));
  return excerpts.filter(
    ({ message, rank = 0 }) =>
      rank < KEPT_MAILS || hinted.some((other) => other === message || mayCorrect(message, other)),
  );
}
