import { distance } from "fastest-levenshtein";
import { loadMessages, type Message } from "../../message.ts";
import type { Archive } from "../archive.ts";
import { closest, type Neighbour, neighboursOf } from "../embeddings/nearest.ts";
import { indexedTermsOf } from "../ranking/analysis.ts";
import type { CandidateQuery, Restriction } from "./engine.ts";
import type { Listing } from "./listing.ts";
import type { Query } from "./query.ts";

const LEADING_TERMS = 6;
const HITS_PER_TERM = 20;
const PAIRED_TERMS = 8;
const HITS_PER_PAIR = 6;
const HITS_PER_LISTING = 100;
const HITS_PER_HINT = 12;
const MAX_HINTED_ADDRESSES = 100;
const NEAREST_MAILS = 20;
const RELATED_TERM_WEIGHT = 0.5;
const MAX_TYPOS = 4;

/** How much each term tells: its inverse document frequency within the scope. */
export type TermWeights = Map<string, number>;

export interface Candidates {
  /** Those that most queries have found come first. */
  messages: Message[];
  weights: TermWeights;
  /** By id, for the mails that have been embedded. */
  neighbours: Map<string, Neighbour>;
  listing: Listing | undefined;
}

interface Lookup extends Archive {
  restriction: Restriction;
  /** Mails that are candidates whatever their words, the likeliest first. */
  named?: string[] | undefined;
  signal?: AbortSignal | undefined;
}

/** For terms that no mail holds: the nearest term in the mails that Meilisearch finds by forgiving a typo. */
async function respell({ db, engine, restriction: { scope }, signal }: Lookup, unknown: string[]): Promise<string[]> {
  const typos = unknown.filter((term) => /^[a-z]{5,}$/.test(term)).slice(0, MAX_TYPOS);
  const queries = typos.map((term) => ({ scope, terms: [term], limit: 5 }));
  const found = await engine.find(queries, signal);
  const corrections: string[] = [];
  for (const [position, typo] of typos.entries()) {
    const messages = await loadMessages(db, scope, found[position] ?? []);
    const terms = messages.flatMap((message) => [...new Set(indexedTermsOf(message))]);
    // Swapped letters are one slip of the fingers, though they are two edits.
    const sorted = (term: string): string => [...term].sort().join("");
    const slips = (term: string): number => (sorted(term) === sorted(typo) ? 1 : distance(term, typo));
    const near = terms.filter((term) => distance(term, typo) <= 2);
    const uses = (term: string): number => near.filter((other) => other === term).length;
    corrections.push(...[...new Set(near)].sort((a, b) => slips(a) - slips(b) || uses(b) - uses(a)).slice(0, 1));
  }
  return corrections;
}

async function weighTerms(lookup: Lookup, query: Query): Promise<TermWeights> {
  const weights: TermWeights = new Map();
  async function weigh(terms: string[]): Promise<void> {
    if (!terms.length) return;
    const { mails, holding } = await lookup.engine.count(lookup.restriction.scope, terms, lookup.signal);
    for (const [position, term] of terms.entries()) {
      const count = holding[position] ?? 0;
      const share = query.relatedTerms.includes(term) ? RELATED_TERM_WEIGHT : 1;
      if (count) weights.set(term, share * Math.log(1 + (mails - count + 0.5) / (count + 0.5)));
    }
  }
  await weigh([...query.terms, ...query.relatedTerms]);
  const unknown = query.terms.filter((term) => !weights.has(term));
  await weigh(await respell(lookup, unknown));
  return weights;
}

/**
 * Meilisearch drops a query's words from the end. So each rare term leads a query of its own, followed by the
 * commoner ones, and between them the queries cover mails that lack any few of the terms.
 */
const runs = (rarestFirst: string[], restriction: Restriction, limit: number): CandidateQuery[] =>
  rarestFirst.slice(0, LEADING_TERMS).map((_, start) => ({ ...restriction, terms: rarestFirst.slice(start), limit }));

/** The rarest words of a paraphrase are often the asker's own, and would break every run. */
function pairs(rarestFirst: string[], restriction: Restriction): CandidateQuery[] {
  const leaders = rarestFirst.slice(0, PAIRED_TERMS);
  const partnered = leaders.flatMap((leader, start) => leaders.slice(start + 2).map((partner) => [leader, partner]));
  return partnered.map((terms) => ({ ...restriction, terms, limit: HITS_PER_PAIR, requireAll: true }));
}

/** Someone who types a word or two, or only a filter, wants a long list of exact matches to page through. */
const listing = (terms: string[], restriction: Restriction): CandidateQuery[] =>
  [terms, ...(terms.length > 1 ? terms.map((term) => [term]) : [])].map((terms) => ({
    ...restriction,
    terms,
    limit: HITS_PER_LISTING,
    requireAll: true,
  }));

/** The time and the people that a question names. Their mail is searched apart, and other mail is not excluded. */
function hints({ when, sender, recipient }: Query, restriction: Restriction): Restriction[] {
  const addressesOf = (named: Query["sender"]): string[] | undefined =>
    named?.people.flatMap(({ addresses }) => addresses).slice(0, MAX_HINTED_ADDRESSES);
  const period = restriction.period ?? when;
  const [from, to] = [restriction.from ?? addressesOf(sender), restriction.to ?? addressesOf(recipient)];
  return [
    ...(when && !restriction.period ? [{ ...restriction, period }] : []),
    ...(sender ? [{ ...restriction, from, to, period }] : []),
  ];
}

function candidateQueries(query: Query, weights: TermWeights, restriction: Restriction): CandidateQuery[] {
  const { from, to, period } = restriction;
  const rarestFirst = [...weights].sort((a, b) => b[1] - a[1]).map(([term]) => term);
  if (!rarestFirst.length) {
    const hasOnlyFilters =
      !query.terms.length && (from || to || period || restriction.required?.length || query.when || query.order);
    return hasOnlyFilters ? listing([], { ...restriction, period: period ?? query.when }) : [];
  }
  const hinted = hints(query, restriction).flatMap((narrower) => [
    ...runs(rarestFirst, narrower, HITS_PER_HINT),
    { ...narrower, terms: [], limit: HITS_PER_HINT },
  ]);
  if (rarestFirst.length <= 2) return [...listing(rarestFirst, restriction), ...hinted];
  return [...runs(rarestFirst, restriction, HITS_PER_TERM), ...pairs(rarestFirst, restriction), ...hinted];
}

async function keywordCandidates(lookup: Lookup, query: Query): Promise<{ ids: string[]; weights: TermWeights }> {
  const weights = await weighTerms(lookup, query);
  const found = await lookup.engine.find(candidateQueries(query, weights, lookup.restriction), lookup.signal);
  const finds = new Map<string, number>();
  for (const id of found.flat()) finds.set(id, (finds.get(id) ?? 0) + 1);
  return { weights, ids: [...finds].sort((a, b) => b[1] - a[1]).map(([id]) => id) };
}

/** About a hundred mails that may answer the query. The database checks the scope again, whatever the index says. */
export async function findCandidates(lookup: Lookup, query: Query, listing: Listing | undefined): Promise<Candidates> {
  const { db, embedder } = lookup;
  const { scope } = lookup.restriction;
  const [{ ids, weights }, neighbours] = await Promise.all([
    keywordCandidates(lookup, query),
    // A lone word has no meaning to compare, and whoever types one wants the mails that hold it.
    embedder && query.terms.length > (query.when ? 0 : 1)
      ? neighboursOf(db, embedder, scope, query.explained)
      : new Map<string, Neighbour>(),
  ]);
  const listed = listing?.messages.map(({ id }) => id) ?? [];
  const named = lookup.named?.slice(0, HITS_PER_LISTING) ?? [];
  const all = new Set([...listed, ...ids, ...named, ...closest(neighbours, NEAREST_MAILS)]);
  return { weights, neighbours, listing, messages: await loadMessages(db, scope, [...all]) };
}
