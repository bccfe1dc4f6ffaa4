// Banners and legal footers are found by their repetition, so no list of phrases or languages is needed.
import { type Sentence, sentencesOf } from "./sentences.ts";

/** Gateways and signatures add their text this close to the start and the end of a mail. */
const [OPENING_CHARACTERS, CLOSING_CHARACTERS] = [400, 1200];
const MIN_WORDS = 5;
/** In how many threads a sentence must stand. */
const MIN_TOPICS = 4;
/** It then says nothing about a mail if it is in this share of its senders' mails, unlike "Your order has shipped." */
const MIN_SHARE = 0.6;
/** Nor does a long sentence that several people send word for word. */
const [MIN_SENDERS, MIN_WORDS_OF_SEVERAL_SENDERS] = [3, 8];
/** What only one sender repeats may be the news of a template, if it comes this early. */
const LEADING_SENTENCES = 3;
/** A row, a link, an amount, or a phone or account number is a fact, however often it is given. */
const FACT = /^\||https?:|\d[\d ().,-]{3,}\d|\p{Sc}/u;
/** A sentence that this many people send is a gateway's, also with a link or a number in it. */
const MIN_SENDERS_OF_FACT = 5;

export interface Sample {
  text: string;
  topic: string;
  sender: string;
}

function edgeSentencesOf(text: string): Sentence[] {
  const isShort = text.length <= OPENING_CHARACTERS + CLOSING_CHARACTERS;
  // The sentences at a cut are incomplete.
  return isShort
    ? sentencesOf(text)
    : [
        ...sentencesOf(text.slice(0, OPENING_CHARACTERS)).slice(0, -1),
        ...sentencesOf(text.slice(-CLOSING_CHARACTERS)).slice(1),
      ];
}

interface Use {
  words: number;
  mails: number;
  isLeading: boolean;
  topics: Set<string>;
  senders: Set<string>;
}

/** The sentences that open or close mails of many threads. */
export class BoilerplateCounter {
  private readonly uses = new Map<string, Use>();
  private readonly mailsBySender = new Map<string, number>();

  add({ text: whole, topic, sender }: Sample): void {
    this.mailsBySender.set(sender, (this.mailsBySender.get(sender) ?? 0) + 1);
    const seen = new Set<string>();
    for (const [at, { text, words }] of edgeSentencesOf(whole).entries()) {
      // A signature's lines are short and have no full stop.
      const isProse = words >= 2 * MIN_WORDS || (words >= MIN_WORDS && /[.!。]$/.test(text));
      if (!isProse || seen.has(text)) continue;
      seen.add(text);
      const use = this.uses.get(text) ?? { words, mails: 0, isLeading: false, topics: new Set(), senders: new Set() };
      use.mails++;
      use.isLeading ||= at < LEADING_SENTENCES;
      // The issues of a regular report differ only in a number or a date.
      use.topics.add(topic.replace(/\d+/g, ""));
      use.senders.add(sender);
      this.uses.set(text, use);
    }
  }

  private isBoilerplate(sentence: string, { words, mails, isLeading, topics, senders }: Use): boolean {
    if (topics.size < MIN_TOPICS || (senders.size < MIN_SENDERS_OF_FACT && FACT.test(sentence))) return false;
    if (senders.size >= MIN_SENDERS && words >= MIN_WORDS_OF_SEVERAL_SENDERS) return true;
    const sent = [...senders].reduce((sum, sender) => sum + (this.mailsBySender.get(sender) ?? 0), 0);
    return mails >= MIN_SHARE * sent && (senders.size > 1 || !isLeading);
  }

  found(): string[] {
    return [...this.uses].flatMap(([sentence, use]) => (this.isBoilerplate(sentence, use) ? [sentence] : []));
  }
}

/** Returns the function that gives those of these sentences which a text holds, however it is wrapped or quoted. */
export function sentenceFinder(sentences: Iterable<string>): (text: string) => string[] {
  const sought = [...new Set(sentences)].sort().map((sentence) => ({ sentence, flat: flattened(sentence) }));
  return (text) => {
    const flat = sought.length ? flattened(text) : "";
    return sought.filter((each) => flat.includes(each.flat)).map(({ sentence }) => sentence);
  };
}

const flattened = (text: string): string => text.replace(/[\s>]{2,}|[^\S ]|>/g, " ");
