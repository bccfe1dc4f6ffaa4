import { SearchPage } from "../../core/mail-schemas.ts";
import { Question } from "../../core/schemas.ts";
import type { Card } from "../card.ts";
import { quotesOf } from "./cards.ts";
import { type Command, checked, type JobContext } from "./context.ts";

const MAX_NOTES = 4;
const SEARCH_RESULTS = 5;

function leadOf({ results, nextOffset, total, cut }: SearchPage): string {
  if (!results.length) return "No mail found.";
  if (total === null)
    return cut || nextOffset !== null
      ? "These mails match best, and there are more. Narrow the search, or start it with “search exact” to count them:"
      : `${results.length > 1 ? "These mails match" : "This mail matches"} best:`;
  const matches = total === 1 ? "One mail matches" : `${total.toLocaleString("en")} mails match`;
  return total > results.length ? `${matches}. These are the newest ${results.length}:` : `${matches}:`;
}

async function search({ api }: JobContext, text: string, isExact: boolean): Promise<Card> {
  const timeZone = await api.timeZone();
  const query = new URLSearchParams({
    q: checked(Question, text, "Your search"),
    limit: `${SEARCH_RESULTS}`,
    ...(timeZone && { timeZone }),
    ...(isExact && { exact: "true", sort: "newest" }),
  });
  const found = await api.read(SearchPage, `GET /v1/search?${query}`);
  const notes = found.notSearched.map(({ note }) => note);
  const more = notes.length > MAX_NOTES ? ["Other mailboxes also have mail that was not searched."] : [];
  const lines = [...notes.slice(0, MAX_NOTES), ...more, leadOf(found)];
  return { text: lines.join("\n"), quotes: quotesOf(found.results, { timeZone }) };
}

export const SEARCH_COMMANDS: Command[] = [
  { pattern: /^search\s+exact\s+(.+)$/is, run: (context, text = "") => search(context, text, true) },
  {
    usage: 'search from:kay "deck oven" after:2025-01-01 – list mails. “search exact …” counts them all',
    pattern: /^search(?:\s+(.*))?$/is,
    takes: "query",
    run: (context, text = "") => search(context, text, false),
  },
];
