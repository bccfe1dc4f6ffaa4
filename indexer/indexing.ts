import { sql } from "kysely";
import { type Database, inStatements } from "../core/database.ts";
import type { JobKind } from "../core/queues.ts";
import { rebuildContacts } from "./directory/contacts.ts";
import { type Message, messageFromRow } from "./message.ts";
import type { SearchEngine } from "./search/engine.ts";

/** Meilisearch rewrites much of its index for each batch, so few large batches are far quicker than many small ones. */
export const BATCH_MAILS = 5000;
const BATCH_CHARACTERS = 12_000_000;

/** A job indexes whatever is waiting, and then rebuilds the contacts of these mailboxes. */
export interface IndexingJob {
  mailboxIds: number[];
}

export const INDEXING: JobKind<IndexingJob, void> = {
  queue: "indexing",
  cure: "The mail is stored, and `postbag up` indexes the rest.",
};

export async function countUnindexed(db: Database): Promise<number> {
  const row = await db.selectFrom("unindexed").select(db.fn.countAll<number>().as("count")).executeTakeFirstOrThrow();
  return row.count;
}

/** The database is the truth: if the index is gone, it is made again and every message waits for it. */
export async function ensureIndex(db: Database, engine: SearchEngine): Promise<void> {
  if (await engine.exists()) return;
  await sql`insert into unindexed (message_id) select id from messages where true on conflict do nothing`.execute(db);
  await engine.create();
}

async function nextBatch(db: Database): Promise<Message[]> {
  const rows = db.selectFrom("unindexed").innerJoin("messages", "messages.id", "message_id").selectAll("messages");
  const batch: Message[] = [];
  let characters = 0;
  for await (const row of rows.limit(BATCH_MAILS).stream()) {
    batch.push(messageFromRow(row));
    characters += row.text.length;
    if (characters >= BATCH_CHARACTERS) break;
  }
  return batch;
}

/** Safe to repeat or to kill at any point: a message leaves `unindexed` only once Meilisearch has it. */
export async function runIndexing(db: Database, engine: SearchEngine, { mailboxIds }: IndexingJob): Promise<void> {
  await ensureIndex(db, engine);
  for (let left = await countUnindexed(db); left > 0; ) {
    const batch = await nextBatch(db);
    if (!batch.length) break;
    await engine.add(batch);
    for (const ids of inStatements(batch.map(({ id }) => id))) {
      await db.deleteFrom("unindexed").where("message_id", "in", ids).execute();
    }
    left -= batch.length;
  }
  for (const mailboxId of mailboxIds) await rebuildContacts(db, mailboxId);
}
