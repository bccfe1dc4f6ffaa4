// The query language: `from:kay "gas deal" -draft after:2024-01-01`. docs/searching.md describes it.
import { PostbagError } from "../../../core/errors.ts";
import { parse } from "../../../core/parse.ts";
import { MAX_QUESTION_CHARACTERS, Question } from "../../../core/schemas.ts";
import { isSought, readQuestion, readSearch } from "./grammar.ts";
import { type Condition, HAS_WORD, LIKE_AN_OPERATOR, notAnOperator, type ParsedQuery } from "./operators.ts";

export type { ParsedQuery };

/** Reads a search. One that is too long, or has an operator with an unusable value, is refused. */
export const parseQuery = (text: string): ParsedQuery => readSearch(text.trim() && parse(Question, text, "The search"));

/** Reads a question in ordinary language, and never fails. */
export const parseQuestion = (text: string): ParsedQuery =>
  text.length > MAX_QUESTION_CHARACTERS ? { words: text, conditions: [] } : readQuestion(text);

/** The query, and every alternative within it. */
export const partsOfQuery = (query: ParsedQuery): ParsedQuery[] => [
  query,
  ...query.conditions.flatMap(({ alternatives = [] }) => alternatives.flatMap(partsOfQuery)),
];

/** What other tools read as syntax, and Postbag would read as words. */
function foreignSyntaxIn({ words, conditions }: ParsedQuery): string | undefined {
  const typed = words.split(/\s+/);
  const link = typed.find((word) => /^(OR|NOT|O?NEAR|AROUND)(\W|$)/.test(word));
  if (link)
    return `${link} is not understood here. OR stands between two terms, and NOT before one. Quote a word to find it.`;
  const operator = typed.find((word) => LIKE_AN_OPERATOR.test(word));
  if (operator) return notAnOperator(operator);
  const values = [...typed, ...conditions.map(({ field, value }) => (field === "in" ? "" : value))];
  const wildcard = values.find((value) => /[\p{L}\p{N}] ?\* ?[\p{L}\p{N}]|^\p{L}+\?+\p{L}+$|\p{L}~\d?$/u.test(value));
  return (
    wildcard && `The wildcard in "${wildcard}" is not understood. A * may stand at the start or the end of a word.`
  );
}

/** Refuses a query whose total would mislead: one that matches everything, or that uses syntax from elsewhere. */
export function checkExact(query: ParsedQuery): void {
  if (!HAS_WORD.test(query.words) && !query.conditions.length)
    throw new PostbagError("invalid", "The query has no word and no filter. in:MAILBOX matches a whole mailbox.");
  const fault = partsOfQuery(query).map(foreignSyntaxIn).find(Boolean);
  if (fault) throw new PostbagError("invalid", fault);
}

function formatAlternative(query: ParsedQuery, _: number, { length }: ParsedQuery[]): string {
  const terms = query.conditions.length + (query.words.match(/\S+/g)?.length ?? 0);
  return terms > 1 && length > 1 ? `(${formatQuery(query)})` : formatQuery(query);
}

function formatCondition({ field, value, negated, alternatives, isLoose }: Condition): string {
  const minus = negated ? "-" : "";
  if (alternatives) return `${minus}(${alternatives.map(formatAlternative).join(" OR ")})`;
  const isBare = (field !== "text" || negated) && /^[\p{L}\p{N}]([\p{L}\p{N}@._+-]*[\p{L}\p{N}])?\*?$/u.test(value);
  const written = isLoose ? `(${value})` : isBare ? value : `"${value.replace(/["“”«»]/g, " ")}"`;
  return `${minus}${field === "text" ? "" : `${field}:`}${written}`;
}

/** The query as someone would type it. */
export const formatQuery = ({ words, conditions }: ParsedQuery): string =>
  [...conditions.map(formatCondition), words].join(" ").trim();

export type FilterFields = Partial<Record<"from" | "to" | "after" | "before", string | undefined>>;

/** Adds the filters that a caller has as separate fields, such as `--from`. */
export function withFilters(query: ParsedQuery, fields: FilterFields): ParsedQuery {
  const added = (["from", "to", "after", "before"] as const).flatMap((field) => {
    const value = fields[field]?.trim();
    return value ? [{ field, value }] : [];
  });
  return { ...query, conditions: [...query.conditions, ...added] };
}

/** The words that matching mail holds, which are those to rank by: the free ones, phrases, subjects and file names. */
export const searchedText = ({ words, conditions, sought }: ParsedQuery): string =>
  sought ?? [words, ...conditions.filter(isSought).map(({ value }) => value)].join(" ").trim();
