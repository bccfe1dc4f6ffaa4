import type { Database } from "../../core/database.ts";
import type { Scope } from "../../core/scope.ts";
import { messagesInScope } from "../message.ts";

export interface Definition {
  term: string;
  meaning: string;
  /** An admin has defined it. The others were found in mail. */
  inGlossary?: boolean;
}

const MINOR_WORD = /^(of|and|the|for|to|in|on|&)$/i;
const ACRONYM_AFTER = /\((?:the )?["“]?([A-Z][A-Z&]{1,6})s?["”]?\)/g;
const ACRONYM_BEFORE = /\b([A-Z][A-Z&]{1,6}) \(([\p{L}&\s-]{5,80})\)/gu;
const PROJECT_CODE = /\bProject (\p{Lu}[\p{L}\d-]{2,20})(?: \(|, | is )((?:the|our|an?) [\p{L}\d '&-]{5,60})[).,;]/gu;

/** The last words of `text`, if their initials spell the acronym. Minor words may be left out of it. */
function spelledOut(acronym: string, text: string): string | undefined {
  const words = text.split(/[\s"“”-]+/).filter(Boolean);
  const letters = [...acronym.replaceAll("&", "")];
  let start = words.length;
  while (letters.length) {
    const word = words[--start] ?? "";
    if (!/^[\p{L}&]+$/u.test(word)) return undefined;
    if (word.charAt(0).toUpperCase() === letters.at(-1)) letters.pop();
    else if (!MINOR_WORD.test(word)) return undefined;
  }
  return words.slice(start).join(" ");
}

/** Finds "Power Purchase Agreement (PPA)", "PPA (power purchase agreement)" and "Project Heron (the office move)". */
export function mineDefinitions(text: string): Definition[] {
  const found = new Map<string, string>();
  const add = (term: string, meaning: string | undefined): void => {
    if (meaning) found.set(term.toLowerCase(), meaning);
  };
  for (const { 1: term = "", index } of text.matchAll(ACRONYM_AFTER)) {
    add(term, spelledOut(term, text.slice(Math.max(0, index - 120), index)));
  }
  for (const [, term = "", words = ""] of text.matchAll(ACRONYM_BEFORE)) add(term, spelledOut(term, words));
  for (const [, term = "", meaning] of text.matchAll(PROJECT_CODE)) add(term, meaning);
  return [...found].map(([term, meaning]) => ({ term, meaning }));
}

const phraseOf = (text: string): string => ` ${(text.toLowerCase().match(/[\p{L}\p{N}&]+/gu) ?? []).join(" ")} `;

/** The acronyms that the runs of two to five words in a text would have. */
function initialsIn(words: string[]): string[] {
  const major = words.filter((word) => !MINOR_WORD.test(word)).map((word) => word.charAt(0));
  return major.flatMap((_, start) => [2, 3, 4, 5].map((length) => major.slice(start, start + length).join("")));
}

/** Those whose term or meaning a question uses. The glossary overrules the mail, where the commonest meaning wins. */
export async function definitionsFor(db: Database, scope: Scope, question: string): Promise<Definition[]> {
  const phrase = phraseOf(question);
  const words = phrase.trim().split(" ");
  const mined = await messagesInScope(db, scope)
    .innerJoin("definitions", "definitions.message_id", "messages.id")
    .select(["term", "meaning"])
    .where("term", "in", [...new Set([...words, ...initialsIn(words)])])
    .groupBy(["term", "meaning"])
    .orderBy(({ fn }) => fn.countAll(), "desc")
    .orderBy("meaning")
    .execute();
  const glossary = await db.selectFrom("glossary").selectAll().execute();

  const uses = (text: string): boolean => phrase.includes(phraseOf(text));
  // A mined term in lower case is more likely an ordinary word: "it", "us", "cap".
  const capitalised = new Set(question.match(/\p{Lu}{2}[\p{L}&]*|(?<=\s)\p{Lu}[\p{L}\d&]{2,}/gu)?.map(phraseOf));
  const used = [
    ...glossary
      .filter(({ term, meaning }) => uses(term) || uses(meaning))
      .map((entry) => ({ ...entry, inGlossary: true })),
    ...mined.filter(({ term, meaning }) => capitalised.has(phraseOf(term)) || uses(meaning)),
  ];
  return used.filter(
    ({ term }, position) => used.findIndex((other) => phraseOf(other.term) === phraseOf(term)) === position,
  );
}

/** "Bluebird" becomes "Bluebird (the office move)", and the reverse, since a mail may use either. */
export function withMeanings(question: string, definitions: Definition[]): string {
  const patternOf = (text: string): RegExp =>
    new RegExp(
      `(?<![\\p{L}\\p{N}])${phraseOf(text).trim().replaceAll(" ", "[^\\p{L}\\p{N}]+")}(?![\\p{L}\\p{N}])`,
      "iu",
    );
  const glossed = definitions.filter(({ inGlossary }) => inGlossary);
  return glossed.reduce((text, { term, meaning }) => {
    const [used, other] = patternOf(term).test(question) ? [term, meaning] : [meaning, term];
    return text.replace(patternOf(used), (typed) => `${typed} (${other})`);
  }, question);
}
