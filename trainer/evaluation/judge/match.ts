// What is settled about an answer without a model: that it is the golden one, or has what the question's author demands.
import { withoutMarks } from "../../../agent/reply.ts";
import type { GoldenQuestion } from "../questions.ts";

const DEFAULT_MAX_WORDS = 30;

/** An author's own statement of what is right: a phrase from each list of `must`, in at most `max_words` words. */
export type Rubric = Pick<GoldenQuestion, "must" | "max_words">;

export const withoutThousandsSeparators = (text: string): string => text.replace(/(?<=\d),(?=\d{3})/g, "");

/** Signs and symbols stay, since "-5", "5%" and "€5" are three answers. */
export const normalised = (answer: string): string =>
  withoutThousandsSeparators(withoutMarks(answer).normalize("NFKC").toLowerCase())
    .replace(/[.,;:!]+(?=\s|$)/g, "")
    .replace(/\s+/g, " ")
    .trim();

export const isMatch = (golden: string, answer: string): boolean => normalised(golden) === normalised(answer);

export const countWords = (text: string): number => text.trim().split(/\s+/).length;

/** Letters and digits only, and padded so that only whole words match. */
const asWords = (text: string): string =>
  ` ${(withoutThousandsSeparators(text.toLowerCase()).match(/[\p{L}\p{N}]+/gu) ?? []).join(" ")} `;

export function holdsPhrases(must: string[][], text: string): boolean {
  const words = asWords(text);
  return must.every((spellings) => spellings.some((phrase) => words.includes(asWords(phrase))));
}

/** Undefined for a question without `must`. */
export const meetsMust = ({ must, max_words }: Rubric, answer: string): boolean | undefined =>
  must ? holdsPhrases(must, answer) && countWords(answer) <= (max_words ?? DEFAULT_MAX_WORDS) : undefined;
