// Reads a query. As in Gmail, OR binds tighter than the space between two terms, and {a b} is (a OR b).
import { PostbagError } from "../../../core/errors.ts";
import {
  anyOf,
  type Condition,
  HAS_WORD,
  LIKE_AN_OPERATOR,
  LIST_OPERATORS,
  notAnOperator,
  OPERATORS,
  type ParsedQuery,
  SPACED_OPERATORS,
} from "./operators.ts";

const MAX_DEPTH = 8;
const QUOTED = String.raw`["“„«](?<quoted>[^"“”«»]*)["“”»](?<star>\*?)`;
const OPERATOR = `(?:(?<operator>${Object.keys(OPERATORS).join("|")})(?::(?<gap> ?)|(?=[<>=]=?\\d)))`;
/** A bare value ends before a closing bracket that it has not opened: "(a)" ends a group, and "401(k)" does not. */
const BARE = String.raw`(?<bare>(?:[^\s(){}]|\([^\s()]*\)|[({]|[)}](?=[\p{L}\p{N}-]))+)`;
const MINUS = String.raw`(?<minus>-(?=[\p{L}\p{N}"“„«({*]))`;
const TOKEN = new RegExp(
  `(?<close>[)}])|${MINUS}?${OPERATOR}?(?:(?<open>[({])|${QUOTED}|${BARE}|(?<=:)(?=[)}]|$))`,
  "giu",
);
/** The members of a list may be quoted, and an address may follow a comma and a space. */
const NEXT_MEMBER = /(?:[,;]|(?<=[,;]))(?:["“„«]([^"“”«»]*)["“”»]|([^\s,;(){}]+)| ([^\s,;:(){}]+@[^\s,;(){}]+))/uy;

type Token = Partial<Record<"close" | "minus" | "operator" | "gap" | "open" | "quoted" | "star" | "bare", string>> & {
  typed: string;
  /** The other members of a list. */
  more: string[];
};

const withoutStop = (bare = ""): string => bare.replace(/[?!,;.]+$/, "");

function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  const [token, nextMember] = [new RegExp(TOKEN), new RegExp(NEXT_MEMBER)];
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (!match[0]) {
      token.lastIndex += String.fromCodePoint(text.codePointAt(token.lastIndex) ?? 0).length;
      continue;
    }
    const { operator: name, bare, ...groups } = match.groups ?? {};
    const operator = name?.toLowerCase();
    const isList = LIST_OPERATORS.includes(operator ?? "") && !groups.open;
    const [first, ...more] = isList && bare ? bare.split(/[,;]/) : [bare];
    if (isList) {
      nextMember.lastIndex = token.lastIndex;
      for (let member = nextMember.exec(text); member; member = nextMember.exec(text)) {
        more.push(member[1] ?? member[2] ?? member[3] ?? "");
        token.lastIndex = nextMember.lastIndex;
      }
    }
    const typed = text.slice(match.index, token.lastIndex);
    tokens.push({ ...groups, operator, bare: first, typed, more: more.map(withoutStop).filter(Boolean) });
  }
  return tokens;
}

const valueIn = ({ quoted, star = "", bare = "" }: Token): string =>
  quoted === undefined ? withoutStop(bare) : quoted.trim() + star;

function negation(condition: Condition): Condition {
  const { negated, ...rest } = condition;
  return negated ? rest : { ...rest, negated: true };
}

/** The condition that an operator's token stands for, or else what is wrong with it. */
function conditionOf(token: Token, operator: string): Condition | string {
  const read = [valueIn(token), ...token.more].map((value) => OPERATORS[operator]?.(value) ?? "");
  const fault = read.find((condition) => typeof condition === "string");
  if (fault !== undefined) return `${operator}: ${fault}`;
  const [first, ...rest] = read as [Condition, ...Condition[]];
  const condition = rest.length ? anyOf([first, ...rest].map((member) => [member])) : first;
  return token.minus ? negation(condition) : condition;
}

const only = (condition: Condition): ParsedQuery => ({ words: "", conditions: [condition] });
const allOf = (parts: ParsedQuery[]): ParsedQuery => ({
  words: parts.flatMap(({ words }) => words || []).join(" "),
  conditions: parts.flatMap(({ conditions }) => conditions),
});
const oneOf = (alternatives: ParsedQuery[]): ParsedQuery =>
  alternatives.length < 2 ? allOf(alternatives) : only({ field: "any", value: "", alternatives });
const saysSomething = ({ words, conditions }: ParsedQuery): boolean => HAS_WORD.test(words) || conditions.length > 0;

function not(query: ParsedQuery): ParsedQuery {
  const { words, conditions } = query;
  if (!saysSomething(query)) return query;
  if (!words && conditions.length === 1) return { words, conditions: conditions.map(negation) };
  const isOneWord = !conditions.length && !words.includes(" ");
  return only(
    negation(isOneWord ? { field: "text", value: withoutStop(words) } : { ...anyOf([]), alternatives: [query] }),
  );
}

/** Outlook and Gmail want OR in capitals, but whoever types `apples or pears` does not mean the word. */
const isOr = (token: Token | undefined): boolean => /^(or|\|\|?)$/i.test(token?.typed ?? "");

/** Reads a search. Brackets that do not pair are punctuation. Throws where an operator's value cannot be used. */
export function readSearch(text: string): ParsedQuery {
  const tokens = tokensOf(text);
  const sought: string[] = [];
  const startsTerm = (token: Token | undefined): boolean => token !== undefined && !token.close && !isOr(token);

  /** `operator` is that of the brackets that it stands in, as in `subject:(oven quote)`. */
  interface Place {
    depth: number;
    operator?: string | undefined;
    isNegated: boolean;
  }

  function group(token: Token, place: Place): ParsedQuery {
    if (place.depth >= MAX_DEPTH) throw new PostbagError("invalid", `Brackets may be ${MAX_DEPTH} deep at most.`);
    const isProse = token.gap && !SPACED_OPERATORS.includes(token.operator ?? "");
    const operator = (isProse ? undefined : token.operator) ?? place.operator;
    const parts = sequence({ depth: place.depth + 1, operator, isNegated: place.isNegated !== Boolean(token.minus) });
    tokens.shift();
    if (operator && !parts.length) throw new PostbagError("invalid", `${operator}: needs a word after the colon.`);
    const senders = parts
      .flatMap(({ conditions }) => conditions)
      .filter(({ field, negated }) => field === "from" && !negated);
    const isName =
      token.operator === "from" &&
      senders.length === parts.length &&
      senders.every(({ value }) => /^[\p{L}'-]+$/u.test(value));
    const name: Condition = { field: "from", value: senders.map(({ value }) => value).join(" "), isLoose: true };
    const query = token.open === "{" ? oneOf(parts) : isName && parts.length > 1 ? only(name) : allOf(parts);
    if (isProse) return allOf([{ words: `${token.operator}:`, conditions: [] }, query]);
    return token.minus ? not(query) : query;
  }

  function term(place: Place): ParsedQuery {
    let negations = 0;
    for (; tokens[0]?.typed === "NOT" && startsTerm(tokens[1]); tokens.shift()) negations++;
    if (negations % 2) return not(term({ ...place, isNegated: !place.isNegated }));
    const token = tokens.shift() as Token;
    if (token.open) return group(token, place);

    const { typed, minus, gap, quoted, operator = place.operator } = token;
    const value = valueIn(token);
    if (minus && !operator && LIKE_AN_OPERATOR.test(token.bare ?? ""))
      throw new PostbagError("invalid", notAnOperator(value));
    const isOperator = operator && (!gap || SPACED_OPERATORS.includes(operator));
    const isText = !operator && HAS_WORD.test(value) && (quoted !== undefined || minus || /^\*|\*$/.test(value));
    const phrase: Condition = { field: "text", value, ...(minus && { negated: true }) };
    const condition = isOperator ? conditionOf(token, operator) : isText ? phrase : undefined;
    if (typeof condition === "string" && !gap) throw new PostbagError("invalid", condition);
    const isCondition = typeof condition === "object";
    if (!place.isNegated && (!isCondition || isSought(condition))) sought.push(isCondition ? value : typed);
    return isCondition ? only(condition) : { words: typed, conditions: [] };
  }

  function sequence(place: Place): ParsedQuery[] {
    const parts: ParsedQuery[] = [];
    while (tokens[0] && !(tokens[0].close && place.depth)) {
      if (tokens[0].typed === "AND" && parts.length && startsTerm(tokens[1])) tokens.shift();
      const alternatives = [term(place)];
      while (isOr(tokens[0]) && startsTerm(tokens[1])) {
        sought.push(tokens.shift()?.typed ?? "");
        alternatives.push(term(place));
      }
      const meant = alternatives.filter(saysSomething);
      parts.push(oneOf(meant.length ? meant : alternatives.slice(0, 1)));
    }
    return parts;
  }

  const query = allOf(sequence({ depth: 0, isNegated: false }));
  if (!query.conditions.length) return { words: text, conditions: [] };
  const hasAlternatives = query.conditions.some(({ alternatives }) => alternatives);
  return hasAlternatives ? { ...query, sought: sought.join(" ").replace(/^((or|\|+)( |$))+/i, "") } : query;
}

/** Whether mail that meets this condition holds its value as words. */
export const isSought = ({ field, negated }: Condition): boolean =>
  !negated && ["text", "subject", "body", "filename"].includes(field);

/** Only a well-formed `operator:value` becomes a condition. Quotes, dashes, brackets and other colons are punctuation. */
export function readQuestion(text: string): ParsedQuery {
  const parts = tokensOf(text).map((token): ParsedQuery => {
    const condition = token.operator && !token.gap && !token.open && conditionOf(token, token.operator);
    return typeof condition === "object" ? only(condition) : { words: token.typed, conditions: [] };
  });
  const query = allOf(parts);
  return query.conditions.length ? query : { words: text, conditions: [] };
}
