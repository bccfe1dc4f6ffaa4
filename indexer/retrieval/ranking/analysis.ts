import { LRUCache } from "lru-cache";
import { type Correspondent, type Message, partsOf, topicOf, wholeTextOf } from "../../message.ts";
import { compoundPartsOf } from "../../text/compounds.ts";
import { type Quotation, splitQuotes, type TextPart } from "../../text/quotes.ts";
import { type Sentence, sentencesOf } from "../../text/sentences.ts";
import { termsOf } from "../../text/terms.ts";

/** Past this many recipients, their names say nothing about a mail. The recipient filter still covers them all. */
const MAX_NAMED_RECIPIENTS = 10;
/** Keeps one enormous mail from slowing every search that it matches. The index and `read` still have all of it. */
const MAX_RANKED_CHARACTERS = 200_000;
const CACHED_CHARACTERS = 8_000_000;

export interface AnalysedSentence extends Sentence {
  terms: string[];
  /** Numbers the mail's own words, each mail that it quotes, and each attachment. */
  part: number;
  /** The attachment that it is from. */
  file?: string | undefined;
  quoted?: Quotation | undefined;
  /** It stands for a quoted mail's header: "Ann Lee wrote on 5 March 2024:". */
  isHeading?: boolean;
}

type Origin = Pick<AnalysedSentence, "quoted" | "file">;

/** A message cut into the terms that ranking counts. */
export interface Analysis {
  subject: string[];
  /** The sender, the first recipients and the names of attached files. */
  header: string[];
  sentences: AnalysedSentence[];
}

function headerText({ from, to, cc, bcc, attachments }: Message): string {
  const spell = ({ name, address }: Correspondent): string => `${name} ${address}`;
  const people = [from, ...[...to, ...cc, ...bcc].slice(0, MAX_NAMED_RECIPIENTS)].map(spell);
  return [...people, ...attachments.map(({ name }) => name)].join(" ");
}

export const indexedTermsOf = (message: Message): string[] =>
  termsOf(`${message.subject} ${headerText(message)} ${wholeTextOf(message)} ${message.hiddenText}`);

export const analyseText = (whole: string, part = 0, { quoted, file }: Origin = {}): AnalysedSentence[] =>
  sentencesOf(whole).map(({ text, words, startsLine }) => ({
    text,
    words,
    startsLine,
    terms: termsOf(text).concat(compoundPartsOf(text)),
    part,
    quoted,
    file,
  }));

function headingOf({ author, date, subject }: Quotation, ownSubject: string): string {
  const about = topicOf(ownSubject).includes(topicOf(subject)) ? "" : ` about "${subject}"`;
  return `${author || "Someone"} wrote${date && ` on ${date}`}${about}:`;
}

function analysePart(
  { text, quoted, file }: TextPart & { file?: string },
  part: number,
  subject: string,
): AnalysedSentence[] {
  const sentences = analyseText(text, part, { quoted, file });
  if (!quoted) return sentences;
  const heading = headingOf(quoted, subject);
  const words = heading.split(" ").length;
  return [
    {
      text: heading,
      words,
      startsLine: true,
      terms: termsOf(heading.replace(" wrote", "")),
      part,
      quoted,
      isHeading: true,
    },
    ...sentences,
  ];
}

/** The key has a message's length, because its text may be corrected under the same id, and gain that of attachments. */
const cache = new LRUCache<string, Analysis>({ maxSize: CACHED_CHARACTERS });

export const rankedLength = (message: Message): number =>
  Math.min(
    MAX_RANKED_CHARACTERS,
    partsOf(message).reduce((sum, { text }) => sum + text.length, 0),
  );

export function analyse(message: Message, maxCharacters = MAX_RANKED_CHARACTERS): Analysis {
  const characters = Math.min(maxCharacters, rankedLength(message));
  const key = `${message.id} ${message.attachmentTexts.length} ${characters}`;
  const cached = cache.get(key);
  if (cached) return cached;
  let room = characters;
  const parts = partsOf(message).flatMap(({ file, text }) => {
    const ranked = text.slice(0, room);
    room -= ranked.length;
    return file ? [{ file, text: ranked }] : splitQuotes(ranked);
  });
  const sentences = parts.flatMap((part, number) => analysePart(part, number, message.subject));
  const header = [...new Set(termsOf(headerText(message)))];
  const analysis = { subject: termsOf(message.subject), header, sentences };
  cache.set(key, analysis, { size: characters + 500 });
  return analysis;
}
