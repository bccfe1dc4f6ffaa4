import { type SelectQueryBuilder, sql } from "kysely";
import { type Database, inStatements } from "../../core/database.ts";
import type { JobKind } from "../../core/queues.ts";
import { countRows } from "../../core/statements.ts";
import type { Tables } from "../../core/tables.ts";
import { rebuildContacts } from "../directory/contacts.ts";
import { continuationsOf, mayContinue } from "../long-texts.ts";
import { type Message, messageFromRow } from "../message.ts";
import type { SearchEngine } from "../retrieval/search/engine.ts";
import { annotate } from "./annotations.ts";
import { MAX_DISTINCT_WORDS } from "./limits.ts";
import { isPurgeDue, purge, schedulePurge } from "./purge.ts";

/** Meilisearch rewrites much of its index for each batch, so few large batches are far quicker than many small ones. */
export const BATCH_MAILS = 5000;
const BATCH_CHARACTERS = 12_000_000;
const MAX_WORD_CHARACTERS = 200;

/** A job brings the index up to date, and then rebuilds the contacts of these mailboxes. */
export interface IndexingJob {
  mailboxIds: number[];
  /** Builds the index afresh from the database. */
  rebuild?: boolean;
}

export const INDEXING: JobKind<IndexingJob, void> = {
  queue: "indexing",
  cure: "The mail is stored, and `postbag up` indexes the rest.",
  oneAtATime: true,
};

export const countUnindexed = (db: Database): Promise<number> => countRows(db, "unindexed");

export const staleMailboxes = async (db: Database): Promise<number[]> =>
  (await db.selectFrom("mailboxes").select("id").where("contacts_stale", "=", 1).execute()).map(({ id }) => id);

type Rows = Pick<SelectQueryBuilder<Tables, "messages", Parameters<typeof messageFromRow>[0]>, "stream">;

/** The index needs each word once, so the rest of a very long text is added as its distinct words. */
async function withAllWords(db: Database, message: Message): Promise<Message> {
  const words = new Set<string>();
  // A piece may end inside a word.
  let open = message.text.slice(-MAX_WORD_CHARACTERS);
  for await (const piece of continuationsOf(db, message)) {
    const found = (open + piece).split(/\s+/);
    open = found.at(-1)?.slice(-MAX_WORD_CHARACTERS) ?? "";
    for (const word of found) words.add(word);
    if (words.size > MAX_DISTINCT_WORDS) break;
  }
  return words.size ? { ...message, text: `${message.text}\n${[...words].join(" ")}` } : message;
}

async function batchOf(db: Database, rows: Rows): Promise<Message[]> {
  const batch: Message[] = [];
  let characters = 0;
  for await (const row of rows.stream()) {
    batch.push(messageFromRow(row));
    characters += row.text.length + (row.attachment_texts?.length ?? 0) + row.correspondents.length;
    if (characters >= BATCH_CHARACTERS || mayContinue(row.text)) break;
  }
  // After the loop, whose stream holds SQLite's only connection. Only the last message can be a very long one.
  const last = batch.pop();
  return last ? [...batch, await withAllWords(db, last)] : [];
}

/** Safe to repeat or to kill at any point: a message leaves its waiting list only once every index has followed. */
async function catchUp(db: Database, engines: SearchEngine[]): Promise<{ hasRemoved: boolean }> {
  let hasRemoved = false;
  async function dequeue(table: "unindexed" | "unindexing", all: string[]): Promise<void> {
    for (const ids of inStatements(all)) await db.deleteFrom(table).where("message_id", "in", ids).execute();
  }
  for (;;) {
    const rows = await db.selectFrom("unindexing").selectAll().limit(BATCH_MAILS).execute();
    const gone = rows.map(({ message_id }) => message_id);
    if (!gone.length) break;
    for (const engine of engines) await engine.remove(gone);
    await schedulePurge(db);
    await dequeue("unindexing", gone);
    hasRemoved = true;
  }
  const waiting = db.selectFrom("unindexed").innerJoin("messages", "messages.id", "message_id").selectAll("messages");
  for (let left = await countUnindexed(db); left > 0; ) {
    const batch = await batchOf(db, waiting.limit(BATCH_MAILS));
    if (!batch.length) break;
    await annotate(db, batch);
    for (const engine of engines) await engine.add(batch);
    const indexed = batch.map(({ id }) => id);
    await dequeue("unindexed", indexed);
    left -= batch.length;
  }
  return { hasRemoved };
}

/**
 * Builds a second index while the first answers, keeps both up to date, and swaps them. Returns whether the new one has
 * never held a mail that is deleted now.
 */
async function rebuild(db: Database, engine: SearchEngine, report: (done: number) => unknown): Promise<boolean> {
  let isClean = true;
  const next = engine.successor();
  await next.drop();
  await next.create();
  for (let [after, done] = ["", 0]; ; ) {
    const rest = db.selectFrom("messages").selectAll().where("id", ">", after);
    const batch = await batchOf(db, rest.orderBy("id").limit(BATCH_MAILS));
    if (batch.length) await next.add(batch);
    if ((await catchUp(db, [engine, next])).hasRemoved) isClean = false;
    if (!batch.length) break;
    [after, done] = [batch.at(-1)?.id ?? "", done + batch.length];
    await report(done);
  }
  await engine.replaceWith(next);
  return isClean;
}

/** The database is the truth: an index that is gone, or that another release made, is built again from it. */
export async function runIndexing(
  db: Database,
  engine: SearchEngine,
  job: IndexingJob,
  report: (done: number) => unknown = () => undefined,
): Promise<void> {
  const state = await engine.state();
  if (state === "missing") {
    await sql`insert into unindexed (message_id) select id from messages where true on conflict do nothing`.execute(db);
    await engine.create();
  }
  await catchUp(db, [engine]);
  for (const mailboxId of job.mailboxIds) await rebuildContacts(db, mailboxId);
  if (await isPurgeDue(db)) await purge(db, () => rebuild(db, engine, report));
  else if (state === "outdated" || (job.rebuild && state !== "missing")) await rebuild(db, engine, report);
}
