// Banners and legal footers are found by their repetition, so no list of phrases or languages is needed.
import { sentencesOf } from "./sentences.ts";

/** Gateways and signatures add their text this close to the start and the end of a mail. */
const [OPENING_CHARACTERS, CLOSING_CHARACTERS] = [400, 1200];
const MIN_WORDS = 8;
/** In how many threads a sentence must stand. One sender may well say the same thing a few times. */
const [MIN_TOPICS, MIN_TOPICS_OF_ONE_SENDER] = [4, 6];
/** A row, a link, an amount, or a phone or account number is a fact, however often it is given. */
const FACT = /^\||https?:|\d[\d ().,-]{3,}\d|\p{Sc}/u;
/** A sentence that this many people send is a gateway's, also with a link or a number in it. */
const MIN_SENDERS_OF_FACT = 5;

export interface Sample {
  text: string;
  topic: string;
  sender: string;
}

function edgeSentencesOf(text: string): string[] {
  const isShort = text.length <= OPENING_CHARACTERS + CLOSING_CHARACTERS;
  // The sentences at a cut are incomplete.
  const sentences = isShort
    ? sentencesOf(text)
    : [
        ...sentencesOf(text.slice(0, OPENING_CHARACTERS)).slice(0, -1),
        ...sentencesOf(text.slice(-CLOSING_CHARACTERS)).slice(1),
      ];
  return sentences.filter(({ words }) => words >= MIN_WORDS).map(({ text }) => text);
}

/** The sentences that open or close mails of many threads. */
export class BoilerplateCounter {
  private readonly uses = new Map<string, { topics: Set<string>; senders: Set<string> }>();

  add({ text, topic, sender }: Sample): void {
    for (const sentence of edgeSentencesOf(text)) {
      const use = this.uses.get(sentence) ?? { topics: new Set(), senders: new Set() };
      // The issues of a regular report differ only in a number or a date.
      use.topics.add(topic.replace(/\d+/g, ""));
      use.senders.add(sender);
      this.uses.set(sentence, use);
    }
  }

  found(): string[] {
    return [...this.uses].flatMap(([sentence, { topics, senders }]) => {
      const isRepeated = topics.size >= (senders.size > 1 ? MIN_TOPICS : MIN_TOPICS_OF_ONE_SENDER);
      return isRepeated && (senders.size >= MIN_SENDERS_OF_FACT || !FACT.test(sentence)) ? [sentence] : [];
    });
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
