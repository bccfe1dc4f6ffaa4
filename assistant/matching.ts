// The worker's part of the watches: it tests new mail against them, and queues one message for each burst of matches.
// Each step is one transaction that first claims its rows, so any number of workers may run and be killed.
import { createHash } from "node:crypto";
import type { Selectable } from "kysely";
import { queueDelivery } from "../accounts/chat-notices.ts";
import { rightsOf } from "../accounts/rights.ts";
import { grantedMailboxes } from "../accounts/users.ts";
import { type Database, inStatements, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { askerOf } from "../core/scope.ts";
import type { Tables } from "../core/tables.ts";
import type { Message } from "../indexer/message.ts";
import { pacer } from "../indexer/retrieval/pacing.ts";
import { readMessages } from "../indexer/retrieval/reading/rows.ts";
import { candidateOf, type Test } from "../indexer/retrieval/search/conditions.ts";
import { watchTestOf } from "../indexer/retrieval/search/watch.ts";

const MAILS_AT_ONCE = 500;
/** Mail that was sent just before a watch was made may not have been fetched by then. */
const UNDER_WAY_MS = 3_600_000;
/** A burst ends after this long without a match. An import stores a batch every 5 s at the latest. */
const QUIET_MS = 10_000;
/** A longer burst is sent in parts, so that no match takes over a minute. */
const MAX_WAIT_MS = 45_000;

type Watcher = Selectable<Tables["watches"]> & { email: string };
type Match = Omit<Selectable<Tables["watch_matches"]>, "delivery">;

const digestOf = ({ headerId, date }: Message): string =>
  createHash("sha256").update(`${date} ${headerId}`).digest("base64url");

/** Undefined for a watch that names a mailbox which its person can no longer read. */
async function testOf(db: Database, { user_id, email, query, time_zone }: Watcher): Promise<Test | undefined> {
  const mailboxIds = (await grantedMailboxes(db, user_id)).map(({ id }) => id);
  return watchTestOf(db, { ...askerOf(mailboxIds, time_zone), address: email }, query).catch((error) =>
    error instanceof PostbagError && ["invalid", "not_found"].includes(error.code) ? undefined : Promise.reject(error),
  );
}

/** `storedAt` has the mailbox's new mails, by id. Each is read and cut into terms once, however many watch it. */
async function* matchesIn(db: Database, mailboxId: number, storedAt: Map<string, number>): AsyncGenerator<Match> {
  const watchers = await db
    .selectFrom("watches")
    .innerJoin("users", "users.id", "user_id")
    .selectAll("watches")
    .select("email")
    .where("user_id", "in", db.selectFrom(rightsOf(db)).select("user_id").where("mailbox_id", "=", mailboxId))
    .execute();
  if (!watchers.length) return;
  const pause = pacer();
  const tests = new Map<Watcher, Test | undefined>();
  for (const watcher of watchers) {
    tests.set(watcher, await testOf(db, watcher));
    await pause();
  }
  for await (const message of readMessages(db, { mailboxIds: [mailboxId] }, [...storedAt.keys()], { withText: true })) {
    const [candidate, stored_at] = [candidateOf(message), storedAt.get(message.id) ?? 0];
    for (const [{ id, created_at }, test] of tests) {
      const isNew = stored_at >= created_at && (message.date ?? 0) > created_at - UNDER_WAY_MS;
      if (isNew && test?.passes(candidate))
        yield { watch_id: id, mail: digestOf(message), message_id: message.id, stored_at };
    }
  }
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
  const found: Match[] = [];
  for (const mailboxId of new Set(arrivals.map(({ mailbox_id }) => mailbox_id))) {
    const mails = arrivals.filter(({ mailbox_id }) => mailbox_id === mailboxId);
    for await (const match of matchesIn(db, mailboxId, new Map(mails.map(({ id, stored_at }) => [id, stored_at]))))
      found.push(match);
  }
  await transact(db, async (db) => {
    const ids = arrivals.map(({ id }) => id);
    const claimed = await db.deleteFrom("arrivals").where("message_id", "in", ids).returning("message_id").execute();
    const mails = new Set(claimed.map(({ message_id }) => message_id));
    const watches = new Set((await db.selectFrom("watches").select("id").execute()).map(({ id }) => id));
    for (const some of inStatements(
      found.filter((match) => mails.has(match.message_id) && watches.has(match.watch_id)),
    ))
      await db
        .insertInto("watch_matches")
        .values(some)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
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
