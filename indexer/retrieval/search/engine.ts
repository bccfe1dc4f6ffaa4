// The only module that talks to Meilisearch. Meilisearch has no term weights, so it finds candidates and we rank them.
import { createHash } from "node:crypto";
import {
  type EnqueuedTaskPromise,
  type IndexSwap,
  Meilisearch,
  MeilisearchApiError,
  type SearchParams,
} from "meilisearch";
import { PostbagError, rootCause } from "../../../core/errors.ts";
import type { Scope } from "../../../core/scope.ts";
import type { Period } from "../../../core/time.ts";
import { formatCorrespondent, hasFile, type Message, wholeTextOf } from "../../message.ts";
import { termsOf } from "../../text/terms.ts";
import { numberTermsOf, variantTermsOf } from "../../text/variants.ts";
import { indexedTermsOf } from "../ranking/analysis.ts";
import { recipientsOf } from "../reading/rows.ts";

const REQUEST_TIMEOUT_MS = 10_000;
const TASK_TIMEOUT_MS = 1_800_000;
/** Meilisearch reads 65,535 positions of a field, and a hard separator takes eight. */
const TERMS_PER_FIELD = 8000;
/** Meilisearch ignores the words of a query after the tenth. */
const MAX_QUERY_TERMS = 10;
/** How many of those places a restriction's required terms may take. */
const MAX_REQUIRED_TERMS = 4;
/** Meilisearch runs one request's queries in turn on one core, so more than these are sent as several requests at once. */
const MAX_QUERIES_PER_REQUEST = 20;
/** Meilisearch lists this many ids well within the request timeout. */
const MAX_LISTED_IDS = 50_000;

/** A term that every mail with an attachment has. No word can be mistaken for it, as it holds a colon. */
export const HAS_ATTACHMENT = "has:attachment";
export const IS_BULK = "is:bulk";
/** The names on a long list of recipients are indexed apart, so that only exact search finds a mail by them. */
const asRecipient = (term: string): string => `to:${term}`;

/** Meilisearch indexes every common start of a word, up to four letters. Giving all terms one start leaves it almost none to index. */
const SHARED_START = "zzz";

/** Change this when documents or settings change, and every index is rebuilt. It is kept as a stop word, which no term can be. */
const FORMAT = "format3";

/**
 * Releases after 1.5 stop a search after 1.5 s and return what they have, which would make a total silently wrong.
 * With a cutoff past the request's timeout, such a search fails instead.
 */
const SEARCH_CUTOFF_MS = 2 * REQUEST_TIMEOUT_MS;

const INDEX_SETTINGS = {
  stopWords: [FORMAT],
  searchableAttributes: ["terms"],
  displayedAttributes: ["id"],
  filterableAttributes: ["date", "from", "mailbox", "to"],
  sortableAttributes: ["date"],
  rankingRules: ["words", "sort"],
  pagination: { maxTotalHits: 100_000_000 },
  typoTolerance: { minWordSizeForTypos: { oneTypo: SHARED_START.length + 5, twoTypos: SHARED_START.length + 8 } },
};

/** Narrows a search within its scope. */
export interface Restriction {
  scope: Scope;
  from?: string[] | undefined;
  to?: string[] | undefined;
  period?: Partial<Period> | undefined;
  /** Terms that every mail must hold. */
  required?: string[] | undefined;
}

export interface CandidateQuery extends Restriction {
  /** The first term is required. Mails with a longer run of the rest come first, then newer ones. */
  terms: string[];
  requireAll?: boolean;
  limit: number;
}

const digest = (text: string): string => createHash("sha1").update(text).digest("hex").slice(0, 12);

/** Filters hold only numbers, so nothing in a name or an address can become filter syntax. */
const addressNumber = (address: string): number => Number.parseInt(digest(address), 16);

/** Meilisearch would cut up other scripts in its own way, so their terms are sent as ASCII codes. */
const token = (term: string): string => SHARED_START + (/^[a-z0-9]+$/.test(term) ? term : `0x${digest(term)}`);

/** A quoted term is required, and is matched without typos. */
const quoted = (term: string): string => `"${token(term)}"`;

function termsToIndex(message: Message): string[] {
  const { subject, from, attachments } = message;
  const listed = recipientsOf(message).map(formatCorrespondent).join("\n");
  const names = [formatCorrespondent(from), listed, ...attachments.map(({ name }) => name)].join("\n");
  const variants = [
    ...variantTermsOf(`${subject} ${wholeTextOf(message)} ${message.hiddenText}`),
    ...numberTermsOf(names),
  ];
  const terms = new Set([...indexedTermsOf(message), ...variants]);
  const recipients = new Set(termsOf(listed));
  return [
    ...terms,
    ...[...recipients].filter((term) => !terms.has(term)).map(asRecipient),
    ...(hasFile(message) ? [HAS_ATTACHMENT] : []),
    ...(message.bulk ? [IS_BULK] : []),
  ];
}

function toDocument(message: Message): Record<string, unknown> {
  const tokens = termsToIndex(message).map(token);
  const terms: Record<string, string> = {};
  for (let start = 0; start < tokens.length; start += TERMS_PER_FIELD) {
    // A semicolon is a hard separator, which spares Meilisearch its large index of word pairs.
    terms[`from${start}`] = tokens.slice(start, start + TERMS_PER_FIELD).join(";");
  }
  return {
    id: message.id,
    mailbox: message.mailboxId,
    ...(message.date === null ? {} : { date: message.date }),
    from: addressNumber(message.from.address),
    to: [...new Set(recipientsOf(message).map(({ address }) => addressNumber(address)))],
    terms,
  };
}

function toFilter({ scope, from, to, period }: Restriction): string[] {
  return [
    `mailbox IN [${scope.mailboxIds}]`,
    scope.before !== undefined && `date < ${scope.before}`,
    period?.start !== undefined && `date >= ${period.start}`,
    period?.end !== undefined && `date < ${period.end}`,
    from && `from IN [${from.map(addressNumber)}]`,
    to && `to IN [${to.map(addressNumber)}]`,
  ].filter((condition) => typeof condition === "string");
}

function toQueryText({ terms, required = [], requireAll }: CandidateQuery): string {
  const leading = required.slice(0, MAX_REQUIRED_TERMS).map(quoted);
  // Once a quoted term leads, Meilisearch no longer requires the first unquoted one.
  const rest = terms.map((term, at) => (requireAll || (at === 0 && leading.length) ? quoted(term) : token(term)));
  // The closing space keeps the last word from being matched as a prefix.
  return `${[...leading, ...rest].slice(0, MAX_QUERY_TERMS).join(" ")} `;
}

interface EngineAddress {
  url: string;
  key: string | undefined;
  index: string;
  onSearch?: () => void;
}

export class SearchEngine {
  private readonly client: Meilisearch;
  private readonly address: EngineAddress;
  private readonly indexUid: string;

  constructor(address: EngineAddress) {
    // On a reused connection, Meilisearch's replies wait 40 ms for a delayed TCP acknowledgement.
    const requestInit = { headers: { connection: "close" } };
    this.client = new Meilisearch({ host: address.url, apiKey: address.key, timeout: REQUEST_TIMEOUT_MS, requestInit });
    this.address = address;
    this.indexUid = address.index;
  }

  /** Throws if Meilisearch cannot be reached. */
  async state(): Promise<"missing" | "outdated" | "current"> {
    try {
      const settings = await this.client.index(this.indexUid).getSettings();
      const { sortableAttributes, stopWords, searchCutoffMs = SEARCH_CUTOFF_MS } = settings;
      if (!sortableAttributes?.includes("date")) return "missing";
      return stopWords?.[0] === FORMAT && searchCutoffMs === SEARCH_CUTOFF_MS ? "current" : "outdated";
    } catch (error) {
      if (error instanceof MeilisearchApiError && error.cause?.code === "index_not_found") return "missing";
      throw this.explain(error);
    }
  }

  /** Whether the index is there and set up. */
  async exists(): Promise<boolean> {
    return (await this.state()) !== "missing";
  }

  /** The index in which this one is rebuilt. */
  successor(): SearchEngine {
    return new SearchEngine({ ...this.address, index: `${this.indexUid}-next` });
  }

  /** Swaps in the rebuilt index in one step, so that no search finds the index missing. */
  async replaceWith(next: SearchEngine): Promise<void> {
    // Without `rename`, which the client's types ask for and Meilisearch 1.5 refuses.
    await this.write(this.client.swapIndexes([{ indexes: [this.indexUid, next.indexUid] } as IndexSwap]));
    await next.drop();
  }

  async drop(): Promise<void> {
    if (await this.exists()) await this.write(this.client.deleteIndex(this.indexUid));
  }

  remove(ids: string[]): Promise<void> {
    return this.write(this.client.index(this.indexUid).deleteDocuments(ids));
  }

  async create(): Promise<void> {
    const index = this.client.index(this.indexUid);
    await this.write(index.updateSettings(INDEX_SETTINGS));
    // Only a release that knows the cutoff reports it, and 1.5 would refuse it.
    if ((await this.state()) === "outdated")
      await this.write(index.updateSettings({ searchCutoffMs: SEARCH_CUTOFF_MS }));
  }

  add(messages: Message[]): Promise<void> {
    return this.write(this.client.index(this.indexUid).addDocuments(messages.map(toDocument), { primaryKey: "id" }));
  }

  /** How many mails the scope has, and how many of them hold each term. */
  async count(scope: Scope, terms: string[], signal?: AbortSignal): Promise<{ mails: number; holding: number[] }> {
    const filter = toFilter({ scope });
    const queries = ["", ...terms.map(quoted)].map((q) => ({ q, filter, limit: 0 }));
    const [mails = 0, ...holding] = (await this.search(queries, signal)).map(
      (result) => result.estimatedTotalHits ?? 0,
    );
    return { mails, holding };
  }

  /** The ids that each query finds. */
  async find(queries: CandidateQuery[], signal?: AbortSignal): Promise<string[][]> {
    const requests = queries.map((query) => ({
      q: toQueryText(query),
      filter: toFilter(query),
      sort: ["date:desc"],
      limit: query.limit,
    }));
    return (await this.search(requests, signal)).map(({ hits }) => hits.map(({ id }) => String(id)));
  }

  /**
   * The ids of all indexed mails that may hold every required term, in their text or among their recipients.
   * Undefined if they are too many to list.
   */
  async findAll({ required = [], ...restriction }: Restriction, signal?: AbortSignal): Promise<string[] | undefined> {
    const terms = required.slice(0, MAX_QUERY_TERMS);
    const alternatives = [terms, ...terms.map((term) => [asRecipient(term)])];
    const queries = alternatives.map((terms) => ({ ...restriction, terms, requireAll: true, limit: MAX_LISTED_IDS }));
    const requests = queries.map((query) => ({ q: toQueryText(query), filter: toFilter(query), limit: query.limit }));
    const ids = (await this.search(requests, signal)).flatMap(({ hits }) => hits.map(({ id }) => String(id)));
    return ids.length < MAX_LISTED_IDS ? ids : undefined;
  }

  private async search(queries: SearchParams[], signal: AbortSignal | undefined) {
    this.address.onSearch?.();
    const requestCount = Math.ceil(queries.length / MAX_QUERIES_PER_REQUEST);
    const size = Math.ceil(queries.length / requestCount);
    const requests = Array.from({ length: requestCount }, (_, at) => ({
      queries: queries.slice(at * size, (at + 1) * size).map((query) => ({ ...query, indexUid: this.indexUid })),
    }));
    try {
      const replies = await Promise.all(requests.map((request) => this.client.multiSearch(request)));
      return replies.flatMap(({ results }) => results);
    } catch (error) {
      throw this.explain(error);
    } finally {
      signal?.throwIfAborted();
    }
  }

  /** A failed write shows only in its task's result. */
  private async write(enqueued: EnqueuedTaskPromise): Promise<void> {
    const task = await enqueued.waitTask({ timeout: TASK_TIMEOUT_MS, interval: 100 }).catch((error) => {
      throw this.explain(error);
    });
    if (task.status !== "succeeded") throw this.explain(new Error(task.error?.message ?? task.status));
  }

  private explain(error: unknown): PostbagError {
    const cause = error instanceof MeilisearchApiError ? error.message : rootCause(error);
    const cure = "Run `postbag up`, or check MEILI_URL and MEILI_KEY.";
    return new PostbagError(
      "unavailable",
      `The search engine at ${new URL(this.address.url).host} failed (${cause}). ${cure}`,
    );
  }
}
