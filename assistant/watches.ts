// A person's watches, and the mail that has matched them.
import type { Selectable } from "kysely";
import type { Matches, Watch } from "../core/assistant-schemas.ts";
import { type Database, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import type { Asker, Scope } from "../core/scope.ts";
import type { PlatformName } from "../core/settings/chat.ts";
import type { Tables } from "../core/tables.ts";
import { loadMessages, messagesInScope } from "../indexer/message.ts";
import { parseQuery, searchedText } from "../indexer/retrieval/search/syntax.ts";
import { checkedWatchQuery } from "../indexer/retrieval/search/watch.ts";
import { termsOf } from "../indexer/text/terms.ts";
import { lineOf } from "./lines.ts";

const MAX_WATCHES = 50;

/** Who sets up a brief or a watch, and on which platform. The asker's zone becomes its zone. */
export interface Subscriber {
  userId: number;
  asker: Asker;
  platform?: PlatformName | undefined;
}

const watchOf = ({ id, query, created_at }: Selectable<Tables["watches"]>): Watch => ({
  id,
  query,
  createdAt: new Date(created_at).toISOString(),
});

export const listWatches = async (db: Database, userId: number): Promise<Watch[]> =>
  (await db.selectFrom("watches").selectAll().where("user_id", "=", userId).orderBy("id").execute()).map(watchOf);

/** A query that the person already watches gives that watch again. */
export async function addWatch(db: Database, { userId, asker, platform }: Subscriber, text: string): Promise<Watch> {
  const query = await checkedWatchQuery(db, asker, text);
  return transact(db, async (db) => {
    const watches = await listWatches(db, userId);
    const same = watches.find((watch) => watch.query === query);
    if (same) return same;
    if (watches.length >= MAX_WATCHES)
      throw new PostbagError("conflict", `You have ${MAX_WATCHES} watches, which is the limit. Stop one first.`);
    const row = { user_id: userId, query, platform, time_zone: asker.now.zone.name, created_at: Date.now() };
    return watchOf(await db.insertInto("watches").values(row).returningAll().executeTakeFirstOrThrow());
  });
}

export async function stopWatch(db: Database, userId: number, id: string): Promise<void> {
  const watch = (await listWatches(db, userId)).find((watch) => `${watch.id}` === id);
  if (!watch) throw new PostbagError("not_found", "You have no such watch. It may have been stopped already.");
  await db.deleteFrom("watches").where("id", "=", watch.id).execute();
}

/** The matches that the person may read now: those of one delivery, or else all that are kept. */
export async function matchesOf(
  db: Database,
  userId: number,
  scope: Scope,
  { limit, delivery }: { limit: number; delivery?: string },
): Promise<Matches> {
  const rows = await messagesInScope(db, scope)
    .innerJoin("watch_matches", "watch_matches.message_id", "messages.id")
    .innerJoin("watches", "watches.id", "watch_id")
    .selectAll("watches")
    .select(["mail", "message_id"])
    .where("user_id", "=", userId)
    .$if(delivery !== undefined, (query) => query.where("delivery", "=", delivery ?? ""))
    .orderBy("messages.date", "desc")
    .orderBy("watches.id")
    .execute();
  const copies = new Map(rows.map(({ mail, message_id }) => [mail, message_id]));
  const messages = await loadMessages(db, scope, [...copies.values()].slice(0, limit));
  const mails = messages.map(async (message) => {
    const watches = rows.filter(({ mail }) => copies.get(mail) === message.id).map(watchOf);
    const terms = watches.flatMap(({ query }) => termsOf(searchedText(parseQuery(query))));
    return { ...(await lineOf(db, message, terms)), watches };
  });
  return { mails: await Promise.all(mails), total: copies.size };
}
