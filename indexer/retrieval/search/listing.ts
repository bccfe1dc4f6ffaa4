import type { Asker } from "../../../core/scope.ts";
import type { Message } from "../../message.ts";
import { termsOf } from "../../text/terms.ts";
import type { Archive } from "../archive.ts";
import { exactSearch } from "./exact.ts";
import type { Query } from "./query.ts";
import { type ParsedQuery, withFilters } from "./syntax.ts";

const LISTED_MAILS = 12;

/** The mails that match a query exactly, by date. */
export interface Listing {
  query: ParsedQuery;
  /** Of all that match, and not only of those in `messages`. */
  total: number;
  messages: Message[];
}

/** The words that say what the mails are about, and not who wrote them or when. */
function topicWords({ text, terms, when, sender, recipient }: Query): string[] {
  const filtered = new Set(termsOf(`${when?.phrase ?? ""} ${sender?.name ?? ""} ${recipient?.name ?? ""}`));
  const isTopic = (term: string): boolean => terms.includes(term) && !filtered.has(term);
  return (text.match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => termsOf(word).some(isTopic));
}

/** Undefined unless the question asks for the first, the last or all of the mails from a person or a time. */
export async function listingFor(
  archive: Archive,
  asker: Asker,
  { query, typed, signal }: { query: Query; typed: ParsedQuery; signal: AbortSignal | undefined },
): Promise<Listing | undefined> {
  const { sender, recipient, when, order, form } = query;
  const words = topicWords(query);
  const isFiltered = Boolean(sender || when);
  const wantsListing = form === "count" || order || (isFiltered && (form === "list" || !words.length));
  if (!wantsListing || typed.sought !== undefined) return undefined;

  const dayOf = (moment: number): string | undefined =>
    asker.now.plus(moment - asker.now.toMillis()).toISODate() ?? undefined;
  const filters = {
    from: sender?.name,
    to: recipient?.name,
    after: when && dayOf(when.start),
    before: when && dayOf(when.end),
  };
  async function list(words: string[]): Promise<Listing> {
    const query = withFilters({ ...typed, words: words.join(" ") }, filters);
    const options = { matching: "stemmed", sort: order, limit: LISTED_MAILS, signal } as const;
    const { total, messages } = await exactSearch(archive, asker, query, options);
    return { query, total, messages };
  }
  const listing = await list(words);
  if (listing.total) return listing;
  // The asker's own words are often not the mail's, but names and numbers are.
  const names = words.filter((word) => /^[\p{Lu}\d]/u.test(word) && !query.text.startsWith(word));
  const looser = names.length < words.length && (names.length || isFiltered) ? await list(names) : listing;
  // That nothing matches may be the fault of this reading of the question. It is worth saying only if it is the answer.
  return looser.total || form === "count" || (isFiltered && !words.length && !recipient) ? looser : undefined;
}
