import type { Asker } from "../../../core/scope.ts";
import type { Archive } from "../archive.ts";
import { type Hit, rankCandidates, rerank, spreadCopies } from "../ranking/rank.ts";
import { type Agenda, withAgenda } from "./agenda.ts";
import { findCandidates } from "./candidates.ts";
import { filterOf } from "./filter.ts";
import { type Listing, listingFor } from "./listing.ts";
import { type Query, understand } from "./query.ts";
import { type ParsedQuery, parseQuestion, searchedText } from "./syntax.ts";

export type { Archive };

export interface SearchRequest {
  /** A question in ordinary language, or a search in the query language. */
  text: string | ParsedQuery;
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
  const { text, signal } = request;
  const typed = typeof text === "string" ? parseQuestion(text) : text;
  const query = await understand(db, asker, searchedText(typed));
  if (!asker.scope.mailboxIds.length) return { query, hits: [], listing: undefined };

  const { restriction, ids: named, accepts } = await filterOf(db, asker, typed, "ranked");
  const listing = await listingFor(archive, asker, { query, typed, signal });
  const candidates = await findCandidates({ ...archive, restriction, named, signal }, query, listing);
  const messages = candidates.messages.filter(accepts);

  const ranked = await rankCandidates(query, { ...candidates, messages });
  const hits = reranker && query.terms.length ? await rerank(ranked, query.explained, reranker, signal) : ranked;
  const isPlainQuestion = typeof text === "string" && !typed.conditions.length;
  if (!embedder || !isPlainQuestion) return { query, listing, hits: spreadCopies(hits) };
  const context = { ...archive, embedder, asker, query, weights: candidates.weights, signal };
  return { query, listing, ...(await withAgenda(context, spreadCopies(hits))) };
}
