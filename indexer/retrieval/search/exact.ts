// Every mail that matches a query. The index only proposes candidates: each is tested against the database's copy.
import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import type { Database } from "../../../core/database.ts";
import type { NotSearched } from "../../../core/mail-schemas.ts";
import type { Asker } from "../../../core/scope.ts";
import { incompleteMailboxes } from "../../ingest/imports/incomplete.ts";
import { continuationsOf } from "../../long-texts.ts";
import { loadMessages, type Message } from "../../message.ts";
import type { Archive } from "../archive.ts";
import { readMessages } from "../reading/rows.ts";
import type { Matching } from "./conditions.ts";
import type { Restriction } from "./engine.ts";
import { type Filter, filterOf } from "./filter.ts";
import { type ParsedQuery, parseQuery } from "./syntax.ts";
import { unsearchedBy } from "./unsearched.ts";

const IDS_PER_QUERY = 1000;
/** With more mail than this waiting to be indexed, a scan of the scope is the shorter way. */
const MAX_WAITING = 10_000;
/** The index is asked once for each. */
const MAX_ALTERNATIVES = 20;
/** Longer than any phrase. */
const PIECE_OVERLAP_CHARACTERS = 4000;

export type Match = Pick<Message, "id" | "mailboxId" | "date">;

export interface MatchOptions {
  /** The default is `literal`. */
  matching?: Exclude<Matching, "ranked">;
  /** The default is `newest`. Undated mail comes last. */
  sort?: "newest" | "oldest" | undefined;
  signal?: AbortSignal | undefined;
}

/** Walks the index on mailbox and topic in steps, so that no one query takes long. */
async function* idsInMailbox(db: Database, mailboxId: number): AsyncGenerator<string[]> {
  for (let last = { topic: "", id: "" }; ; ) {
    const rows = await db
      .selectFrom("messages")
      .select(["topic", "id"])
      .where("mailbox_id", "=", mailboxId)
      .where(sql<boolean>`(topic, id) > (${last.topic}, ${last.id})`)
      .orderBy("topic")
      .orderBy("id")
      .limit(IDS_PER_QUERY)
      .execute();
    if (!rows.length) return;
    yield rows.map(({ id }) => id);
    last = rows.at(-1) ?? last;
  }
}

/** Undefined where the index cannot name every candidate: it is missing, outdated or far behind, or they are too many. */
async function idsFromIndex({ db, engine }: Archive, covering: Restriction[], signal?: AbortSignal) {
  const narrows = ({ required, period, from, to }: Restriction) => required?.length || period || from || to;
  if (covering.length > MAX_ALTERNATIVES || !covering.every(narrows) || (await engine.state()) !== "current")
    return undefined;
  // Read before the index, so that a mail which is indexed meanwhile is in one of the two.
  // The index may also lack some words of a very long mail.
  const waiting = await db
    .selectFrom("unindexed")
    .select("message_id")
    .unionAll(db.selectFrom("text_continuations").select("message_id").where("position", "=", 1))
    .limit(MAX_WAITING)
    .execute();
  if (waiting.length === MAX_WAITING) return undefined;
  const indexed = await Promise.all(covering.map((restriction) => engine.findAll(restriction, signal)));
  if (!indexed.every((ids) => ids !== undefined)) return undefined;
  return [...new Set([...indexed.flat(), ...waiting.map(({ message_id }) => message_id)])];
}

async function* candidateIds(archive: Archive, filter: Filter, signal?: AbortSignal): AsyncGenerator<string[]> {
  const ids = filter.ids ?? (await idsFromIndex(archive, filter.covering, signal));
  if (ids) yield ids;
  else for (const mailboxId of new Set(filter.restriction.scope.mailboxIds)) yield* idsInMailbox(archive.db, mailboxId);
}

/** A very long mail as several, each with a piece of its text. The pieces overlap, and end between words. */
async function* inPieces(db: Database, message: Message): AsyncGenerator<Message> {
  let { text } = message;
  for await (const next of continuationsOf(db, message)) {
    const tail = text.slice(-PIECE_OVERLAP_CHARACTERS);
    yield { ...message, text: text.slice(0, text.length - tail.length) + tail.replace(/(?<=\s)\S*$/, "") };
    text = tail.replace(/^\S*\s/, "") + next;
  }
  yield { ...message, text };
}

async function scan(archive: Archive, filter: Filter, { sort = "newest", signal }: MatchOptions): Promise<Match[]> {
  const { db } = archive;
  const { restriction, acceptsPieces, readsText: withText } = filter;
  const matches: Match[] = [];
  for await (const ids of candidateIds(archive, filter, signal)) {
    for await (const message of readMessages(db, restriction.scope, ids, { withText, signal })) {
      const { id, mailboxId, date } = message;
      if (await acceptsPieces(inPieces(db, message))) matches.push({ id, mailboxId, date });
    }
    await setImmediate();
  }
  const place = ({ date }: Match): number => (date === null ? Number.MAX_VALUE : sort === "newest" ? -date : date);
  return matches.sort((a, b) => place(a) - place(b) || (a.id < b.id ? -1 : 1));
}

/** Every match in the asker's scope, in an order that is the same each time. */
export async function findMatches(archive: Archive, asker: Asker, query: ParsedQuery, options: MatchOptions) {
  return scan(archive, await filterOf(archive.db, asker, query, options.matching), options);
}

/** The same, and what their number cannot include. */
export async function countMatches(archive: Archive, asker: Asker, query: ParsedQuery, options: MatchOptions) {
  const { db } = archive;
  // An import that ends during the search has stored mail which the search did not see.
  const incomplete = await incompleteMailboxes(db);
  const filter = await filterOf(db, asker, query, options.matching);
  const matches = await scan(archive, filter, options);
  const matched = new Set(matches.map(({ id }) => id));
  return { matches, notSearched: await unsearchedBy(db, filter, { matched, incomplete, signal: options.signal }) };
}

/** One page of all the matches, and their number. */
export async function exactSearch(
  archive: Archive,
  asker: Asker,
  query: ParsedQuery | string,
  { limit = 10, offset = 0, ...options }: MatchOptions & { limit?: number; offset?: number } = {},
): Promise<{ total: number; messages: Message[]; notSearched: NotSearched[] }> {
  const parsed = typeof query === "string" ? parseQuery(query) : query;
  const { matches, notSearched } = await countMatches(archive, asker, parsed, options);
  const ids = matches.slice(offset, offset + limit).map(({ id }) => id);
  return { total: matches.length, notSearched, messages: await loadMessages(archive.db, asker.scope, ids) };
}
