// Compares a reply with the mail that it answers. That shows what is new in it, in any language and without any mark.
import { splitQuotes } from "./quotes.ts";
import { type Sentence, sentencesOf, textOf } from "./sentences.ts";

/** A shorter sentence may stand in both mails by chance. */
const MIN_TELLING_WORDS = 4;
const MIN_QUOTED_WORDS = 8;
/** What mail programs add or change when they quote: addresses, names of pictures, and the numbers of a list. */
const VOLATILE = /https?:\/\/\S+|<[^<>\n]{0,200}>|\[(?:cid|image)[^\]\n]{0,200}\]|^[ \t>]{0,20}\w{1,2}[.)]\s/gim;

const wordsOf = (text: string): string =>
  ` ${text
    .replace(VOLATILE, " ")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()} `;

/** For each sentence, whether the earlier mail has it. */
function foundIn(earlier: string, sentences: Sentence[]): boolean[] {
  const whole = wordsOf(earlier);
  const each = sentences.map(({ text }) => wordsOf(text));
  let own: Set<string> | undefined;
  return each.map((words, at) => {
    if (!words.trim()) return true;
    if (!whole.includes(words) || (sentences[at]?.words ?? 0) >= MIN_TELLING_WORDS) return whole.includes(words);
    own ??= new Set(sentencesOf(earlier).map(({ text }) => wordsOf(text)));
    const pairs = [each[at - 1]?.trimEnd().concat(words), each[at + 1]?.replace(" ", words)];
    return own.has(words) || pairs.some((pair) => pair && whole.includes(pair));
  });
}

const countWords = (sentences: Sentence[]): number => sentences.reduce((sum, { words }) => sum + words, 0);

/** Text above and below the quotation may be a gateway's, so only that inside it or after a last question counts. */
function answersIn(quotation: string, earlier: string): string[] {
  if (wordsOf(earlier).includes(wordsOf(quotation))) return [];
  const sentences = sentencesOf(quotation);
  const isOld = foundIn(earlier, sentences);
  const oldWords = countWords(sentences.filter((_, at) => isOld[at]));
  const written = sentencesOf(splitQuotes(earlier).find(({ quoted }) => !quoted)?.text ?? "");
  if (oldWords < Math.max(MIN_QUOTED_WORDS, countWords(written) / 2)) return [];
  const [first, last] = [isOld.indexOf(true), isOld.lastIndexOf(true)];
  let end = last + 1;
  if (/[?？]$/.test(sentences[last]?.text ?? ""))
    do end++;
    while (sentences[end]?.startsLine === false);
  return sentences.filter((_, at) => at > first && at < end && !isOld[at]).map(({ text }) => text);
}

/** The sentence from which a reply repeats the earlier mail to its own end. */
function unmarkedQuotationIn(reply: string, earlier: string): string | undefined {
  const sentences = sentencesOf(reply);
  const start = foundIn(earlier, sentences).lastIndexOf(false) + 1;
  const repeated = sentences.slice(start);
  // Two mails may end in the same footer, but a quotation also has the earlier one's start.
  const opening = wordsOf(textOf(sentencesOf(earlier).slice(0, 2)));
  const isQuotation = countWords(repeated) >= MIN_QUOTED_WORDS && wordsOf(textOf(repeated)).includes(opening);
  return isQuotation ? repeated[0]?.text : undefined;
}

/** The answers that are typed into the quoted mail, or else where that mail starts if nothing marks it. */
export function compareReply(reply: string, earlier: string): { answers?: string[]; start?: string | undefined } {
  const parts = splitQuotes(reply);
  const first = parts.find(({ quoted }) => quoted)?.quoted;
  if (!first) return { start: unmarkedQuotationIn(reply, earlier) };
  const quotation = parts.filter(({ quoted }) => quoted === first).map(({ text }) => text);
  return { answers: answersIn(quotation.join("\n\n"), earlier) };
}
