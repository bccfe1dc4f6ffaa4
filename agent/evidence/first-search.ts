// Searches for the question itself before the model is called, so that most questions take one model call.
import { loadMessages, type Message } from "../../indexer/message.ts";
import { analyse } from "../../indexer/retrieval/ranking/analysis.ts";
import { bestPassages } from "../../indexer/retrieval/ranking/passages.ts";
import type { Excerpt } from "../../indexer/retrieval/reading/pages.ts";
import { type Found, search } from "../../indexer/retrieval/search/search.ts";
import { termsOf } from "../../indexer/text/terms.ts";
import type { Exchange } from "../episode.ts";
import { withoutMarks } from "../reply.ts";
import type { ToolContext } from "../tools/tool.ts";
import { type Lead, leadsOf, mergeLeads, withThreads } from "./leads.ts";
import { partsOfQuestion } from "./question-parts.ts";
import { selectEvidence } from "./select.ts";
import { signatureLeads } from "./signatures.ts";

const RETRIEVED_MAILS = 10;
/** Of the earlier questions, and half as many of the last answer. */
const MAX_CONTEXT_CHARACTERS = 300;
const CONTEXT_EXCHANGES = 2;
/** What the mails weigh that these bring, beside 1 for those of the question by itself. */
const SHARE = { weak: 0.2, part: 0.8, inContext: 1, claim: 1, previousSource: 0.5, listedMail: 0.15, openMail: 0.15 };
/** By itself, "what was the prize?" finds only mails with a cross-encoder logit below this. A few of them are kept. */
const WEAK = { relevance: -5, keptMails: 2 };
/** The whole budget is for lists, counts, summaries and conversations. */
const SHARE_FOR_A_FACT = 0.7;

export interface Conversation {
  question: string;
  /** The earliest comes first. */
  exchanges: Exchange[];
  /** The ids of the mails behind the last answer. */
  sourceIds: string[];
  /** What the asker takes to be the answer. */
  claim: string | undefined;
}

export interface FirstSearch extends Pick<Found, "query" | "listing" | "agenda"> {
  /** The best mails of all its searches, the best first. */
  hits: { message: Message }[];
  /** What the model is shown with the question. */
  excerpts: Excerpt[];
}

/** The mails that the previous answer rests on, at their passages for the new question. */
async function previousSources({ archive, asker }: ToolContext, conversation: Conversation): Promise<Lead[]> {
  const { question, exchanges, sourceIds } = conversation;
  const weights = new Map([
    ...termsOf(exchanges.at(-1)?.question ?? "").map((term) => [term, 0.1] as const),
    ...termsOf(question).map((term) => [term, 1] as const),
  ]);
  return (await loadMessages(archive.db, asker.scope, sourceIds)).map((message) => {
    const analysis = analyse(message);
    const weight = SHARE.previousSource / Math.sqrt(sourceIds.length);
    return { message, analysis, passages: bestPassages(analysis, weights, 2), weight };
  });
}

function withContext({ question, exchanges }: Conversation): string {
  const latest = exchanges.slice(-CONTEXT_EXCHANGES);
  const asked = latest.map((exchange) => exchange.question).join(" ");
  const answer = withoutMarks(latest.at(-1)?.answer ?? "").slice(0, MAX_CONTEXT_CHARACTERS / 2);
  // Without its colons, the earlier text cannot bind this search with an operator.
  return `${question} ${`${asked.slice(-MAX_CONTEXT_CHARACTERS)} ${answer}`.replaceAll(":", " ")}`.trim();
}

/** A count or a list needs every listed mail, and "the last" only the first of them. */
const listedIds = ({ listing, query }: Found): string[] =>
  listing?.messages.slice(0, query.form === "fact" && query.order ? 2 : undefined).map(({ id }) => id) ?? [];

const leadsAmong = ({ hits }: Found, ids: string[], weight: number): Lead[] =>
  hits.filter(({ message }) => ids.includes(message.id)).map((hit) => ({ ...hit, weight }));

const isWeak = ({ hits: [best], listing, agenda }: Found): boolean =>
  !listing && !agenda && (best?.relevance ?? 0) < WEAK.relevance;

/** No rule tells a follow-up from a new topic. The question is searched both ways, and the model sees the best of each. */
export async function firstSearch(context: ToolContext, conversation: Conversation): Promise<FirstSearch> {
  const { archive, asker, limits, signal } = context;
  const { question, exchanges, claim } = conversation;
  const find = (text: string): Promise<Found> => search(archive, asker, { text, signal });
  const asked = exchanges.length ? withContext(conversation) : undefined;
  const [alone, inContext, claimed, ...parts] = await Promise.all([
    find(question),
    asked ? find(asked) : undefined,
    claim ? find(`${asked ?? question} ${claim.replaceAll(":", " ")}`) : undefined,
    ...partsOfQuestion(question).map(find),
  ]);

  const { query, listing, agenda } = alone;
  const open = agenda?.events ? [] : (agenda?.ids ?? []);
  const weighed = (found: Found | undefined, share: number): Lead[] => leadsOf(found?.hits ?? [], query.form, share);
  const leads = mergeLeads([
    ...(inContext && isWeak(alone) ? weighed(alone, SHARE.weak).slice(0, WEAK.keptMails) : weighed(alone, 1)),
    ...weighed(inContext, SHARE.inContext),
    ...weighed(claimed, SHARE.claim),
    ...parts.flatMap((part) => weighed(part, SHARE.part)),
    ...leadsAmong(alone, listedIds(alone), SHARE.listedMail),
    ...leadsAmong(alone, open, SHARE.openMail),
    ...(await signatureLeads(context, inContext ?? alone)),
    ...(await previousSources(context, conversation)),
  ]);
  const evidenceTokens =
    limits.evidenceTokens * (query.form === "fact" && !inContext && !open.length ? SHARE_FOR_A_FACT : 1);
  // What is open is a list of mails, whose threads would only take their places.
  const withMates = open.length ? leads : await withThreads(archive.db, asker.scope, leads, query.form);
  const ranked = inContext || parts.length ? leads : alone.hits;
  return {
    query,
    listing,
    agenda,
    hits: ranked.slice(0, RETRIEVED_MAILS).map(({ message }) => ({ message })),
    excerpts: selectEvidence(withMates, { ...limits, evidenceTokens }),
  };
}
