// Fills a token budget with the sentences that are likeliest to hold the answer, for what they cost.
import type { AnalysedSentence } from "../../indexer/retrieval/ranking/analysis.ts";
import { type Excerpt, quotationKey, textWithFileNames } from "../../indexer/retrieval/reading/pages.ts";
import type { PromptLimits } from "../../models/prompts.ts";
import type { Lead } from "./leads.ts";

const HEADER_TOKENS = 42;
const OPENING_TOKENS = 80;

/**
 * Roughly, the chance that text holds what is needed from its mail: `entry` for the best passage, and the others for each
 * 100 tokens. Text is left out if it is worth less than `least`, divided by the budget. Tuned on training questions.
 */
const WORTH = { entry: 1, otherPassage: 0.25, ownOpening: 0.3, nearby: 0.2, halvedEveryTokens: 100, least: 3 };

/** Some sentences of one mail. A mail's first piece also pays for its header. */
interface Piece {
  lead: Lead;
  positions: number[];
  /** It is the mail's best passage. */
  isEntry?: boolean;
  /** For each 100 tokens. */
  worth: number;
}

/** Near enough for the tokenisers of Qwen and SmolLM2, also on tables and on scripts without spaces. */
const tokensOf = ({ text, words }: AnalysedSentence): number => Math.max(text.length / 4, 1.3 * words);
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
const between = (start: number, end: number): number[] => Array.from({ length: end - start }, (_, at) => start + at);

/** The first sentences that the sender wrote, or those of a mail that is only forwarded. */
function openingOf(sentences: AnalysedSentence[]): number[] {
  const isForward = sentences[0]?.quoted !== undefined;
  let tokens = 0;
  const end = sentences.findIndex((sentence, at) => {
    tokens += tokensOf(sentence);
    return at > 0 && (tokens > OPENING_TOKENS || (!isForward && sentence.quoted));
  });
  return between(0, end < 0 ? sentences.length : end);
}

function piecesOf(lead: Lead): Piece[] {
  const { sentences } = lead.analysis;
  const opening = openingOf(sentences);
  const [entry = opening, ...others] = lead.passages.map(({ start, end }) =>
    between(start, Math.min(end, sentences.length)),
  );
  const costs = sentences.map(tokensOf);
  const entryWorth = (100 * WORTH.entry) / (HEADER_TOKENS + sum(entry.map((at) => costs[at] ?? 0)));

  const worths = sentences.map(() => 0);
  const add = (positions: number[], worth: number): void => {
    for (const at of positions) worths[at] = (worths[at] ?? 0) + worth;
  };
  add(opening, WORTH.ownOpening);
  for (const passage of others) add(passage, WORTH.otherPassage);
  const [first = 0, last = 0] = [entry[0], entry.at(-1)];
  for (const outwards of [between(last + 1, Math.max(last + 1, sentences.length)), between(0, first).reverse()]) {
    let distance = 0;
    for (const at of outwards) {
      add([at], WORTH.nearby * 0.5 ** (distance / WORTH.halvedEveryTokens));
      distance += costs[at] ?? 0;
    }
  }
  const rest = worths.flatMap((worth, at) =>
    entry.includes(at) ? [] : [{ lead, positions: [at], worth: lead.weight * Math.min(worth, entryWorth) }],
  );
  return [{ lead, positions: entry, isEntry: true, worth: lead.weight * entryWorth }, ...rest];
}

/** The positions of the chosen sentences of each chosen mail. */
function fillBudget(leads: Lead[], { evidenceTokens, shownMails }: Budget, isShown: IsShown): Map<Lead, Set<number>> {
  // A larger budget is also filled with less likely text.
  const pieces = leads.flatMap(piecesOf).filter(({ worth }) => worth >= WORTH.least / evidenceTokens);
  const chosen = new Map<Lead, Set<number>>();
  /** Mails that found no room for their best passage. Their lesser text would only mislead. */
  const leftOut = new Set<Lead>();
  const seen = new Set<string | undefined>();
  const isRepeat = (sentence: AnalysedSentence): boolean =>
    Boolean(sentence.quoted) && !sentence.isAsked && seen.has(quotationKey(sentence) ?? "");
  const saysNothingNew = (sentence: AnalysedSentence): boolean =>
    isRepeat(sentence) || Boolean(sentence.isHeading || (sentence.quoted && !quotationKey(sentence)));
  let room = evidenceTokens;
  for (const { lead, positions, isEntry } of pieces.sort((a, b) => b.worth - a.worth)) {
    const sentenceAt = (at: number) => lead.analysis.sentences[at] as AnalysedSentence;
    const wanted = positions.filter((at) => !isShown(lead, sentenceAt(at)));
    const isNew = !chosen.has(lead);
    // A reply whose best passage is shown already may still come in by its own words.
    const addsNothing =
      positions.length > 0 &&
      wanted.map(sentenceAt).every((sentence) => saysNothingNew(sentence) || (!isEntry && sentence.quoted));
    if (leftOut.has(lead) || (isNew && (addsNothing || chosen.size >= shownMails))) continue;

    const costOf = (): number =>
      (isNew ? HEADER_TOKENS : 0) +
      sum(wanted.map(sentenceAt).map((sentence) => (isRepeat(sentence) ? 0 : tokensOf(sentence))));
    const fewest = Math.ceil(wanted.length / 2);
    while (wanted.length > fewest && costOf() > room) wanted.pop();
    if (costOf() > room && chosen.size > 0) {
      if (isNew) leftOut.add(lead);
      continue;
    }
    room -= costOf();
    chosen.set(lead, new Set([...(chosen.get(lead) ?? []), ...wanted]));
    for (const at of wanted) seen.add(quotationKey(sentenceAt(at)));
  }
  return chosen;
}

/** The mails of a thread stand together and in order, where the best of them would stand. */
function inThreadOrder(leads: Lead[]): Lead[] {
  const placeIn = (thread: string[], { message }: Lead): number => thread.indexOf(message.id);
  const threads = leads.map(({ thread = [] }, at) =>
    leads
      .filter((other, otherAt) => otherAt === at || thread.includes(other.message.id))
      .sort((a, b) => placeIn(thread, a) - placeIn(thread, b)),
  );
  return [...new Set(threads.flat())];
}

/** The sentences in their order, with "…" for a gap and a quoted mail's heading before its words. */
function textAt(sentences: AnalysedSentence[], positions: number[]): string {
  const spoken = positions.filter((at) => !sentences[at]?.isHeading);
  const parts = new Set(spoken.map((at) => sentences[at]?.part));
  const headings = sentences.flatMap(({ isHeading, part }, at) => (isHeading && parts.has(part) ? [at] : []));
  const all = [...spoken, ...headings].sort((a, b) => a - b);
  const chosen = all.map((position, at) => {
    const sentence = sentences[position] as AnalysedSentence;
    const followsGap = at > 0 && all[at - 1] !== position - 1;
    return followsGap ? { ...sentence, text: `… ${sentence.text}` } : sentence;
  });
  return textWithFileNames(chosen);
}

export type Budget = Pick<PromptLimits, "evidenceTokens" | "shownMails">;
type IsShown = (lead: Lead, sentence: AnalysedSentence) => boolean;

/** What the model is shown of these leads. Quoted words are left out where another mail shows them. */
export function selectEvidence(leads: Lead[], budget: Budget, isShown: IsShown = () => false): Excerpt[] {
  const chosen = fillBudget(leads, budget, isShown);
  const sentences = [...chosen].flatMap(([{ analysis }, positions]) =>
    [...positions].flatMap((at) => analysis.sentences[at] ?? []),
  );
  const said = new Set(sentences.filter(({ quoted }) => !quoted).map(quotationKey));
  return inThreadOrder(leads.filter((lead) => chosen.has(lead))).flatMap((lead) => {
    const { message, analysis, thread } = lead;
    const kept = [...(chosen.get(lead) ?? [])].filter((at) => {
      const sentence = analysis.sentences[at];
      const key = sentence?.quoted && !sentence.isAsked && quotationKey(sentence);
      return !key || (!said.has(key) && said.add(key));
    });
    const text = textAt(analysis.sentences, kept);
    // All that was chosen of it stands in another mail.
    const isStub = !text && analysis.sentences.length > 0 && lead !== leads[0];
    const next = analysis.sentences[Math.max(...(chosen.get(lead) ?? [])) + 1];
    const isCut = next !== undefined && !next.quoted && !next.isHeading;
    return isStub ? [] : [{ message, text, thread, rank: leads.indexOf(lead), isCut }];
  });
}
