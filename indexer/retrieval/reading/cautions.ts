// What a reader should know before trusting a mail.
import { domainToUnicode } from "node:url";
import { distance } from "fastest-levenshtein";
import { sql } from "kysely";
import { parse } from "tldts";
import type { Database } from "../../../core/database.ts";
import type { Scope } from "../../../core/scope.ts";
import type { Message } from "../../message.ts";

/** Shorter names differ by one letter, or share a word, by chance. */
const [MIN_MISSPELT_LETTERS, MIN_SHARED_LETTERS] = [6, 4];
/** A domain to which the owner never wrote is known once this many mails name it. */
const MIN_KNOWN_MAILS = 3;
/** Letters that pass for Latin ones, and below them those that they pass for. */
const [CONFUSABLE, LATIN] = ["01i5аеорсухіјѕοα", "ollsaeopcyxljsoa"];

interface Domain {
  /** As it is registered: "acme.co.uk" for mail.acme.co.uk. */
  domain: string;
  /** How its name, without the suffix, looks at a glance. */
  shape: string;
}

function domainOf(address: string): Domain | undefined {
  const { domain, domainWithoutSuffix: name } = parse(address.slice(address.lastIndexOf("@") + 1));
  if (!address.includes("@") || !domain || !name) return undefined;
  const letters = [
    ...(name.startsWith("xn--") ? domainToUnicode(name) : name).normalize("NFKD").replace(/\p{M}/gu, ""),
  ];
  const shape = letters.map((letter) => LATIN[CONFUSABLE.indexOf(letter)] ?? letter).join("");
  return { domain, shape: shape.replaceAll("rn", "m").replaceAll("vv", "w") };
}

function resembles({ shape: one }: Domain, { shape: known }: Domain): boolean {
  const [words, knownWords] = [one.split("-"), known.split("-")];
  const [joined, knownJoined] = [words.join(""), knownWords.join("")];
  const isLong = knownJoined.length >= MIN_MISSPELT_LETTERS;
  const openings = words.map((_, at) => words.slice(0, at + 1).join(""));
  if (joined === knownJoined || (isLong && openings.includes(knownJoined))) return true;
  const isSwap = distance(joined, knownJoined) === 2 && `${[...joined].sort()}` === `${[...knownJoined].sort()}`;
  if (isLong && (distance(joined, knownJoined) === 1 || isSwap)) return true;
  const [brand = ""] = knownWords;
  return brand.length >= MIN_SHARED_LETTERS && (knownWords.length === 1 ? words.includes(brand) : words[0] === brand);
}

/** The domains of the mailbox's contacts from before this mail, each with whether the owner really deals with it. */
async function earlierDomains(db: Database, { mailboxId, date }: Message): Promise<(Domain & { isKnown: boolean })[]> {
  const host = sql<string>`ltrim(ltrim(address, replace(address, '@', '')), '@')`;
  const rows = await db
    .selectFrom("contacts")
    .select(({ fn }) => [host.as("host"), fn.max("written_to").as("writtenTo"), fn.max("mails").as("mails")])
    .where("mailbox_id", "=", mailboxId)
    .where("first_date", "<", date ?? 0)
    .groupBy("host")
    .orderBy("mails", "desc")
    .execute();
  return rows.flatMap(({ host, writtenTo, mails }) => {
    const domain = domainOf(`@${host}`);
    return domain ? [{ ...domain, isKnown: writtenTo > 0 || mails >= MIN_KNOWN_MAILS }] : [];
  });
}

/** Short sentences for the model and the asker. They hold nothing that the sender wrote but a domain. */
export async function cautionsOf(db: Database, scope: Scope, message: Message): Promise<string[]> {
  const cautions = message.conceals ? ["This mail has hidden text, which was left out."] : [];
  // A list's word for who wrote a mail is worth only as much as the list.
  const sender = domainOf(message.via ?? message.from.address);
  if (!sender || !scope.mailboxIds.includes(message.mailboxId)) return cautions;
  const earlier = await earlierDomains(db, message);
  if (earlier.some(({ domain }) => domain === sender.domain)) return cautions;
  const known = earlier.filter(({ isKnown }) => isKnown);
  const model = known.find((domain) => resembles(sender, domain));
  if (model) cautions.push(`This is the first mail from ${sender.domain}, which resembles ${model.domain}.`);
  else if (message.via && known.some(({ domain }) => domain === domainOf(message.from.address)?.domain))
    cautions.push(`This is the first mail from a list at ${sender.domain}, and only the list says who wrote it.`);
  return cautions;
}
