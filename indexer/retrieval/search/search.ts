import type { Database } from "../../../core/database.ts";
import type { Asker } from "../../../core/scope.ts";
import type { Period } from "../../../core/time.ts";
import type { Encoders } from "../encoders.ts";
import { type Hit, rankCandidates, rerank, spreadCopies } from "../ranking/rank.ts";
import { type Agenda, withAgenda } from "./agenda.ts";
import { findCandidates } from "./candidates.ts";
import type { SearchEngine } from "./engine.ts";
import { filterOf } from "./filter.ts";
import { type Listing, listingFor } from "./listing.ts";
import { type Query, understand } from "./query.ts";
import { type ParsedQuery, parseQuestion, searchedText, withFilters } from "./syntax.ts";

/** What searching and reading need. */
export interface Archive extends Encoders {
  db: Database;
  engine: SearchEngine;
}

export interface SearchRequest {
  /** A question in ordinary language, or a search in the query language. */
  text: string | ParsedQuery;
  /** A name, an address or "me". */
  from?: string | undefined;
  to?: string | undefined;
  period?: Partial<Period> | undefined;
  signal?: AbortSignal | undefined;
}

export interface Found {
  query: Query;
  /** Every candidate, the best first. */
  hits: Hit[];
  /** For a question about the mails themselves. Its mails are among the hits. */
  listing: Listing | undefined;
  /** For a question about what is open, new or on the calendar. Its mails are among the first hits. */
  agenda?: Agenda;
}

/** Hybrid search: candidates by keywords and by embeddings, ranked by weighted signals and then by a cross-encoder. */
export async function search(archive: Archive, asker: Asker, request: SearchRequest): Promise<Found> {
  const { db, reranker, embedder } = archive;
  const { text, from, to, period, signal } = request;
  const typed = withFilters(typeof text === "string" ? parseQuestion(text) : text, { from, to });
  const query = await understand(db, asker, searchedText(typed));
  if (!asker.scope.mailboxIds.length) return { query, hits: [], listing: undefined };

  const filter = await filterOf(db, asker, typed);
  const restriction = { ...filter.restriction, period: period ?? filter.restriction.period };
  const isInPeriod = (date: number | null): boolean =>
    !period || (date !== null && date >= (period.start ?? -Infinity) && date < (period.end ?? Infinity));
  const listing = await listingFor(archive, asker, { query, typed, signal });
  const candidates = await findCandidates({ ...archive, restriction, named: filter.ids, signal }, query, listing);
  const messages = candidates.messages.filter((message) => isInPeriod(message.date) && filter.accepts(message));

  const ranked = await rankCandidates(query, { ...candidates, messages });
  const hits = reranker && query.terms.length ? await rerank(ranked, query.explained, reranker, signal) : ranked;
  const isPlainQuestion = typeof text === "string" && !typed.conditions.length && !period;
  if (!embedder || !isPlainQuestion) return { query, listing, hits: spreadCopies(hits) };
  const context = { ...archive, embedder, asker, query, weights: candidates.weights, signal };
  return { query, listing, ...(await withAgenda(context, spreadCopies(hits))) };
}
