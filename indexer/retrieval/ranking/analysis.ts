import { LRUCache } from "lru-cache";
import { displayName } from "../../directory/names.ts";
import { type Annotations, type Correspondent, type Message, partsOf, topicOf, wholeTextOf } from "../../message.ts";
import { type Quotation, splitQuotes } from "../../text/quotes.ts";
import { type Sentence, sentencesOf } from "../../text/sentences.ts";
import { termsOf } from "../../text/terms.ts";
import { variantTermsOf } from "../../text/variants.ts";

/** Past this many recipients, their names say nothing about a mail. The recipient filter still covers them all. */
const MAX_NAMED_RECIPIENTS = 10;
/** Keeps one enormous mail from slowing every search that it matches. The index and `read` still have all of it. */
const MAX_RANKED_CHARACTERS = 200_000;
const MAX_ASKED_SENTENCES = 3;
const CACHED_CHARACTERS = 8_000_000;

export interface AnalysedSentence extends Sentence {
  terms: string[];
  /** Numbers each run of one speaker's words, and each attachment. */
  part: number;
  /** The attachment that it is from. */
  file?: string | undefined;
  quoted?: Quotation | undefined;
  /** It says who speaks next: "Ann Lee wrote on 5 March 2024:", or "Bo Ek replied:" where the mail's own words resume. */
  isHeading?: boolean;
  /** It is quoted, and the mail's writer answers it right below. */
  isAsked?: boolean;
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
    terms: termsOf(text).concat(variantTermsOf(text)),
    part,
    quoted,
    file,
  }));

function headingOf({ author, date, subject }: Quotation, ownSubject: string): string {
  const about = topicOf(ownSubject).includes(topicOf(subject)) ? "" : ` about "${subject}"`;
  return `${author || "Someone"} wrote${date && ` on ${date}`}${about}:`;
}

/** One speaker's words, or an attachment. */
interface Turn extends Origin {
  sentences: AnalysedSentence[];
}

/** A mail's text by speaker, without its boilerplate, and with what the mail that it answers shows about it. */
function turnsOf(text: string, { boilerplate, answers, quotation }: Annotations = {}): Turn[] {
  const parts = splitQuotes(text).map(({ text, quoted }) => ({ quoted, sentences: analyseText(text) }));
  const answered = parts.find(({ quoted }) => quoted)?.quoted;
  const [noise, typedIn] = [new Set(boilerplate), new Set(answers)];
  // A mail that says nothing else is not left empty.
  if (parts.every(({ sentences }) => sentences.every(({ text }) => noise.has(text)))) noise.clear();
  const turns: Turn[] = [];
  let unmarked: Quotation | undefined;
  for (const { quoted, sentences } of parts) {
    // The subject of a forwarded mail may be all that it says.
    if (quoted?.subject && !sentences.length) turns.push({ quoted, sentences });
    const start = quotation && !quoted ? sentences.findLast(({ text }) => text === quotation.start) : undefined;
    for (const [at, sentence] of sentences.entries()) {
      if (quotation && sentence === start) unmarked = { author: quotation.author, date: quotation.date, subject: "" };
      if (noise.has(sentence.text)) {
        const next = sentences[at + 1];
        if (next) next.startsLine ||= sentence.startsLine;
        continue;
      }
      const speaker = quoted === answered && typedIn.has(sentence.text) ? undefined : (quoted ?? unmarked);
      if (!turns.length || turns.at(-1)?.quoted !== speaker) turns.push({ quoted: speaker, sentences: [] });
      turns.at(-1)?.sentences.push(sentence);
    }
  }
  return turns;
}

/** Numbers the turns, and puts a heading wherever the speaker changes. */
function sentencesOfTurns(turns: Turn[], { subject, from }: Message): AnalysedSentence[] {
  const introduced = new Set<Quotation>();
  return turns.flatMap(({ quoted, file, sentences }, part) => {
    for (const sentence of sentences) Object.assign(sentence, { part, quoted, file });
    if (file || (!quoted && !part)) return sentences;
    const next = turns[part + 1];
    if (quoted && next && !next.quoted && !next.file) {
      const lastLineStart = sentences.findLastIndex(({ startsLine }) => startsLine);
      const lastLine = sentences.slice(Math.max(0, lastLineStart));
      for (const sentence of lastLine.slice(-MAX_ASKED_SENTENCES)) sentence.isAsked = true;
    }
    const heading = quoted
      ? headingOf(introduced.has(quoted) ? { ...quoted, date: "", subject: "" } : quoted, subject)
      : `${displayName(from) || "The sender"} replied:`;
    if (quoted) introduced.add(quoted);
    const [words, terms] = [heading.split(" ").length, quoted ? termsOf(heading.replace(" wrote", "")) : []];
    return [{ text: heading, words, startsLine: true, terms, part, quoted, isHeading: true }, ...sentences];
  });
}

/** The key has the lengths of a message's texts and annotations, because they may change under the same id. */
const cache = new LRUCache<string, Analysis>({ maxSize: CACHED_CHARACTERS });

export const rankedLength = (message: Message): number =>
  Math.min(
    MAX_RANKED_CHARACTERS,
    partsOf(message).reduce((sum, { text }) => sum + text.length, 0),
  );

export function analyse(message: Message, maxCharacters = MAX_RANKED_CHARACTERS): Analysis {
  const characters = Math.min(maxCharacters, rankedLength(message));
  const key = `${message.id} ${message.attachmentTexts.length} ${characters} ${JSON.stringify(message.annotations)?.length}`;
  const cached = cache.get(key);
  if (cached) return cached;
  let room = characters;
  const turns = partsOf(message).flatMap(({ file, text }): Turn[] => {
    const ranked = text.slice(0, room);
    room -= ranked.length;
    return file ? [{ file, sentences: analyseText(ranked) }] : turnsOf(ranked, message.annotations);
  });
  const sentences = sentencesOfTurns(turns, message);
  const header = [...new Set(termsOf(headerText(message)))];
  const analysis = { subject: termsOf(message.subject), header, sentences };
  cache.set(key, analysis, { size: characters + 500 });
  return analysis;
}
