// Turns the hits of one or more searches into the mails worth showing, each with its chance of being needed.
import type { Database } from "../../core/database.ts";
import type { Scope } from "../../core/scope.ts";
import type { Message } from "../../indexer/message.ts";
import { type Analysis, analyse } from "../../indexer/retrieval/ranking/analysis.ts";
import { bestPassages, type Passage } from "../../indexer/retrieval/ranking/passages.ts";
import type { Hit } from "../../indexer/retrieval/ranking/rank.ts";
import { threadOf } from "../../indexer/retrieval/reading/threads.ts";
import type { Intent } from "../../indexer/retrieval/search/intent.ts";
import { termsOf } from "../../indexer/text/terms.ts";

const CONSIDERED_HITS = 20;
/**
 * Beside a best mail with a cross-encoder logit above this, those that rank too far behind to be reranked are left out. On
 * training questions, 1 in 190 of them was a source.
 */
const CLEAR_RELEVANCE = 2;
const THREADED_LEADS = 3;
const THREAD_MATES = 8;
const MATE_CHARACTERS = 5000;

/** An answer that draws on several mails needs more of those that rank lower, and more of each thread. */
const SPREAD: Record<Intent["form"], { temperature: number; laterMate: number; earlierMate: number }> = {
  fact: { temperature: 1.5, laterMate: 0.15, earlierMate: 0.05 },
  count: { temperature: 2, laterMate: 0.15, earlierMate: 0.15 },
  list: { temperature: 2.5, laterMate: 0.15, earlierMate: 0.15 },
  summary: { temperature: 3, laterMate: 0.4, earlierMate: 0.3 },
};

export interface Lead {
  message: Message;
  analysis: Analysis;
  /** The best comes first. A mail that only its thread has brought has none. */
  passages: Passage[];
  /** Roughly, the probability that the answer needs this mail. */
  weight: number;
  /** The ids of its thread's mails, oldest first, where that has been looked up. */
  thread?: string[];
}

const heaviestFirst = (leads: Iterable<Lead>): Lead[] => [...leads].sort((a, b) => b.weight - a.weight);

/** The softmax of the hits' scores, which together weigh `share`. */
export function leadsOf(hits: Hit[], form: Intent["form"], share = 1): Lead[] {
  const isClear = form === "fact" && (hits[0]?.relevance ?? 0) > CLEAR_RELEVANCE;
  const best = hits.slice(0, CONSIDERED_HITS).filter(({ relevance }) => !isClear || relevance !== undefined);
  const odds = best.map(({ score }) => Math.exp((score - (best[0]?.score ?? 0)) / SPREAD[form].temperature));
  const total = odds.reduce((sum, each) => sum + each, 0);
  return best.map((hit, at) => ({ ...hit, weight: (share * (odds[at] ?? 0)) / total }));
}

/** A mail that several searches found has the sum of their weights, and the best passage of each before the others. */
export function mergeLeads(leads: Lead[]): Lead[] {
  const merged = new Map<string, Lead>();
  for (const lead of heaviestFirst(leads)) {
    const earlier = merged.get(lead.message.id);
    if (!earlier) {
      merged.set(lead.message.id, lead);
      continue;
    }
    const passages = [earlier.passages.slice(0, 1), lead.passages.slice(0, 1), earlier.passages.slice(1)].flat();
    const distinct = passages.filter(({ start }, at) => passages.findIndex((other) => other.start === start) === at);
    const analysis = earlier.passages.length ? earlier.analysis : lead.analysis;
    const weight = earlier.weight + lead.weight;
    merged.set(lead.message.id, { ...lead, ...earlier, analysis, passages: distinct, weight });
  }
  return heaviestFirst(merged.values());
}

/** Adds the other mails of the best leads' threads, which may correct or complete them without sharing a word. */
export async function withThreads(db: Database, scope: Scope, leads: Lead[], form: Intent["form"]): Promise<Lead[]> {
  const { laterMate, earlierMate } = SPREAD[form];
  const threads: Message[][] = [];
  const mates: Lead[] = [];
  for (const { message, weight } of leads.slice(0, THREADED_LEADS)) {
    const isIn = ({ id }: Message): boolean => id === message.id;
    const thread = threads.find((known) => known.some(isIn)) ?? (await threadOf(db, scope, message));
    threads.push(thread);
    const [own, ids] = [thread.findIndex(isIn), thread.map(({ id }) => id)];
    for (const [at, mate] of thread.entries()) {
      const isNear = Math.abs(at - own) <= THREAD_MATES / 2 || at >= thread.length - THREAD_MATES / 2;
      const share = at === own ? 0 : at > own ? laterMate : earlierMate;
      if (!isNear) continue;
      const analysis = analyse(mate, MATE_CHARACTERS);
      mates.push({ message: mate, analysis, passages: [], weight: share * weight, thread: ids });
    }
  }
  return mergeLeads([...leads, ...mates]);
}

/** Leads for mails that are sorted by date. They keep that order, and each is worth its passage and little more. */
export function leadsInOrder(messages: Message[], words: string): Lead[] {
  const weights = new Map(termsOf(words).map((term) => [term, 1]));
  return messages.map((message, at) => {
    const analysis = analyse(message);
    return { message, analysis, passages: bestPassages(analysis, weights, 1), weight: 1 / (messages.length + at) };
  });
}
