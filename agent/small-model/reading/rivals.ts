// Finds a real fact given for the wrong thing. A rival is another fact of the same shape in the cited mail.
import type { Extractor } from "../../../indexer/retrieval/encoders.ts";
import { type Claim, holds } from "./claims.ts";
import { type Evidence, passageFor, rarityIn } from "./evidence.ts";
import { isAmong, isSame, type Mention, mentionsIn, runsOf } from "./mentions.ts";

/** A word this many words further away counts 1/e as much. */
const REACH_IN_MAIL = 7;
const REACH_IN_ANSWER = 3;
/** How near the sender and the day of a mail count as being to each word of it. */
const HEADER_NEARNESS = 0.6;
const QUESTION_WEIGHT = 0.5;
/** Keeps a lead from looking large where few words match at all. */
const SMOOTHING = 0.5;
/** Spans this unlikely are noise, even beside still less likely ones. */
const NEGLIGIBLE_PROBABILITY = 1e-4;
/** These bound the work for one point. */
const MAX_FACTS = 6;
const MAX_CONTEXT_WORDS = 24;
const MAX_OCCURRENCES = 8;
const ANNOUNCES_CHANGE = /\b(moved|changed?|reschedul\w+|revis\w+|correct\w+|updated?|really|now|instead|sorry)\b/i;
const ABOUT_THE_PAST = /\b(first|original(ly)?|initial(ly)?|before|earlier|previous(ly)?|old|then)\b/i;

/** A fact of an answer that the question did not already name. `head` is its surname, or its last group of digits. */
interface Fact {
  parts: Mention[];
  head: Mention;
}

export function factsOf(point: string, said: Mention[], asked: Claim[]): Fact[] {
  const added = said.filter((mention) => mention.shape && !isAmong(mention, asked));
  return runsOf(point, added)
    .slice(0, MAX_FACTS)
    .map((parts) => ({ parts, head: parts.at(-1) ?? parts[0] }));
}

const isMentionOf = ({ parts, head }: Fact, mention: Mention): boolean =>
  head.kind === "name" ? isAmong(mention, parts) : isSame(mention, head);

/** Words with their weight, scored by how near they stand to a position among a mail's mentions. */
function nearnessIn(
  mentions: Evidence["mentions"],
  context: { claim: Claim; weight: number }[],
): (position: number) => number {
  const words = context.map(({ claim, weight }) => ({
    weight,
    positions: mentions
      .filter((mention) => isSame(claim, mention))
      .slice(0, MAX_OCCURRENCES)
      .map(({ position }) => position),
  }));
  return (position) =>
    words.reduce((sum, { weight, positions }) => {
      const distance = Math.min(...positions.map((other) => Math.abs(other - position) || Number.POSITIVE_INFINITY));
      return sum + weight * Math.exp((1 - distance) / REACH_IN_MAIL);
    }, 0);
}

/** By how much, at most, a rival stands nearer than a fact of the point to the words around that fact and in the question. */
export function rivalNearness(evidence: Evidence[], asked: Claim[], point: string): number {
  const [rarity, said] = [rarityIn(evidence), mentionsIn(point)];
  const facts = factsOf(point, said, asked);
  const leads = facts.map((fact) => {
    const { parts, head } = fact;
    const [first, last] = [said.indexOf(parts[0] ?? head), said.indexOf(head)];
    const distanceOf = (position: number): number => Math.max(first - position, position - last, 1);
    const context = [
      ...said.flatMap((claim, position) =>
        parts.includes(claim)
          ? []
          : [{ claim, weight: rarity(claim) * Math.exp((1 - distanceOf(position)) / REACH_IN_ANSWER) }],
      ),
      ...asked.map((claim) => ({ claim, weight: (QUESTION_WEIGHT * rarity(claim)) / facts.length })),
    ]
      .sort((a, b) => b.weight - a.weight)
      .slice(0, MAX_CONTEXT_WORDS);
    // Figures that the answer has swapped are each other's rivals. Names are too often said together.
    const taken = new Set([...asked, ...(head.kind === "name" ? said : parts)].flatMap(({ spellings }) => spellings));
    const isRival = (mention: Mention): boolean =>
      mention.shape === head.shape && !mention.isSuperseded && !holds(taken, mention);
    let [own, rival, total] = [0, 0, 0];
    for (const { mentions, headerFacts, facts: mailFacts } of evidence) {
      const nearness = nearnessIn(mentions, context);
      const inMail = context.reduce((sum, { claim, weight }) => sum + (holds(mailFacts, claim) ? weight : 0), 0);
      const isImplied = head.shape !== "name" && holds(mailFacts, head) && !isAmong(head, mentions);
      if (isImplied || parts.some((part) => holds(headerFacts, part))) own = Math.max(own, HEADER_NEARNESS * inMail);
      total = Math.max(total, inMail);
      for (const mention of mentions) {
        if (isMentionOf(fact, mention)) own = Math.max(own, nearness(mention.position));
        else if (isRival(mention)) rival = Math.max(rival, nearness(mention.position));
      }
    }
    const isWorkedOut = !evidence.some(({ facts }) => holds(facts, head));
    return isWorkedOut ? 0 : (rival - own) / (total + SMOOTHING);
  });
  return Math.max(0, ...leads);
}

/** Whether the newest text of a mail announces a change, and has a rival of the fact but not the fact. */
function replaces({ ownText, mentions, headerFacts }: Evidence, fact: Fact, said: Claim[]): boolean {
  const fresh = mentions.filter(({ isQuoted }) => !isQuoted);
  return (
    fact.head.kind !== "name" &&
    !holds(headerFacts, fact.head) &&
    !fresh.some((mention) => isMentionOf(fact, mention) && !mention.isSuperseded) &&
    fresh.some((mention) => mention.shape === fact.head.shape && !isAmong(mention, said)) &&
    ANNOUNCES_CHANGE.test(ownText)
  );
}

/** `later` are the shown mails of the same threads that came after the cited ones. */
export function staleness(
  { evidence, later }: { evidence: Evidence[]; later: Evidence[] },
  { question, asked }: { question: string; asked: Claim[] },
  point: string,
): { superseded: number; replaced: number } {
  const said = mentionsIn(point);
  const current = factsOf(point, said, asked).filter(({ parts }) => !parts.some(({ isSuperseded }) => isSuperseded));
  const isAboutThePast = ABOUT_THE_PAST.test(`${question} ${point}`) || /\bfrom\b/.test(question);
  // In "$900, replacing the $750 note" only the first sum is given as the one that holds.
  const given = current.filter((fact) => fact === current.find(({ head }) => head.shape === fact.head.shape));
  const facts = isAboutThePast ? [] : given;
  function isSupersededIn(mails: Evidence[], fact: Fact): boolean {
    const all = mails.flatMap(({ mentions }) => mentions).filter((mention) => isMentionOf(fact, mention));
    const fresh = all.filter(({ isQuoted }) => !isQuoted);
    return all.length > 0 && (fresh.length ? fresh : all).every(({ isSuperseded }) => isSuperseded);
  }
  const isOnlyQuoted = (fact: Fact): boolean =>
    evidence.some(({ mentions }) => isAmong(fact.head, mentions)) &&
    evidence.every((mail) => replaces(mail, fact, said));
  return {
    superseded: Number(facts.some((fact) => isSupersededIn(evidence, fact) || isSupersededIn(later, fact))),
    replaced: Number(facts.some((fact) => isOnlyQuoted(fact) || later.some((mail) => replaces(mail, fact, said)))),
  };
}

/**
 * Has an extractive model answer the question from the cited mail. Returns the probability of the spans that give
 * the answer's facts, that of the spans that give a rival, and the rivals' share of both.
 */
export async function extractedAnswers(
  extractor: Extractor,
  evidence: Evidence[],
  { question, asked, topic }: { question: string; asked: Claim[]; topic: Claim[] },
  answer: string,
): Promise<{ extracted: number; rivalExtracted: number; rivalShare: number } | undefined> {
  const said = mentionsIn(answer);
  const given = factsOf(answer, said, asked).flatMap(({ parts }) => (parts[0]?.isSuperseded ? [] : parts));
  if (!given.length) return undefined;
  let [extracted, rivalExtracted] = [0, 0];
  const spans = await extractor(question.replace(/\??$/, "?"), passageFor(evidence, said, asked, topic));
  for (const { text, probability } of spans) {
    const found = mentionsIn(text).filter(
      (mention) => !isAmong(mention, asked) && given.some(({ shape }) => shape === mention.shape),
    );
    // Phone numbers share their first groups, so the last figure decides. One word of a name is enough.
    const deciding = found.at(-1)?.kind === "figure" ? found.slice(-1) : found;
    if (deciding.some((mention) => isAmong(mention, given))) extracted += probability;
    else if (deciding.length) rivalExtracted += probability;
  }
  return {
    extracted,
    rivalExtracted,
    rivalShare: rivalExtracted / (extracted + rivalExtracted + NEGLIGIBLE_PROBABILITY),
  };
}
