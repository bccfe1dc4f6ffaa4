import { type Database, inStatements, transact } from "../../core/database.ts";
import { deleteRows, findRow, updateRows } from "../../core/statements.ts";
import { type Correspondent, correspondentsFromJson, MAX_KEY_CHARACTERS } from "../message.ts";
import { fold } from "../text/terms.ts";
import { nameFromAddress } from "./names.ts";

/** A mail to more people than this says little about whom the owner writes to. */
const MAX_PERSONAL_RECIPIENTS = 10;
const MAX_NAME_WORDS = 32;
const MAX_WORD_CHARACTERS = 48;

interface Tally {
  address: string;
  firstMessageId: string;
  firstDate: number;
  names: Map<string, number>;
  mails: number;
  /** Those of them that it sent, and those of these that a program wrote of its own accord. */
  sent: number;
  notifications: number;
  /** How many personal mails this address has sent to each other one. */
  sentTo: Map<string, number>;
}

const nothingCounted = () => ({ names: new Map(), mails: 0, sent: 0, notifications: 0, sentTo: new Map() });
const increment = (counts: Map<string, number>, key: string, by = 1) => counts.set(key, (counts.get(key) ?? 0) + by);
const commonest = (counts: Map<string, number>): string | undefined => [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];

/** The words of a name, without initials. Digits belong to them, as they tell `emp1001` from `emp1002`. */
export const nameWords = (name: string): string[] => fold(name).match(/[\p{L}\p{N}]{2,}|\p{N}/gu) ?? [];

const letterWords = (name: string): string[] => fold(name).match(/\p{L}{2,}/gu) ?? [];

/** Addresses with the same first and last name, and digits, are one person. A single name is too little to go by. */
export function personKey({ name, address }: Correspondent): string {
  const words = letterWords(name);
  return words.length < 2 ? address : [words[0], words.at(-1), ...(name.match(/\p{N}+/gu) ?? [])].join(" ");
}

/** `jane.doe2@` goes by "doe" as well as "doe2". */
export function wordsOfContact({ name, address }: Correspondent): string[] {
  const names = `${name} ${nameFromAddress(address)}`;
  return [...new Set([...letterWords(names), ...nameWords(names)])];
}

/** Those of a name's words that a contact is stored under, and looked up by. */
export const lookupWords = (words: string[]): string[] =>
  words.filter(({ length }) => length <= MAX_WORD_CHARACTERS).slice(0, MAX_NAME_WORDS);

async function tallyAddresses(db: Database, mailboxId: number): Promise<Tally[]> {
  const tallies = new Map<string, Tally>();
  const rows = db
    .selectFrom("messages")
    .select(["id", "date", "correspondents", "bulk", "auto_reply"])
    .where("mailbox_id", "=", mailboxId);
  for await (const { id, date, correspondents, bulk, auto_reply } of rows.stream()) {
    const { from, to, cc, bcc } = correspondentsFromJson(correspondents);
    const seen = { firstMessageId: id, firstDate: date ?? Number.POSITIVE_INFINITY };
    for (const person of [...to, ...cc, ...bcc, from]) {
      const { address, name } = person;
      if (!address || address.length > MAX_KEY_CHARACTERS) continue;
      const tally = tallies.get(address) ?? { address, ...seen, ...nothingCounted() };
      tallies.set(address, seen.firstDate < tally.firstDate ? Object.assign(tally, seen) : tally);
      tally.mails++;
      if (person === from) tally.sent++;
      if (person === from && bulk && !auto_reply) tally.notifications++;
      // People spell their own name best.
      if (name) increment(tally.names, name, person === from ? 5 : 1);
      if (person !== from || to.length > MAX_PERSONAL_RECIPIENTS) continue;
      for (const recipient of to) increment(tally.sentTo, recipient.address);
    }
  }
  return [...tallies.values()];
}

/** A tracker writes as "Raj Patel (Jira)" or "Raj Patel via Docs" from its own address, which is not one of Raj's. */
function withOwnNames(tallies: Tally[]): (Tally & Correspondent)[] {
  const contacts = tallies.map((tally) => ({
    ...tally,
    name: commonest(tally.names) ?? nameFromAddress(tally.address),
  }));
  const isService = ({ sent, notifications, mails, names }: Tally): boolean =>
    sent > 0 && (notifications === sent || (sent === mails && names.size > 1));
  const people = new Set(contacts.filter((contact) => !isService(contact)).map(personKey));
  function borrowsName({ name, address }: Correspondent): boolean {
    const [first, ...rest] = letterWords(name);
    const surname = rest.find((word) => people.has(`${first} ${word}`));
    return surname !== undefined && ![first, surname].some((word = "") => address.split("@")[0]?.includes(word));
  }
  return contacts.map((contact) =>
    isService(contact) && borrowsName(contact) ? { ...contact, name: nameFromAddress(contact.address) } : contact,
  );
}

/** The owner is taken to be whoever deals with the most people. Counting mails would pick a robot that reports every hour. */
function likeliestOwner(contacts: (Tally & Correspondent)[]): (Tally & Correspondent) | undefined {
  const keys = new Map(contacts.map((contact) => [contact.address, personKey(contact)]));
  const dealings = new Map<string, number>();
  for (const { address, sentTo, mails } of contacts) {
    for (const recipient of sentTo.keys()) {
      for (const party of [address, recipient]) increment(dealings, keys.get(party) ?? party);
    }
    // Mails only break ties.
    increment(dealings, keys.get(address) ?? address, mails / 1e9);
  }
  const owner = commonest(dealings);
  return contacts.find((contact) => personKey(contact) === owner);
}

/** Rebuilds a mailbox's contacts from its headers. */
export async function rebuildContacts(db: Database, mailboxId: number): Promise<void> {
  // The flag is cleared first, so that mail which arrives during the rebuild sets it again.
  await updateRows(db, "mailboxes", { id: mailboxId }, { contacts_stale: 0 });
  const contacts = withOwnNames(await tallyAddresses(db, mailboxId)).sort((a, b) => b.mails - a.mails);
  const inferred = likeliestOwner(contacts);

  const mailbox = await findRow(db, "mailboxes", { id: mailboxId });
  const owner = mailbox?.given_owner ? contacts.find(({ address }) => address === mailbox.given_owner) : inferred;
  const ownerKey = owner && personKey(owner);
  const writtenTo = new Map<string, number>();
  for (const { sentTo } of contacts.filter((contact) => personKey(contact) === ownerKey))
    for (const [address, mails] of sentTo) increment(writtenTo, address, mails);
  const rows = contacts.map(({ address, name, mails, firstMessageId, firstDate }) => ({
    message_id: firstMessageId,
    mailbox_id: mailboxId,
    address,
    name,
    first_date: Number.isFinite(firstDate) ? firstDate : null,
    mails,
    written_to: writtenTo.get(address) ?? 0,
  }));
  const words = contacts.flatMap((contact) =>
    lookupWords(wordsOfContact(contact)).map((word) => ({ mailbox_id: mailboxId, word, address: contact.address })),
  );

  await transact(db, async (db) => {
    const now = await findRow(db, "mailboxes", { id: mailboxId });
    // A mail that these rows refer to may have been deleted since.
    if (!now || (now.contacts_stale && (await findRow(db, "unindexing")))) return;
    await deleteRows(db, "contacts", { mailbox_id: mailboxId });
    for (const some of inStatements(rows)) await db.insertInto("contacts").values(some).execute();
    for (const some of inStatements(words)) await db.insertInto("contact_words").values(some).execute();
    await updateRows(db, "mailboxes", { id: mailboxId }, { inferred_owner: inferred?.address ?? null });
  });
}
