// A search as the terminal, the API and MCP offer it: typed text in, one page of results out.
import * as z from "zod";
import { PostbagError } from "../../../core/errors.ts";
import type { ListedMail, SearchPage } from "../../../core/mail-schemas.ts";
import type { Asker } from "../../../core/scope.ts";
import { IsoDate } from "../../../core/time.ts";
import { loadMessages } from "../../message.ts";
import { termsOf } from "../../text/terms.ts";
import { pacer } from "../pacing.ts";
import { countMatches, findMatches } from "./exact.ts";
import { listedMailOf } from "./result.ts";
import { type Archive, type Found, search } from "./search.ts";
import { checkExact, formatQuery, type ParsedQuery, parseQuery, searchedText, withFilters } from "./syntax.ts";

const MAX_RANKED = 100;
const MAX_LIMIT = 1000;
const number = z.coerce.number("must be a number").int();

export const SearchOptions = z.object({
  from: z.string().max(200).optional().describe('A name, an address, a domain or "me".'),
  to: z.string().max(200).optional().describe("The same, for anyone in To, Cc or Bcc."),
  after: IsoDate.optional().describe("From this day on."),
  before: IsoDate.optional().describe("Up to but not including this day."),
  exact: z
    .union([z.boolean(), z.stringbool()], "must be true or false")
    .optional()
    .describe("Every mail that has all the words as they are written, with a total."),
  sort: z
    .enum(["relevance", "newest", "oldest", "date"])
    .optional()
    .describe("The default is `relevance`, or `newest` if exact. `date` is `newest`."),
  limit: number.min(1).max(MAX_LIMIT).default(10),
  offset: number.min(0).default(0),
});
type Options = z.output<typeof SearchOptions> & { signal?: AbortSignal };

/** All the results of a search, in order. */
interface Listing extends Pick<SearchPage, "total" | "cut" | "notSearched"> {
  ids: string[];
  ranked?: Found | undefined;
}

const idsOf = (items: { id: string }[]): string[] => items.map(({ id }) => id);
const rankedIds = (found: Found | undefined): string[] => found?.hits.map(({ message }) => message.id) ?? [];

/** The best hits, followed by mails that have every word but were not among the candidates for ranking. */
async function listBest(archive: Archive, asker: Asker, query: ParsedQuery, { signal }: Options): Promise<Listing> {
  const ranked = await search(archive, asker, { text: query, signal });
  const { terms } = ranked.query;
  const withEveryWord = { scope: asker.scope, terms, requireAll: true, limit: MAX_RANKED + 1 };
  const others = query.conditions.length
    ? idsOf(await findMatches(archive, asker, query, { matching: "stemmed", signal }))
    : (await archive.engine.find(terms.length ? [withEveryWord] : [], signal)).flat();
  const ids = [...new Set([...rankedIds(ranked), ...others])];
  return { ids: ids.slice(0, MAX_RANKED), ranked, total: null, cut: ids.length > MAX_RANKED, notSearched: [] };
}

/** Every match. By relevance, those that ranked search finds come first, and the rest follow by date. */
async function listAll(archive: Archive, asker: Asker, query: ParsedQuery, options: Options): Promise<Listing> {
  const { exact, sort, signal } = options;
  const [matching, order] = [exact ? "literal" : "stemmed", sort === "oldest" ? "oldest" : "newest"] as const;
  const { notSearched, ...counted } = await countMatches(archive, asker, query, { matching, sort: order, signal });
  const matches = new Set(idsOf(counted.matches));
  const ranked =
    sort === "relevance" && searchedText(query) ? await search(archive, asker, { text: query, signal }) : undefined;
  const ids = [...new Set([...rankedIds(ranked).filter((id) => matches.has(id)), ...matches])];
  return { ids, ranked, total: ids.length, cut: false, notSearched };
}

export async function searchPage(archive: Archive, asker: Asker, text: string, options: Options): Promise<SearchPage> {
  const { exact, sort = "relevance", limit, offset, signal } = options;
  const query = withFilters(parseQuery(text), options);
  if (!query.words && !query.conditions.length)
    throw new PostbagError("invalid", "The search is empty; type some words, or a filter such as from:NAME.");
  const isRanked = !exact && sort === "relevance" && searchedText(query) !== "";
  if (!isRanked) checkExact(query);
  const { ids, ranked, ...counts } = await (isRanked ? listBest : listAll)(archive, asker, query, options);

  const weights = new Map((ranked?.query.terms ?? termsOf(searchedText(query))).map((term) => [term, 1]));
  const results: ListedMail[] = [];
  const pause = pacer(signal);
  for (const id of ids.slice(offset, offset + limit)) {
    const hit = ranked?.hits.find(({ message }) => message.id === id);
    const [message] = hit ? [hit.message] : await loadMessages(archive.db, asker.scope, [id]);
    if (message) results.push(await listedMailOf(archive.db, asker.scope, message, weights, hit?.passages[0].text));
    await pause();
  }
  return {
    results,
    nextOffset: offset + limit < ids.length ? offset + limit : null,
    ...counts,
    listed: ids.length,
    query: formatQuery(query),
  };
}
