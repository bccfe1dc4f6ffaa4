import type { Database } from "../../../core/database.ts";
import type { Asker } from "../../../core/scope.ts";
import { type Definition, definitionsFor, withMeanings } from "../../directory/definitions.ts";
import { type Person, peopleMentioned, selfOf } from "../../directory/people.ts";
import { termsOf } from "../../text/terms.ts";
import { numberTermsOf } from "../../text/variants.ts";
import { type DatePhrase, findDatePhrase } from "./dates.ts";
import { type Intent, intentOf, withoutIntent } from "./intent.ts";

const MAX_TERMS = 32;
/** How people ask about mail, which says nothing about what is in it. */
const ASKING_WORDS = new Set(
  termsOf(
    "say said tell told email mail sent send wrote write mention according many much written forward hear heard receive came come arrived get got anything please",
  ),
);
const OWNER_WROTE =
  /\b(I (sent|wrote|told|said|asked|gave|forwarded|emailed|replied)|did I|my (reply|e-?mail|note|answer))\b/i;

/** What a question says about the mail that it is after. */
export interface Query extends Intent {
  text: string;
  /** The text with what the glossary says of its terms, for the models that read it. */
  explained: string;
  terms: string[];
  /** Other spellings of its acronyms and project codes, which count for less than its own words. */
  relatedTerms: string[];
  definitions: Definition[];
  when: DatePhrase | undefined;
  /** For each name, who it may be. */
  mentioned: Person[][];
  owners: Person[];
  ownerWrote: boolean;
}

export async function understand(db: Database, asker: Asker, text: string): Promise<Query> {
  const { scope, now } = asker;
  const intent = await intentOf(db, asker, text);
  const when = findDatePhrase(text, now);
  const topic = withoutIntent(when?.relative ? text.replace(when.phrase, " ") : text);
  const all = [...new Set([...termsOf(topic), ...numberTermsOf(topic)])];
  const telling = all.filter((term) => !ASKING_WORDS.has(term));
  // "What came in yesterday?" has no topic, but someone who searches for "mail" wants that word.
  const terms = (telling.length || when || intent.order || intent.sender ? telling : all).slice(0, MAX_TERMS);
  const definitions = await definitionsFor(db, scope, text);
  const related = new Set(definitions.flatMap(({ term, meaning }) => termsOf(`${term} ${meaning}`)));
  return {
    text,
    explained: withMeanings(text, definitions),
    terms,
    relatedTerms: [...related].filter((term) => !terms.includes(term)).slice(0, MAX_TERMS),
    definitions,
    when,
    ...intent,
    mentioned: await peopleMentioned(db, scope, text),
    owners: await selfOf(db, asker),
    ownerWrote: OWNER_WROTE.test(text),
  };
}
