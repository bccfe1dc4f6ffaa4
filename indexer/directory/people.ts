import type { Database } from "../../core/database.ts";
import type { Scope } from "../../core/scope.ts";
import { nameFromAddress, tidyName } from "../parsing/names.ts";
import { termsOf } from "../text/terms.ts";
import { nameWords, personKey, wordsOfContact } from "./contacts.ts";

export interface Person {
  name: string;
  addresses: string[];
  /** Every word of every name and address that this person goes by. */
  words: Set<string>;
  writtenTo: number;
  mails: number;
}

const MAX_NAME_WORDS = 32;

/** The people in the scope who go by any of these words, those whom the owner writes to most first. */
async function peopleGoingBy(db: Database, { mailboxIds, before }: Scope, words: string[]): Promise<Person[]> {
  if (!words.length || !mailboxIds.length) return [];
  const contacts = await db
    .selectFrom("contacts")
    .select(["address", "name", "written_to", "mails"])
    .where("contacts.mailbox_id", "in", mailboxIds)
    .where(({ eb, or }) => or(words.slice(0, MAX_NAME_WORDS).map((word) => eb("words", "like", `% ${word} %`))))
    .$if(before !== undefined, (query) => query.where("first_date", "<", before ?? 0))
    .orderBy("mails", "desc")
    .execute();

  const people = new Map<string, Person>();
  for (const { name, address, written_to, mails } of contacts) {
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

/** The owners of the mailboxes in the scope: who "I" and "my" are. */
export async function ownersOf(db: Database, { mailboxIds }: Scope): Promise<Person[]> {
  const owners = await db
    .selectFrom("mailboxes")
    .leftJoin("contacts", (join) =>
      join
        .onRef("contacts.mailbox_id", "=", "mailboxes.id")
        .on(({ eb, fn }) => eb("contacts.address", "=", fn.coalesce("given_owner", "inferred_owner"))),
    )
    .select(["mailboxes.id", "contacts.address", "contacts.name"])
    .where("mailboxes.id", "in", [0, ...mailboxIds])
    .execute();
  const people: Person[] = [];
  for (const { id, address, name } of owners) {
    if (!address || name === null) continue;
    const namesakes = await peopleGoingBy(db, { mailboxIds: [id] }, wordsOfContact({ name, address }));
    people.push(...namesakes.filter(({ addresses }) => addresses.includes(address)));
  }
  return people;
}

/** Who "Rick", "Buy, Rick", an address or "me" may be, the likeliest first. */
export async function peopleNamed(db: Database, scope: Scope, text: string): Promise<Person[]> {
  if (/^(i|me|my|myself)$/i.test(text.trim())) return ownersOf(db, scope);
  const address = text.match(/[^\s<>]+@[^\s<>]+/)?.[0].toLowerCase();
  const words = nameWords(address ? nameFromAddress(address) : tidyName(text));
  const people = await peopleGoingBy(db, scope, words);
  if (!address) return people.filter((person) => words.every((word) => person.words.has(word)));
  const known = people.filter(({ addresses }) => addresses.includes(address));
  return known.length ? known : [{ name: "", addresses: [address], words: new Set(), writtenTo: 0, mails: 0 }];
}

const MAX_MENTIONS = 8;

/** For each name in a question, the people it may mean, the likeliest first. "Rick Buy" is one name, not two. */
export async function peopleMentioned(db: Database, scope: Scope, question: string): Promise<Person[][]> {
  const runs = question.match(/(?<![\p{L}\p{N}])\p{Lu}\p{Ll}[\p{L}-]*(?: \p{Lu}\p{Ll}[\p{L}-]*)*/gu) ?? [];
  const names = runs
    .map((run) =>
      nameWords(run)
        .filter((word) => termsOf(word).length)
        .slice(0, 4),
    )
    .filter((words) => words.length)
    .slice(0, MAX_MENTIONS);
  const people = await peopleGoingBy(db, scope, names.flat());
  const goingBy = (words: string[]): Person[] =>
    people.filter((person) => words.every((word) => person.words.has(word)));
  return names.map(goingBy).filter((candidates) => candidates.length);
}
