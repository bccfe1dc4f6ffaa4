// Cuts an answer into the points that are checked one by one, each with the mails that it cites inline.
import { marksIn, withoutMarks } from "../../reply.ts";
import { type Language, languageOf } from "../../verify/vocabulary.ts";
import { factsIn } from "./claims.ts";

/** The end of a sentence or a list item, unless a citation follows. */
const SENTENCE_END =
  /(?<=[.!?\]])(?<!\b(?:\p{Lu}|Mrs?|Ms|Dr|St|Inc|Co|vs|[Ee]xt|Sept?|Jan|Feb|Aug|Oct|Nov|Dec|[ap]\.m)\.) (?=["(\p{Lu}$•*-])|\n(?!\[\d)/u;
const BULLET = /^\s*(?:[-*•]|\d\d?[.)])\s+/gm;
const CLAUSE_END =
  /;\s|,\s(?:and|but|so|though|since|because|while|then|as)\s|\s(?:but|though)\s|(?<=\]),?\s(?:and\s)?(?=[^[])/u;
const MIN_CLAUSE_WORDS = 4;

const YES_OR_NO =
  /^\W*(?:(yes|yeah|yep|ja|oui|sí|sì|sim|tak|да)|no|nope|not yet|nein|non|não|nee|nej|nie|нет)\s*(?:[.,;:!–—-]+\s*|$|(?=\[))/iu;
const AUXILIARY = "is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|should";
const CLOSED_QUESTION = new RegExp(String.raw`(?:^|[,.:;?] )\W*(?:and |so )?(${AUXILIARY})(?:n['’]t)? ([^?]+)`, "i");
const OPEN_QUESTION = /^\W*(?:and |so )?(?:who|whom|whose|what|when|where|which|why|how)\b/i;
const SECOND_QUESTION = /,? (?:and|or|if) (?:if |not|so|who|what|when|where|which|why|how).*/i;

export interface Point {
  text: string;
  /** The mails that it cites inline. Empty if it rests on all of the answer's sources. */
  handles: number[];
}

/** "Can't" and "won't" as two words, so that the negation is a word of its own. */
export const withoutContractions = (text: string): string =>
  text.replace(/\b(?:(ca)n['’]?(?:no)?t|(wo)n['’]t|(\p{L}{2,6})n['’]t)\b/giu, (_, can, will, verb) =>
    can ? "can not" : will ? "will not" : `${verb} not`,
  );

function clausesOf(sentence: string): string[] {
  const clauses: string[] = [];
  const isShort = (text: string): boolean => text.split(" ").length < MIN_CLAUSE_WORDS;
  for (const clause of sentence.split(CLAUSE_END)) {
    const last = clauses.at(-1);
    const joins = last !== undefined && !marksIn(last).length && (isShort(last) || isShort(clause));
    if (joins) clauses[clauses.length - 1] = `${last}, ${clause}`;
    else clauses.push(clause);
  }
  return clauses;
}

/** The clauses of an answer. A clause without a mark has the next mark of its sentence. */
export function pointsOf(answer: string): Point[] {
  const sentences = withoutContractions(answer).replace(BULLET, "").split(SENTENCE_END);
  return sentences.flatMap((sentence) => {
    const clauses = clausesOf(sentence.trim());
    return clauses.flatMap((clause, index) => {
      const handles =
        clauses
          .slice(index)
          .map(marksIn)
          .find(({ length }) => length) ?? [];
      const text = withoutMarks(clause).trim();
      return /[\p{L}\p{N}]/u.test(text) ? [{ text, handles }] : [];
    });
  });
}

/** A "yes" or a "no", as the statement that it affirms or denies. */
export interface Polar {
  isYes: boolean;
  /** "Did I sign the lease?" gives "you sign the lease". */
  statement: string;
  /** The rest of the answer. */
  rest: string;
}

export function statementOf(question: string): string {
  const [, auxiliary = "", clause = question] = question.match(CLOSED_QUESTION) ?? [];
  const words = clause
    .replace(SECOND_QUESTION, "")
    .replace(/\bI\b|\bme\b/g, "you")
    .replace(/\bmy\b/gi, "your");
  // A form of "be" goes after the subject, which is taken to be the first noun. Other auxiliaries can be left out.
  if (!/^(is|are|was|were|am)$/i.test(auxiliary)) return words;
  const verb = auxiliary.toLowerCase().replace("am", "are");
  return words.replace(/^(?:(?:the|a|an|your|our) )?\S+(?: \p{Lu}\S*)*/u, (subject) => `${subject} ${verb}`);
}

/** Undefined unless the answer starts with a yes or a no, and the question can be answered so. */
export function polarOf(question: string, answer: string): Polar | undefined {
  const match = answer.match(YES_OR_NO);
  if (!match || (OPEN_QUESTION.test(question) && !/[.:;?] /.test(question))) return undefined;
  return { isYes: Boolean(match[1]), statement: statementOf(question), rest: answer.slice(match[0].length) };
}

/** An answer as it is checked. */
export interface ParsedAnswer {
  /** Without its marks, and without a leading yes or no. */
  text: string;
  points: Point[];
  polar: Polar | undefined;
  language: Language;
  /** The facts of the question and of the turns before it. */
  asked: Set<string>;
}

/** `earlier` is the text of the turns before a follow-up. */
export function parseAnswer(question: string, earlier: string, answer: string): ParsedAnswer {
  const polar = polarOf(question, answer);
  const points = pointsOf(polar ? polar.rest : answer);
  return {
    text: points.map(({ text }) => text).join(" "),
    points,
    polar,
    language: languageOf(`${question} ${withoutMarks(answer)}`),
    asked: factsIn(`${question}\n${earlier}`),
  };
}
