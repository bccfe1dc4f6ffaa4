// Whom the value of from:, to:, cc: or bcc: means.
import type { Database } from "../../../core/database.ts";
import type { Asker } from "../../../core/scope.ts";
import { addressesHolding, addressIn, isMe, peopleNamed, selfOf } from "../../directory/people.ts";
import { type Correspondent, formatCorrespondent } from "../../message.ts";
import { foldText, phraseOf, typedWordsOf } from "../../text/phrases.ts";

/** A longer list of addresses would slow the index down, and narrow little. */
export const MAX_FILTER_ADDRESSES = 500;
const DOMAIN = /^\*?@?([\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)+)$/u;

export interface PersonMatcher {
  /** `isProgram` says that this is the sender of a mail that a program sent. */
  is(person: Correspondent, isProgram: boolean): boolean;
  /** Terms that the index has for every mail that names such a person. */
  terms?: string[];
  /** The addresses that the contacts know for them. */
  addresses?: string[];
  /** Terms that the index has for every mail that names them at any other address. "Me" has no other. */
  termsElsewhere?: string[];
}

const domainIn = (value: string): string | undefined => value.match(DOMAIN)?.[1]?.toLowerCase();

/** By a mail's headers alone: an address, a domain with its subdomains, or else words of a name or an address. */
export function asWritten(value: string): PersonMatcher {
  const domain = domainIn(value);
  if (domain) {
    // "kay.mann" looks like a domain too.
    const is = ({ address }: Correspondent): boolean =>
      address.endsWith(`@${domain}`) || address.endsWith(`.${domain}`) || address.startsWith(`${domain}@`);
    return { is, terms: phraseOf(domain).terms };
  }
  const address = addressIn(value);
  if (address) return { is: (person) => person.address === address, terms: phraseOf(address).terms };
  const words = typedWordsOf(value).map(phraseOf);
  function is(person: Correspondent): boolean {
    const text = foldText(formatCorrespondent(person));
    return words.length > 0 && words.every(({ isIn }) => isIn(text));
  }
  return { is, terms: words.flatMap(({ terms }) => terms) };
}

/** As written, and also at the other addresses that the contacts know for the same person. */
export async function asKnown(db: Database, asker: Asker, value: string): Promise<PersonMatcher> {
  const domain = domainIn(value);
  const people = domain ? [] : await (isMe(value) ? selfOf(db, asker) : peopleNamed(db, asker.scope, value));
  const known = new Set(people.flatMap(({ addresses }) => addresses));
  if (isMe(value)) return { is: ({ address }) => known.has(address), addresses: [...known] };
  const { is, terms: termsElsewhere = [] } = asWritten(value);
  const similar = await addressesHolding(db, asker.scope, domain ?? value.toLowerCase(), MAX_FILTER_ADDRESSES + 1);
  return {
    // A notification such as "Raj Patel (Jira)" only borrows the name of the person who is meant.
    is: (person, isProgram) =>
      known.has(person.address) || is(isProgram && known.size ? { ...person, name: "" } : person, isProgram),
    addresses: [...new Set([...known, ...similar])],
    termsElsewhere,
  };
}
