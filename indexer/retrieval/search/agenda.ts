import type { Asker } from "../../../core/scope.ts";
import { DAY_MS } from "../../../core/time.ts";
import type { Occurrence } from "../../calendar/occurrences.ts";
import { isReply, loadMessages, type Message, topicOf } from "../../message.ts";
import type { Archive } from "../archive.ts";
import { neighboursOf } from "../embeddings/nearest.ts";
import type { Embedder } from "../encoders.ts";
import { type Hit, rankCandidates } from "../ranking/rank.ts";
import type { TermWeights } from "./candidates.ts";
import { findMatches } from "./exact.ts";
import { type Need, needOf } from "./needs.ts";
import type { Query } from "./query.ts";
import { parseQuery } from "./syntax.ts";

/** From this strength on, a question is taken to have the need. */
const CLEAR_NEED = 2.6;
/** The calendar is short, and so is worth showing at less. */
const POSSIBLE_EVENTS = 1.1;
const [OPEN_DAYS, RECENT_DAYS, COMING_DAYS] = [30, 2, 14];
const [MAX_RANKED_MAILS, MAX_OCCURRENCES, MAX_INVITATIONS] = [60, 20, 6];
/** Ordinary hits that stay in front: these many at most, if the cross-encoder takes them for an answer. */
const KEPT_HITS = 3;
/** Where the question may be an ordinary one, these many stay in front whatever it says. */
const KEPT_IN_DOUBT = 5;
const WEIGHTS = { rank: 0.3, ageInDays: -0.12, asks: 1.5, opensThread: 0.7, likeness: 0.7 };

const REQUEST = "Could you please let me know? I need your answer or approval by Friday.";
const PROMISE = "I will send it to you by Friday. You will have it from me next week.";

/** `like` is a text that the mails which matter most are close to in meaning. */
const LISTS = {
  unanswered: { filters: "is:unanswered", like: REQUEST, name: "mails to the asker with no reply from them" },
  awaiting: { filters: "is:awaiting", like: REQUEST, name: "mails from the asker that nobody has replied to" },
  promised: { filters: "from:me -is:bulk", like: PROMISE, name: "mails from the asker" },
  recent: { filters: "-from:me -is:bulk", like: REQUEST, name: "mails from people" },
};

/** How many mails each need takes from each list. Embeddings hardly tell "who owes me" from "whom do I owe". */
const PLACES: Record<Exclude<Need, "events">, Partial<Record<keyof typeof LISTS, number>>> = {
  unanswered: { unanswered: 8, awaiting: 4 },
  awaiting: { awaiting: 6, unanswered: 7 },
  promised: { promised: 10 },
  recent: { recent: 8 },
};

export interface Agenda {
  /** Says what the mails are, and how many more there are of them. */
  heading: string;
  /** The likeliest first. They are all among the hits. */
  ids: string[];
  events?: Occurrence[];
}

interface Context extends Archive {
  asker: Asker;
  query: Query;
  weights: TermWeights;
  signal: AbortSignal | undefined;
}

async function hitsFor({ db, embedder, asker, query, weights }: Context, ids: string[], like?: string) {
  const messages = await loadMessages(db, asker.scope, ids);
  const neighbours = like && embedder ? await neighboursOf(db, embedder, asker.scope, like) : new Map();
  return { neighbours, hits: await rankCandidates(query, { messages, weights, neighbours, listing: undefined }) };
}

const asks = ({ analysis }: Hit): boolean =>
  analysis.sentences.some(({ text, quoted, file }) => !quoted && !file && /[?？؟](\s|$)/.test(text));

/** The same for the mails of one sender on one subject, of which a list shows only the best. */
export const senderAndTopicOf = ({ from, subject, id }: Message): string => `${from.address} ${topicOf(subject) || id}`;

/** The `limit` newest mails of a list that pass the filters in `dates`, with the most pressing first. */
export async function rankedList(context: Context, list: keyof typeof LISTS, dates: string, limit: number) {
  const { asker, signal } = context;
  const { filters, like } = LISTS[list];
  const matches = await findMatches(context, asker, parseQuery(`${filters} ${dates}`), { signal });
  const ids = matches.slice(0, limit).map(({ id }) => id);
  const { hits, neighbours } = await hitsFor(context, ids, like);
  const worthOf = (hit: Hit): number =>
    WEIGHTS.rank * hit.score +
    (WEIGHTS.ageInDays * (asker.now.toMillis() - (hit.message.date ?? 0))) / DAY_MS / (list === "promised" ? 3 : 1) +
    WEIGHTS.asks * Number(like === REQUEST && asks(hit)) +
    WEIGHTS.opensThread * Number(like === REQUEST && !isReply(hit.message.subject)) +
    WEIGHTS.likeness * (neighbours.get(hit.message.id)?.similarity ?? 0);
  return { hits: hits.sort((a, b) => worthOf(b) - worthOf(a)), total: matches.length };
}

async function listOf(context: Context, list: keyof typeof LISTS, places: number) {
  const { asker, query } = context;
  const { filters, name } = LISTS[list];
  const dayOf = (moment: number) => asker.now.plus(moment - asker.now.toMillis()).toISODate();
  const since = asker.now.minus({ days: list === "recent" ? RECENT_DAYS : OPEN_DAYS }).toMillis();
  // In "what did I promise for January", the time is not that of the mail.
  const when = query.when && (list === "recent" || (query.when.relative && query.when.start < since)) && query.when;
  const dates = when ? `after:${dayOf(when.start)} before:${dayOf(when.end)}` : `after:${dayOf(since)}`;
  const { hits, total } = await rankedList(context, list, dates, MAX_RANKED_MAILS);
  const keys = hits.map(({ message }) => senderAndTopicOf(message));
  const best = hits.filter(({ message }, at) => keys.indexOf(senderAndTopicOf(message)) === at).slice(0, places);
  return { hits: best, heading: `${best.length} of the ${total} ${name} (${filters} ${dates})` };
}

async function mailAgenda(context: Context, kind: keyof typeof PLACES) {
  const lists = [];
  for (const [list, places] of Object.entries(PLACES[kind]))
    lists.push(await listOf(context, list as keyof typeof LISTS, places));
  const placed = lists.flatMap(({ hits }) => hits.map((hit, at) => ({ hit, share: at / hits.length })));
  const hits = placed.sort((a, b) => a.share - b.share).map(({ hit }) => hit);
  return { hits, heading: `Among these are ${lists.map(({ heading }) => heading).join(", and ")}.` };
}

async function eventAgenda(context: Context) {
  const { db, asker } = context;
  const [first, next] = [asker.now.startOf("day"), asker.now.startOf("day").plus({ days: COMING_DAYS })];
  // Loaded only now, because the calendar's libraries take longer than a search.
  const { eventsBetween } = await import("../../calendar/events.ts");
  const all = await eventsBetween(db, asker.scope, { start: first.toMillis(), end: next.toMillis() }, first.zone.name);
  const events = all.slice(0, MAX_OCCURRENCES);
  const { hits } = await hitsFor(context, [...new Set(events.map(({ messageId }) => messageId))]);
  const which = events.length < all.length ? `The first ${events.length} of ${all.length} events` : "The events";
  return { events, hits: hits.slice(0, MAX_INVITATIONS), heading: `${which} in the next ${COMING_DAYS} days.` };
}

/** Puts the agenda's mails among the first hits, if the question asks for one. */
export async function withAgenda(
  context: Context & { embedder: Embedder },
  hits: Hit[],
): Promise<{ hits: Hit[]; agenda?: Agenda }> {
  const { need: kind, strength } = await needOf(context.embedder, context.query.text);
  if (!(strength >= (kind === "events" ? POSSIBLE_EVENTS : CLEAR_NEED))) return { hits };
  const { hits: listed, ...agenda } = await (kind === "events" ? eventAgenda(context) : mailAgenda(context, kind));
  if (!listed.length) return { hits };

  const isAnswer = ({ relevance = 0, message }: Hit): boolean => relevance > 0 && !message.autoReply;
  const isClear = strength >= CLEAR_NEED;
  const kept = isClear ? hits.slice(0, KEPT_HITS).filter(isAnswer) : hits.slice(0, KEPT_IN_DOUBT);
  const score = (kept.at(-1) ?? hits[0])?.score ?? 0;
  const first = [...kept, ...listed.map((hit) => ({ ...hit, score }))];
  const all = [...first, ...hits.map((hit) => ({ ...hit, score: Math.min(hit.score, score) }))];
  return {
    hits: all.filter((hit, at) => all.findIndex(({ message }) => message.id === hit.message.id) === at),
    agenda: { ...agenda, ids: listed.map(({ message }) => message.id) },
  };
}
