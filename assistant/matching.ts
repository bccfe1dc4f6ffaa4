// The worker's part of the watches: it tests new mail against them, and queues one message for each burst of matches.
// Each step is one transaction that first claims its rows, so any number of workers may run and be killed.
import { createHash } from "node:crypto";
import type { Selectable } from "kysely";
import { queueDelivery } from "../accounts/chat-notices.ts";
import { rightsOf } from "../accounts/rights.ts";
import { type Database, inStatements, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { type Asker, askerOf } from "../core/scope.ts";
import { insertMissing } from "../core/statements.ts";
import type { Tables } from "../core/tables.ts";
import type { Message } from "../indexer/message.ts";
import { pacer } from "../indexer/retrieval/pacing.ts";
import { readMessages } from "../indexer/retrieval/reading/rows.ts";
import { candidateOf, type Test } from "../indexer/retrieval/search/conditions.ts";
import { addTo } from "../indexer/retrieval/search/states.ts";
import { watchTestOf } from "../indexer/retrieval/search/watch.ts";

const MAILS_AT_ONCE = 500;
/** Mail that was sent just before a watch was made may not have been fetched by then. */
const UNDER_WAY_MS = 3_600_000;
/** A burst ends after this long without a match. An import stores a batch every 5 s at the latest. */
const QUIET_MS = 10_000;
/** A longer burst is sent in parts, so that no match takes over a minute. */
const MAX_WAIT_MS = 45_000;

type Arrival = { id: string; mailbox_id: number; stored_at: number };
type ActiveWatch = { id: number; created_at: number; test: Test };
type Match = Omit<Selectable<Tables["watch_matches"]>, "delivery">;

const digestOf = ({ headerId, date }: Message): string =>
  createHash("sha256").update(`${date} ${headerId}`).digest("base64url");

/** Undefined for a watch that names a mailbox which its person can no longer read. */
const testOf = (db: Database, asker: Asker, query: string): Promise<Test | undefined> =>
  watchTestOf(db, asker, query).catch((error) =>
    error instanceof PostbagError && ["invalid", "not_found"].includes(error.code) ? undefined : Promise.reject(error),
  );

/** For each of these mailboxes that is watched, the watches of all who may read it. */
async function watchesOn(db: Database, mailboxIds: number[]): Promise<Map<number, ActiveWatch[]>> {
  const rights = db.selectFrom(rightsOf(db));
  const readers = rights.select("user_id").where("mailbox_id", "in", mailboxIds);
  const watches = await db
    .selectFrom("watches")
    .innerJoin("users", "users.id", "user_id")
    .selectAll("watches")
    .select("email")
    .where("user_id", "in", readers)
    .execute();
  const scopes = new Map<number, number[]>();
  for (const { user_id, mailbox_id } of await rights.selectAll().distinct().where("user_id", "in", readers).execute())
    addTo(scopes, user_id, mailbox_id);

  const [byMailbox, pause] = [new Map<number, ActiveWatch[]>(), pacer()];
  for (const { id, user_id, email, query, time_zone, created_at } of watches) {
    const readable = scopes.get(user_id) ?? [];
    const test = await testOf(db, { ...askerOf(readable, time_zone), address: email }, query);
    for (const mailboxId of readable) if (test) addTo(byMailbox, mailboxId, { id, created_at, test });
    await pause();
  }
  return byMailbox;
}

/** Each mail is read and folded once, however many watch it. */
async function matchesAmong(db: Database, arrivals: Arrival[]): Promise<Match[]> {
  const watches = await watchesOn(db, [...new Set(arrivals.map(({ mailbox_id }) => mailbox_id))]);
  const watched = arrivals.filter(({ mailbox_id }) => watches.has(mailbox_id));
  const storedAt = new Map(watched.map(({ id, stored_at }) => [id, stored_at]));
  const scope = { mailboxIds: [...new Set(watched.map(({ mailbox_id }) => mailbox_id))] };
  const found: Match[] = [];
  for await (const message of readMessages(db, scope, [...storedAt.keys()], { withText: true })) {
    const [candidate, stored_at] = [candidateOf(message), storedAt.get(message.id) ?? 0];
    for (const { id, created_at, test } of watches.get(message.mailboxId) ?? []) {
      const isNew = stored_at >= created_at && (message.date ?? 0) > created_at - UNDER_WAY_MS;
      if (isNew && test.passes(candidate))
        found.push({ watch_id: id, mail: digestOf(message), message_id: message.id, stored_at });
    }
  }
  return found;
}

/** Returns true if more mail may be waiting. */
export async function matchArrivals(db: Database): Promise<boolean> {
  const arrivals = await db
    .selectFrom("arrivals")
    .innerJoin("messages", "messages.id", "message_id")
    .select(["id", "mailbox_id", "stored_at"])
    .orderBy("stored_at")
    .limit(MAILS_AT_ONCE)
    .execute();
  if (!arrivals.length) return false;
  const found = await matchesAmong(db, arrivals);
  await transact(db, async (db) => {
    const ids = arrivals.map(({ id }) => id);
    const claimed = await db.deleteFrom("arrivals").where("message_id", "in", ids).returning("message_id").execute();
    const mails = new Set(claimed.map(({ message_id }) => message_id));
    for (const some of inStatements(found)) {
      // A watch may have been stopped meanwhile.
      const watchIds = some.map(({ watch_id }) => watch_id);
      const watches = await db.selectFrom("watches").select("id").where("id", "in", watchIds).execute();
      const kept = new Set(watches.map(({ id }) => id));
      const matches = some.filter(({ watch_id, message_id }) => kept.has(watch_id) && mails.has(message_id));
      await insertMissing(db, "watch_matches", matches);
    }
  });
  return arrivals.length === MAILS_AT_ONCE;
}

/** Each person whose burst has ended. While new mail waits to be tested, it may go on. */
async function endedBursts(db: Database, now: number) {
  const next = await db.selectFrom("arrivals").select("stored_at").orderBy("stored_at").limit(1).executeTakeFirst();
  const testedUntil = next?.stored_at ?? now;
  return db
    .selectFrom("watch_matches")
    .innerJoin("watches", "watches.id", "watch_id")
    .select(({ fn }) => ["user_id", fn.max("platform").as("platform")])
    .where("delivery", "is", null)
    .groupBy("user_id")
    .having(({ eb, fn, or }) =>
      or([
        eb(fn.max("stored_at"), "<", testedUntil - QUIET_MS),
        eb(fn.min("stored_at"), "<", testedUntil - MAX_WAIT_MS),
      ]),
    )
    .execute();
}

export async function queueMatches(db: Database, now: number): Promise<void> {
  if (!(await endedBursts(db, now)).length) return;
  await transact(db, async (db) => {
    for (const { user_id, platform } of await endedBursts(db, now))
      await db
        .updateTable("watch_matches")
        .set({ delivery: await queueDelivery(db, user_id, "matches", platform) })
        .where("delivery", "is", null)
        .where("watch_id", "in", db.selectFrom("watches").select("id").where("user_id", "=", user_id))
        .execute();
  });
}
