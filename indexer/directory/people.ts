import { sql } from "kysely";
import type { Database } from "../../core/database.ts";
import type { Asker, Scope } from "../../core/scope.ts";
import { mailboxesWith } from "../mailboxes.ts";
import { pacer } from "../retrieval/pacing.ts";
import { termsOf } from "../text/terms.ts";
import { lookupWords, nameWords, personKey, wordsOfContact } from "./contacts.ts";
import { tidyName } from "./names.ts";

export interface Person {
  name: string;
  addresses: string[];
  /** Every word of every name and address that this person goes by. */
  words: Set<string>;
  /** The mails that a mailbox's owner has sent them. */
  writtenTo: number;
  /** All the mails that name them. */
  mails: number;
}

const MIN_SHORT_NAME_LETTERS = 3;
/** Of the contacts that share a name, those with most of its words and most mail are read. */
const MAX_CONTACTS = 1000;

/**
 * The people in the scope who go by any of these words, those whom the owner writes to most first. The contact with
 * `address` is among them, however many share its name.
 */
async function peopleGoingBy(db: Database, scope: Scope, words: string[], address = ""): Promise<Person[]> {
  const { mailboxIds, before } = scope;
  const wanted = lookupWords(words);
  if (!wanted.length || !mailboxIds.length) return [];
  const matches = db
    .selectFrom("contact_words")
    .select(({ fn }) => ["mailbox_id", "address", fn.countAll().as("words_held")])
    .where("mailbox_id", "in", mailboxIds)
    .where("word", "in", wanted)
    .groupBy(["mailbox_id", "address"]);
  const contacts = await db
    .selectFrom(matches.as("matches"))
    .innerJoin("contacts", (join) =>
      join.onRef("contacts.mailbox_id", "=", "matches.mailbox_id").onRef("contacts.address", "=", "matches.address"),
    )
    .select(["contacts.address", "name", "written_to", "mails"])
    .$if(before !== undefined, (query) => query.where("first_date", "<", before ?? 0))
    .orderBy(sql`contacts.address = ${address}`, "desc")
    .orderBy("words_held", "desc")
    .orderBy("mails", "desc")
    .limit(MAX_CONTACTS)
    .execute();

  const people = new Map<string, Person>();
  for (const { name, address, written_to, mails } of contacts.sort((a, b) => b.mails - a.mails)) {
    const key = personKey({ name, address });
    const person: Person = people.get(key) ?? { name, addresses: [], words: new Set(), writtenTo: 0, mails: 0 };
    people.set(key, person);
    if (!person.addresses.includes(address)) person.addresses.push(address);
    for (const word of wordsOfContact({ name, address })) person.words.add(word);
    person.writtenTo += written_to;
    person.mails += mails;
  }
  return [...people.values()].sort((a, b) => b.writtenTo - a.writtenTo || b.mails - a.mails);
}

/** The person who has this address, with their other addresses too. */
async function personAt(db: Database, scope: Scope, address: string): Promise<Person[]> {
  const contact = await db
    .selectFrom("contacts")
    .select(["name", "address"])
    .where("mailbox_id", "in", [0, ...scope.mailboxIds])
    .where("address", "=", address)
    .executeTakeFirst();
  const namesakes = await peopleGoingBy(db, scope, contact ? wordsOfContact(contact) : [], address);
  return namesakes.filter(({ addresses }) => addresses.includes(address));
}

/** The owners of the mailboxes in the scope: who "I" and "my" are. */
export async function ownersOf(db: Database, { mailboxIds }: Scope): Promise<Person[]> {
  const owners = new Map<string, Person>();
  const pause = pacer();
  for (const { id, given_owner, inferred_owner } of await mailboxesWith(db, mailboxIds).execute()) {
    await pause();
    for (const owner of await personAt(db, { mailboxIds: [id] }, given_owner ?? inferred_owner ?? "")) {
      // One person may own several mailboxes.
      const addresses = new Set([...(owners.get(owner.name)?.addresses ?? []), ...owner.addresses]);
      owners.set(owner.name, { ...owner, addresses: [...addresses] });
    }
  }
  return [...owners.values()];
}

/** Beside a surname, "Ken" also stands for "Kenneth". */
function goesBy({ words: known }: Person, [first = "", ...rest]: string[]): boolean {
  const isShortened = rest.length > 0 && first.length >= MIN_SHORT_NAME_LETTERS;
  const hasFirst = known.has(first) || (isShortened && [...known].some((word) => word.startsWith(first)));
  return hasFirst && rest.every((word) => known.has(word));
}

export const addressIn = (text: string): string | undefined => text.match(/[^\s<>]+@[^\s<>]+/)?.[0].toLowerCase();

export const isMe = (text: string): boolean => /^(i|me|my|myself)$/i.test(text.trim());

/** One question needs this for its prompt and for each of its searches. An `Asker` lasts for one request. */
const selves = new WeakMap<Asker, Person[]>();

/** Who "me" is: the asker, with their other addresses. Being allowed to read a mailbox does not make them its owner. */
export async function selfOf(db: Database, asker: Asker): Promise<Person[]> {
  const { scope, address } = asker;
  const self =
    selves.get(asker) ?? (await (address === undefined ? ownersOf(db, scope) : peopleNamed(db, scope, address)));
  selves.set(asker, self);
  return self;
}

/** Who "Rick", "Stone, Rick", an address or "me" may be, the likeliest first. */
export async function peopleNamed(db: Database, scope: Scope, text: string): Promise<Person[]> {
  if (isMe(text)) return ownersOf(db, scope);
  const address = addressIn(text);
  if (address) {
    const known = await personAt(db, scope, address);
    return known.length ? known : [{ name: "", addresses: [address], words: new Set(), writtenTo: 0, mails: 0 }];
  }
  const words = nameWords(tidyName(text));
  return (await peopleGoingBy(db, scope, words)).filter((person) => goesBy(person, words));
}

/** The addresses in the scope that hold this text, such as a domain. There are at most `limit`. */
export async function addressesHolding(db: Database, scope: Scope, text: string, limit: number): Promise<string[]> {
  const contacts = await db
    .selectFrom("contacts")
    .select("address")
    .distinct()
    .where("mailbox_id", "in", [0, ...scope.mailboxIds])
    .where("address", "like", `%${text.replace(/[%\\]/g, "_")}%`)
    .limit(limit)
    .execute();
  return contacts.map(({ address }) => address);
}

const MAX_MENTIONS = 8;

/** For each name in a question, the people it may mean, the likeliest first. "Rick Stone" is one name, not two. */
export async function peopleMentioned(db: Database, scope: Scope, question: string): Promise<Person[][]> {
  const runs = question.match(/(?<![\p{L}\p{N}])\p{Lu}\p{Ll}[\p{L}-]*(?: \p{Lu}\p{Ll}[\p{L}-]*)*/gu) ?? [];
  const tellingWords = (run: string): string[] => nameWords(run).filter((word) => termsOf(word).length);
  const names = runs
    .map((run) => tellingWords(run).slice(0, 4))
    .filter((words) => words.length)
    .slice(0, MAX_MENTIONS);
  const people = await peopleGoingBy(db, scope, names.flat());
  const goingBy = (words: string[]): Person[] => people.filter((person) => goesBy(person, words));
  return names.map(goingBy).filter((candidates) => candidates.length);
}
