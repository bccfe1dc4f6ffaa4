import type { Database } from "../core/database.ts";
import { findRow, insertMissing, updateRows } from "../core/statements.ts";
import type { Split } from "../core/tables.ts";
import { type Message, topicOf } from "../indexer/message.ts";
import { threadOf } from "../indexer/retrieval/reading/threads.ts";
import { hashToUnit } from "./statistics.ts";

/** With fewer mailboxes than this, holding whole ones out would leave too little to train on. */
const MIN_MAILBOXES = 5;
export const HELD_OUT_SHARE = 0.15;

/** The query for the ids of the mailboxes that may be used for training. */
export const optedInIds = (db: Database) =>
  db.selectFrom("training_mailboxes").select("mailbox_id").where("opted_in", "=", 1);

/**
 * Gives a split to these mailboxes and to all that are opted in, unless they have one: a split never changes.
 * This waits until a split is needed, because mailboxes are opted in one by one and their number decides.
 */
export async function assignSplits(db: Database, mailboxIds: readonly number[]): Promise<void> {
  for (const mailbox_id of mailboxIds) await insertMissing(db, "training_mailboxes", [{ mailbox_id, opted_in: 0 }]);
  const rows = await db
    .selectFrom("training_mailboxes")
    .innerJoin("mailboxes", "id", "mailbox_id")
    .select(["mailbox_id", "name", "split", "opted_in"])
    .execute();
  const waiting = rows.filter(
    ({ split, opted_in, mailbox_id }) => !split && (opted_in || mailboxIds.includes(mailbox_id)),
  );
  const splits = rows.flatMap(({ split }) => split ?? []);
  const total = splits.length + waiting.length;
  const isShort = (heldOut: Split): boolean =>
    splits.filter((split) => split === heldOut).length < Math.round(HELD_OUT_SHARE * total);

  // Names decide, because ids depend on the order of the import.
  for (const { mailbox_id } of waiting.sort((a, b) => hashToUnit(a.name) - hashToUnit(b.name))) {
    const split = total < MIN_MAILBOXES ? "threads" : ((["test", "validation"] as const).find(isShort) ?? "train");
    splits.push(split);
    await updateRows(db, "training_mailboxes", { mailbox_id, split: null }, { split });
  }
}

function splitByHash(key: string): Split {
  const hash = hashToUnit(key);
  return hash < HELD_OUT_SHARE ? "test" : hash < 2 * HELD_OUT_SHARE ? "validation" : "train";
}

/** The split of a question. One without a source goes by its own words. */
export async function splitOf(
  db: Database,
  mailboxId: number,
  source: Message | undefined,
  question: string,
): Promise<Split> {
  const read = () => findRow(db, "training_mailboxes", { mailbox_id: mailboxId });
  let split = (await read())?.split;
  if (!split) split = await assignSplits(db, [mailboxId]).then(async () => (await read())?.split);
  if (split && split !== "threads") return split;
  if (!source) return splitByHash(question);

  // Later imports can give a thread a new first mail, so a question that it already has decides.
  const thread = await threadOf(db, { mailboxIds: [mailboxId] }, source);
  const ids = thread.map(({ id }) => id);
  const sibling = await db
    .selectFrom("golden_messages")
    .innerJoin("golden_questions", "id", "golden_id")
    .select("split")
    .where("message_id", "in", ids)
    .executeTakeFirst();
  const [first = source] = thread;
  return sibling?.split ?? splitByHash(topicOf(first.subject) || first.id);
}
