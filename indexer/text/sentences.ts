const MAX_SENTENCE_WORDS = 30;

/** The routing lines of a forwarded or quoted mail, with the lines that a long list of recipients spills onto. */
const QUOTED_RECIPIENTS =
  /^[ \t]*(?:b?cc:.*|to:(?:(?=.*[@;]).*|.*(?=\n[ \t]*(?:cc|subject):)))(?:\n(?![ \t]*\w+:)(?=.*[@;]).*)*$/gim;
const QUOTE_MARKS = /^(?:[ \t]*>)+/gm;
const RULES = /[-_=*~#]{3,}|Original Message/g;
const SENTENCE_END =
  /(?<=[.!?])(?<!\b(?:[A-Z]|Mrs?|Ms|Dr|St|No|Inc|Co|[ap]\.m)\.)\s+(?=["(\p{Lu}\d$])|(?<=[。！？])|\n\s*\n/u;
/** Scripts without spaces are cut every few characters, so that their passages are no longer than others. */
const PIECE =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}]{1,2} ?|[^\s\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}]{1,60} ?/gu;

export interface Sentence {
  text: string;
  words: number;
}

function cutToLength(text: string): Sentence[] {
  const words = text.match(PIECE) ?? [];
  if (words.length <= MAX_SENTENCE_WORDS) return words.length ? [{ text: text.trim(), words: words.length }] : [];
  const parts = Math.ceil(words.length / MAX_SENTENCE_WORDS);
  return Array.from({ length: parts }, (_, part) => {
    const some = words.slice(
      Math.round((part * words.length) / parts),
      Math.round(((part + 1) * words.length) / parts),
    );
    return { text: some.join("").trim(), words: some.length };
  });
}

export const textOf = (sentences: Sentence[]): string => sentences.map(({ text }) => text).join(" ");

/** As many whole sentences from the start as fit. */
export function openingOf(sentences: Sentence[], maxWords: number): string {
  let words = 0;
  const end = sentences.findIndex((sentence) => {
    words += sentence.words;
    return words > maxWords;
  });
  return textOf(end < 0 ? sentences : sentences.slice(0, end));
}

/** A mail's text as short sentences, without quote marks, rules and the recipient lists of quoted mail. */
export function sentencesOf(text: string): Sentence[] {
  // Single spaces are left alone, because replacing each with itself is slow.
  return text
    .replace(QUOTE_MARKS, "")
    .replace(QUOTED_RECIPIENTS, "")
    .replace(RULES, " ")
    .replace(/[ \t]{2,}|\t/g, " ")
    .split(SENTENCE_END)
    .flatMap((sentence) => cutToLength(sentence.replace(/\s{2,}|[^\S ]/g, " ")));
}
