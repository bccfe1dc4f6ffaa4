// An extractive summary of the mails that a question is about: their most telling sentences, in the order of events.
import { nameFromAddress } from "../../indexer/directory/names.ts";
import { type Message, topicOf } from "../../indexer/message.ts";
import { type AnalysedSentence, analyse } from "../../indexer/retrieval/ranking/analysis.ts";
import type { Hit } from "../../indexer/retrieval/ranking/rank.ts";
import { type Excerpt, quotationKey } from "../../indexer/retrieval/reading/pages.ts";
import type { Found } from "../../indexer/retrieval/search/search.ts";
import { termsOf } from "../../indexer/text/terms.ts";
import type { PromptLimits } from "../../models/prompts.ts";

/** A mail outside the best one's thread is left out if the cross-encoder's logit for it is this far below the best. */
const MAX_RELEVANCE_GAP = 3;
/** There is no summary unless some mail has this logit, and the mails have this share of the question's terms. */
const LEAST = { relevance: -2, askedShare: 0.5 };
/** What a sentence's worth is multiplied by, and what a term of the question adds. Chosen on training questions. */
const WORTH = { figure: 1.5, eachSentenceBefore: 0.9, eachChosenNeighbour: 0.7, eachBetterMail: 0.8, askedTerm: 2 };
/** Of each mail. This bounds the time. */
const READ_CHARACTERS = 10_000;
const MAX_SENTENCE_WORDS = 50;
/** No piece of a cut sentence is shorter. */
const MIN_PIECE_WORDS = 15;
const ENDED = /[.!?。！？]["”)]?$/;
const ABBREVIATED = /\b(Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Corp|Ltd|incl|approx|vs)\.$/;
/** Courtesies, and what is left of a quoted mail's header. */
const SAYS_NOTHING = /@|^(to|from|cc|subject|sent):|^(thanks?|hope|(please )?(let me know|find|call|feel free))/i;

type Limits = Pick<PromptLimits, "answerWords" | "maxSources">;

/** A point of a summary or a list, and the mail that it is from. */
export interface CitedPoint {
  text: string;
  message: Message;
}

interface Candidate {
  message: Message;
  sentence: AnalysedSentence;
  position: number;
  worth: number;
}

const isSamePart = (a: Candidate, b: Candidate): boolean =>
  a.message === b.message && a.sentence.part === b.sentence.part;

const authorOf = ({ message: { from }, sentence: { quoted } }: Candidate): string =>
  (quoted ? quoted.author : from.name || nameFromAddress(from.address)) || "Someone";

/** The shown mails that are about the question, the best first. */
function mailsOnTopic(excerpts: Excerpt[], hits: Hit[]): Excerpt[] {
  const ranked = excerpts.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
  const least = Math.max(...hits.flatMap(({ relevance }) => relevance ?? [])) - MAX_RELEVANCE_GAP;
  const close = hits.filter(({ relevance }) => relevance !== undefined && relevance >= least);
  const relevant = ranked.filter(({ message }, at) => at === 0 || close.some((hit) => hit.message.id === message.id));
  const topics = relevant.map(({ message }) => topicOf(message.subject)).filter(Boolean);
  return ranked.filter((excerpt) => relevant.includes(excerpt) || topics.includes(topicOf(excerpt.message.subject)));
}

const goesOn = ({ text, words }: AnalysedSentence): boolean =>
  ABBREVIATED.test(text) || (words >= MIN_PIECE_WORDS && !ENDED.test(text));

/** Ranking cuts a long sentence into pieces, which must not be quoted apart. */
function rejoined(pieces: AnalysedSentence[]): AnalysedSentence[] {
  const sentences: AnalysedSentence[] = [];
  for (const piece of pieces) {
    const last = sentences.at(-1);
    if (last?.part !== piece.part || !goesOn(last)) sentences.push(piece);
    else
      sentences[sentences.length - 1] = {
        ...last,
        text: `${last.text} ${piece.text}`,
        words: last.words + piece.words,
        terms: [...last.terms, ...piece.terms],
      };
  }
  return sentences;
}

/** People tend to say what matters first, in the question's words, and with figures. */
function candidatesIn({ message, text }: Excerpt, rank: number, asked: Set<string>): Candidate[] {
  const spoken = rejoined(analyse(message, READ_CHARACTERS).sentences).filter(
    (sentence) =>
      ENDED.test(sentence.text) &&
      sentence.words <= MAX_SENTENCE_WORDS &&
      quotationKey(sentence) &&
      !SAYS_NOTHING.test(sentence.text) &&
      text.includes(sentence.text),
  );
  return spoken.map((sentence, position) => {
    const terms = new Set(sentence.terms);
    const place = position - spoken.findIndex(({ part }) => part === sentence.part);
    const content = terms.size + WORTH.askedTerm * [...terms].filter((term) => asked.has(term)).length;
    const figure = /\d/.test(sentence.text) ? WORTH.figure : 1;
    const discount = WORTH.eachSentenceBefore ** place * WORTH.eachBetterMail ** rank;
    return { message, sentence, position, worth: (content * figure * discount) / Math.sqrt(sentence.words) };
  });
}

/** Takes the worthiest sentence that fits, again and again. Each makes the others of its author's text worth less. */
function choose(candidates: Candidate[], { answerWords, maxSources }: Limits): Candidate[] {
  const chosen: Candidate[] = [];
  let room = answerWords;
  // A sentence also pays for its author's name and its mark, or else for the "…" before it.
  const costOf = (candidate: Candidate): number =>
    candidate.sentence.words +
    1 +
    (chosen.some((other) => isSamePart(candidate, other)) ? 0 : authorOf(candidate).split(" ").length);
  const worthNow = (candidate: Candidate): number =>
    candidate.worth * WORTH.eachChosenNeighbour ** chosen.filter((other) => isSamePart(candidate, other)).length;
  const fits = (candidate: Candidate): boolean =>
    costOf(candidate) <= room &&
    !chosen.some((other) => quotationKey(other.sentence) === quotationKey(candidate.sentence));
  while (chosen.length < maxSources) {
    const [best] = candidates.filter(fits).sort((a, b) => worthNow(b) - worthNow(a));
    if (!best) break;
    room -= costOf(best);
    chosen.push(best);
  }
  return chosen;
}

/** A mail quotes the latest of the earlier mails first. */
const inOrderOfEvents = (a: Candidate, b: Candidate): number =>
  (a.message.date ?? 0) - (b.message.date ?? 0) || b.sentence.part - a.sentence.part || a.position - b.position;

/** A search always finds something, also where no mail is about the question. */
function isAbout({ hits, query }: Found, mails: Excerpt[]): boolean {
  const logits = hits.flatMap(({ relevance }) => relevance ?? []);
  const terms = new Set(
    mails.flatMap(({ message, text }) => [
      ...analyse(message, READ_CHARACTERS).header,
      ...termsOf(`${message.subject} ${text}`),
    ]),
  );
  return (
    (!logits.length || Math.max(...logits) >= LEAST.relevance) &&
    query.terms.filter((term) => terms.has(term)).length >= LEAST.askedShare * query.terms.length
  );
}

/** Each point is one person's own words, from the excerpts that are shown. */
export function extractiveSummary(found: Found, excerpts: Excerpt[], limits: Limits): CitedPoint[] {
  const mails = mailsOnTopic(excerpts, found.hits);
  if (!isAbout(found, mails)) return [];
  const asked = new Set(found.query.terms);
  const candidates = mails.flatMap((excerpt, rank) => candidatesIn(excerpt, rank, asked));
  const chosen = choose(candidates, limits).sort(inOrderOfEvents);
  const firsts = chosen.filter((each, at) => chosen.findIndex((other) => isSamePart(each, other)) === at);
  return firsts.map((first) => {
    const words = chosen.filter((other) => isSamePart(first, other)).map(({ sentence }) => sentence.text);
    return { message: first.message, text: `${authorOf(first)}: “${words.join(" … ")}”` };
  });
}
