// A thread or an attachment in pages, for a model to read.
import type { Message } from "../../message.ts";
import { type Sentence, textOf } from "../../text/sentences.ts";
import { type AnalysedSentence, analyse, analyseText } from "../ranking/analysis.ts";

/** Cutting more into sentences would hold other requests up. Searching finds what lies beyond. */
const MAX_READ_CHARACTERS = 150_000;
/** What a mail's header costs on a page. */
const HEADER_WORDS = 25;
/** "Yes." and "Thanks, Ann" may be said again without being a quotation. */
const MIN_QUOTED_WORDS = 4;

/** Some text of one mail. */
export interface Excerpt {
  message: Message;
  text: string;
  /** The ids of its thread's mails, oldest first, where that has been looked up. */
  thread?: string[] | undefined;
  /** Its place among the excerpts by how well it matches, where they stand in another order. */
  rank?: number;
  /** The sender's own words go on after it. */
  isCut?: boolean;
}

interface MailSentences {
  message: Message;
  sentences: AnalysedSentence[];
}

/** The same for a sentence and its quoted copies. Undefined for one that is too short to tell. */
export const quotationKey = ({ text, words }: Sentence): string | undefined =>
  words < MIN_QUOTED_WORDS ? undefined : text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** The sentences as text, with each attachment under its name. */
export const textWithFileNames = (sentences: AnalysedSentence[]): string =>
  textOf(
    sentences.flatMap((sentence, at): Sentence[] =>
      sentence.file && sentence.file !== sentences[at - 1]?.file
        ? [
            { text: `In ${sentence.file}:`, words: 2, startsLine: true },
            { ...sentence, startsLine: true },
          ]
        : [sentence],
    ),
  );

/** Leaves out each quoted part that is in the thread itself. One that is answered inline stays beside its answer. */
function withoutRepeats(mails: MailSentences[]): MailSentences[] {
  const said = new Set(mails.flatMap(({ sentences }) => sentences.filter(({ quoted }) => !quoted).map(quotationKey)));
  said.add(undefined);
  return mails.map(({ message, sentences }) => {
    const isNew = (sentence: AnalysedSentence): boolean => !sentence.isHeading && !said.has(quotationKey(sentence));
    const kept = new Set(
      sentences.filter((each) => !each.quoted || each.isAsked || isNew(each)).map(({ part }) => part),
    );
    for (const sentence of sentences) said.add(quotationKey(sentence));
    return { message, sentences: sentences.filter(({ part }) => kept.has(part)) };
  });
}

function paginate(mails: MailSentences[], pageWords: number): MailSentences[][] {
  const pages: MailSentences[][] = [];
  let room = 0;
  for (const { message, sentences } of mails) {
    let onPage: MailSentences | undefined;
    for (const sentence of sentences.length ? sentences : [undefined]) {
      const words = sentence?.words ?? 0;
      if (words + (onPage ? 0 : HEADER_WORDS) > room) {
        pages.push([]);
        [room, onPage] = [pageWords, undefined];
      }
      if (!onPage) {
        onPage = { message, sentences: [] };
        pages.at(-1)?.push(onPage);
        room -= HEADER_WORDS;
      }
      if (sentence) onPage.sentences.push(sentence);
      room -= words;
    }
  }
  return pages;
}

const asExcerpts = (pages: MailSentences[][], thread?: string[]): Excerpt[][] =>
  pages.map((page) => page.map(({ message, sentences }) => ({ message, text: textWithFileNames(sentences), thread })));

/**
 * A thread, with the attachments of `message`. One that fits on a page stands in its order. A longer one has the message
 * itself first, then what followed it, and then what led to it.
 */
export function pagesOf(thread: Message[], message: Message, pageWords: number): Excerpt[][] {
  const place = thread.findIndex(({ id }) => id === message.id);
  let room = MAX_READ_CHARACTERS;
  const [own, ...others] = [message, ...thread.slice(place + 1), ...thread.slice(0, place)].map((each) => {
    const { sentences } = analyse(each, Math.max(0, room));
    room -= each.text.length;
    return { message: each, sentences: sentences.filter(({ file }) => !file || each === message) };
  });
  const mails = withoutRepeats(own ? [own, ...others] : []);
  const ids = thread.map(({ id }) => id);
  const pages = paginate(mails, pageWords);
  if (pages.length === 1) pages[0]?.sort((a, b) => ids.indexOf(a.message.id) - ids.indexOf(b.message.id));
  return asExcerpts(pages, ids);
}

export function pagesOfAttachment(
  message: Message,
  part: { file?: string; text: string },
  pageWords: number,
): Excerpt[][] {
  const sentences = analyseText(part.text.slice(0, MAX_READ_CHARACTERS).toWellFormed(), 0, part);
  return asExcerpts(paginate([{ message, sentences }], pageWords));
}
