// The shown mail as the check reads it: its facts, its sentences, and the few sentences that bear on a point.
import type { DateTime } from "luxon";
import type { Correspondent } from "../../../indexer/message.ts";
import { sentencesOf, textOf } from "../../../indexer/text/sentences.ts";
import { formatDay } from "../../evidence/layout.ts";
import type { RetrievedContext, ShownMail } from "../../retrieved-context.ts";
import { shortHeader } from "../layout.ts";
import { type Claim, factsIn, holds } from "./claims.ts";
import { type Mention, mentionsIn } from "./mentions.ts";
import { withoutContractions } from "./points.ts";

/** These bound the time of a check. A model is shown far less of one mail. */
export const MAX_MAIL_CHARACTERS = 30_000;
const MAX_SENTENCES = 400;
const MAX_CHARACTERS_FOR_RIVALS = 8000;
const MAX_MENTIONS = 800;
const MAX_SOUGHT_CLAIMS = 40;
/** Words on either side of a full stop, or of a comma, count as being this far apart. */
const SENTENCE_GAP_WORDS = 5;
const CLAUSE_GAP_WORDS = 2;
const MAX_RECIPIENTS = 20;
const MAX_FIELD_CHARACTERS = 200;
const PREMISE_SENTENCES = 3;
const PREMISE_WORDS = 70;
/** Beside a word of the point, a word of the question counts this much in finding the premise. */
const QUESTION_WEIGHT = 0.4;
/** A word that the premise already has counts this much for a further sentence. */
const REPEAT_WEIGHT = 0.25;
/** The routing lines that start a quoted or forwarded mail. */
const QUOTATION_START = /\bForwarded by |\bSubject: |\bSent: |\bwrote:/;
/** The full stop in "Sept. 12" ends no sentence. */
const ABBREVIATION_STOP = /(?<=\b(?:Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec|[Ee]xt))\.\s?(?=\d)/g;

export interface EvidenceSentence {
  text: string;
  words: number;
  facts: Set<string>;
}

export interface Evidence {
  mail: ShownMail;
  /** Who wrote to whom, with the asker as "you". */
  byline: string;
  sent: DateTime | undefined;
  headerFacts: Set<string>;
  /** Those of the header and all sentences. */
  facts: Set<string>;
  /** The subject is the first. */
  sentences: EvidenceSentence[];
  /** The text before any mail that it quotes. */
  ownText: string;
  /** `position` counts words from the start. */
  mentions: (Mention & { position: number; isQuoted: boolean })[];
}

export function evidenceOf(retrievedContext: RetrievedContext, mail: ShownMail): Evidence {
  const { from, to, subject } = mail.message;
  const sent = retrievedContext.dayOf(mail.message);
  const spell = ({ name, address }: Correspondent): string =>
    `${name} ${address}`.slice(0, MAX_FIELD_CHARACTERS).replace(/\d/g, "");
  const people = [from, ...to.slice(0, MAX_RECIPIENTS)].map(spell).join(", ");
  // The day of sending is a date, and must not pass for a figure.
  const [byline = "", ...afterDay] = shortHeader(retrievedContext, mail.message).split(
    `, ${sent ? formatDay(sent) : "undated"}`,
  );
  const headerFacts = factsIn([byline, people].join("\n"), sent);
  const text = withoutContractions(
    [subject.slice(0, MAX_FIELD_CHARACTERS), ...mail.texts].join("\n\n").slice(0, MAX_MAIL_CHARACTERS),
  ).replace(ABBREVIATION_STOP, " ");
  const sentences = sentencesOf(text)
    .slice(0, MAX_SENTENCES)
    .map((sentence) => ({ ...sentence, facts: factsIn(sentence.text) }));
  const flat = textOf(sentences).slice(0, MAX_CHARACTERS_FOR_RIVALS);
  const ownText = flat.slice(0, flat.match(QUOTATION_START)?.index);
  let position = 0;
  const mentions = mentionsIn(flat)
    .slice(0, MAX_MENTIONS)
    .map((mention, index, all) => {
      const before = flat.slice(all[index - 1]?.at, mention.at);
      position += /[.!?] |\d\)/.test(before) ? SENTENCE_GAP_WORDS : /[,;] /.test(before) ? CLAUSE_GAP_WORDS : 1;
      return { ...mention, position, isQuoted: mention.at >= ownText.length };
    });
  const facts = new Set([...headerFacts, ...factsIn([...afterDay, text].join(" ").replace(/[\s>]+/g, " "), sent)]);
  return { mail, byline: byline.replace(/\bme\b/g, "you"), sent, headerFacts, facts, sentences, ownText, mentions };
}

/** How much a claim says about where to look: little if many of these sentences hold it. */
export function rarityIn(evidence: Evidence[]): (claim: Claim) => number {
  const sentences = evidence.flatMap(({ sentences }) => sentences);
  const known = new Map<string, number>();
  return (claim) => {
    const key = claim.spellings.join();
    if (!known.has(key))
      known.set(key, 1 / Math.sqrt(sentences.filter(({ facts }) => holds(facts, claim)).length || 1));
    return known.get(key) ?? 0;
  };
}

export interface Premise {
  /** For an entailment model: who wrote, and the sentences in their order. */
  text: string;
  /** Only the sentences that match, the best first. */
  matches: string[];
}

/** The sentences that together hold most of the claims, and with them the best one's neighbours while there is room. */
function bestSentences(evidence: Evidence[], claims: Claim[], asked: Claim[]) {
  const rarity = rarityIn(evidence);
  const wanted = [
    ...claims.slice(0, MAX_SOUGHT_CLAIMS).map((claim) => ({ claim, weight: rarity(claim) })),
    ...asked.slice(0, MAX_SOUGHT_CLAIMS).map((claim) => ({ claim, weight: QUESTION_WEIGHT * rarity(claim) })),
  ];
  const all = evidence.flatMap(({ sentences }) => sentences);
  const gainOf = ({ facts }: EvidenceSentence): number =>
    wanted.reduce((sum, { claim, weight }) => sum + (holds(facts, claim) ? weight : 0), 0);

  const matches: EvidenceSentence[] = [];
  let first = 0;
  while (matches.length < PREMISE_SENTENCES) {
    const [best] = all
      .filter((sentence) => !matches.some(({ text }) => text === sentence.text))
      .map((sentence) => ({ sentence, gain: gainOf(sentence) }))
      .sort((a, b) => b.gain - a.gain);
    first ||= best?.gain ?? 0;
    if (!best || (matches.length && best.gain <= first / 4)) break;
    matches.push(best.sentence);
    for (const each of wanted) if (holds(best.sentence.facts, each.claim)) each.weight *= REPEAT_WEIGHT;
  }

  const chosen = new Set(matches);
  const at = all.indexOf(matches[0] as EvidenceSentence);
  for (const neighbour of [all[at + 1], all[at - 1]]) {
    const words = [...chosen].reduce((sum, { words }) => sum + words, 0);
    if (neighbour && words + neighbour.words <= PREMISE_WORDS) chosen.add(neighbour);
  }
  return { matches, chosen };
}

const quote = (
  evidence: Evidence[],
  isChosen: (sentence: EvidenceSentence) => boolean,
  label: (mail: Evidence) => string,
): string =>
  evidence
    .flatMap((mail) => {
      const texts = new Set(mail.sentences.filter(isChosen).map(({ text }) => text));
      return texts.size ? [`${label(mail)} ${[...texts].join(" ")}`] : [];
    })
    .join("\n");

/** What an entailment model reads to judge a point. */
export function premiseFor(evidence: Evidence[], claims: Claim[], asked: Claim[]): Premise {
  const { matches, chosen } = bestSentences(evidence, claims, asked);
  const text = quote(
    evidence,
    (sentence) => chosen.has(sentence),
    ({ byline }) => `${byline}:`,
  );
  return { text, matches: matches.map(({ text }) => text) };
}

/** What an extractive model reads: each mail's opening, and the sentences that match the answer or the question best. */
export function passageFor(evidence: Evidence[], claims: Claim[], asked: Claim[], topic: Claim[]): string {
  const chosen = new Set([
    ...evidence.flatMap(({ sentences }) => sentences.slice(0, 2)),
    ...bestSentences(evidence, claims, asked).chosen,
    ...bestSentences(evidence, asked, topic).chosen,
  ]);
  return quote(
    evidence,
    (sentence) => chosen.has(sentence),
    ({ byline }) => `From ${byline}:`,
  );
}
