import * as z from "zod";
import { indexedTermsOf } from "../../indexer/retrieval/ranking/analysis.ts";
import { exactSearch } from "../../indexer/retrieval/search/exact.ts";
import { search } from "../../indexer/retrieval/search/search.ts";
import {
  checkExact,
  formatQuery,
  type ParsedQuery,
  parseQuery,
  searchedText,
  withFilters,
} from "../../indexer/retrieval/search/syntax.ts";
import { termsOf } from "../../indexer/text/terms.ts";
import { NO_MAIL, oneLine, showExcerpts, showTotal } from "../evidence/layout.ts";
import { leadsInOrder, leadsOf } from "../evidence/leads.ts";
import { selectEvidence } from "../evidence/select.ts";
import { shownTextOf } from "../retrieved-context.ts";
import type { Tool, ToolContext } from "./tool.ts";

const PROPOSED_WORDS = 6;
/** What one mail may take of a page. */
const TOKENS_PER_RESULT = 200;
/** Of the mails that have been shown, this many may add a passage for the new words. */
const REVISITED_MAILS = 2;

const Arguments = z.object({
  query: z.string().max(300),
  order: z.enum(["best", "newest", "oldest"]).optional(),
  page: z.coerce.number().int().min(1).optional(),
});
type Arguments = z.output<typeof Arguments>;

/** The best matches that the model has not seen, and then those that it has. So each page goes on where the last ended. */
async function unseenFirst(context: ToolContext, query: ParsedQuery, pageSize: number) {
  const { archive, asker, retrievedContext, signal } = context;
  const { hits } = await search(archive, asker, { text: query, signal });
  const unseen = hits.filter(({ message }) => !retrievedContext.byId(message.id));
  const seen = hits.slice(0, pageSize).filter((hit) => !unseen.includes(hit));
  const leads = [...leadsOf(unseen.slice(0, pageSize), "list"), ...leadsOf(seen.slice(0, REVISITED_MAILS), "list")];
  return { leads, seen: seen.map(({ message }) => message) };
}

async function runSearch({ query: text, order = "best", page = 1 }: Arguments, context: ToolContext): Promise<string> {
  const { archive, asker, retrievedContext, limits, signal, onStep } = context;
  // The words are the model's own and unchecked, so the asker is not shown them.
  onStep({ doing: "searching", detail: "" });
  const query = parseQuery(text);
  checkExact(query);
  const words = searchedText(query);
  const limit = Math.min(limits.shownMails, Math.ceil(limits.evidenceTokens / TOKENS_PER_RESULT));
  const sort = order === "best" ? undefined : order;
  const isRanked = words !== "" && !sort;
  const offset = isRanked ? 0 : (page - 1) * limit;
  const options = { matching: "stemmed", sort, limit, offset, signal } as const;
  const { total, messages, notSearched } = await exactSearch(archive, asker, query, options);
  const { leads, seen } =
    isRanked || (words && !total)
      ? await unseenFirst(context, query, limit)
      : { leads: leadsInOrder(messages, words), seen: [] };
  const excerpts = selectEvidence(leads, limits, ({ message }, { text }) =>
    retrievedContext.hasShown({ message, text }),
  );
  const again = seen.filter(({ id }) => !excerpts.some(({ message }) => message.id === id));
  const marks = again.map(({ id }) => `[${retrievedContext.byId(id)?.handle}]`).join(", ");
  const mails = await showExcerpts(context, excerpts);
  retrievedContext.facts.push(...notSearched.map(({ note }) => note));
  const hasMore = isRanked
    ? total > retrievedContext.handlesOf(messages.map(({ id }) => id)).length
    : total > offset + limit;
  const footer = [
    total
      ? showTotal(context, { query, total, messages })
      : mails && "These are the closest mails. None matches exactly.",
    ...notSearched.map(({ note }) => oneLine(note)),
    marks && `Among the best matches, and shown before: ${marks}.`,
    hasMore && `Page ${page + 1} has more.`,
  ];
  return [mails || (!total && !marks && NO_MAIL), footer.filter(Boolean).join(" ")].filter(Boolean).join("\n\n");
}

/** One word for each term, in the order of the text. */
const keyWordsOf = (text: string): string[] =>
  [...new Map((text.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => [termsOf(word).join(), word])).entries()].flatMap(
    ([term, word]) => (term ? [word] : []),
  );

export const searchTool: Tool<Arguments> = {
  name: "search",
  description:
    'Finds and counts mail. A query has words, "phrases", -excluded words, OR, and from: to: cc: (a name, an address or me), ' +
    "subject: filename: has:attachment after:YYYY-MM-DD before:YYYY-MM-DD is:unanswered (I owe a reply) is:awaiting (I am owed one) is:bulk.",
  schema: Arguments,
  run: runSearch,
  propose({ question, missing }, { retrievedContext }) {
    const shownText = retrievedContext.mails.map(shownTextOf).join(" ");
    const shownNames = keyWordsOf(shownText).filter((word) => /^\p{Lu}/u.test(word));
    const queries = missing.slice(0, 2).flatMap((message) => {
      const terms = new Set(indexedTermsOf(message));
      const inMail = (words: string[]): string[] =>
        words.filter((word) => termsOf(word).every((term) => terms.has(term)));
      const asked = inMail(keyWordsOf(question)).slice(-PROPOSED_WORDS);
      const { name } = message.from;
      const from = `${question} ${shownText}`.includes(name) ? name : undefined;
      const withNames = keyWordsOf([...inMail(shownNames).slice(0, 2), ...asked].join(" "));
      return [formatQuery(withFilters({ words: asked.join(" "), conditions: [] }, { from })), withNames.join(" ")];
    });
    return [...queries, keyWordsOf(question).slice(-PROPOSED_WORDS).join(" ")]
      .filter(Boolean)
      .map((query) => ({ query }));
  },
};
