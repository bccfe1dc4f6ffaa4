// Deleting mail from everything that holds its text. Most of that follows by foreign key; the rest is here.
import { setImmediate as letOthersRun } from "node:timers/promises";
import { type Database, inStatements } from "../../core/database.ts";
import { insertMissing } from "../../core/statements.ts";
import { holdsByMailbox } from "../../indexer/keeping.ts";
import { heldEpisodes, requireNoHold } from "./holds.ts";
import { addToLedger } from "./ledger.ts";

export interface MessageKey {
  id: string;
  mailbox_id: number;
}

/** Each episode that holds text from one of these messages, with that message. */
async function episodesQuoting(db: Database, messages: MessageKey[]) {
  const ids = new Set(messages.map(({ id }) => id));
  const pairs = [];
  for (const some of inStatements([...ids]))
    for await (const pair of db.selectFrom("episode_messages").selectAll().where("message_id", "in", some).stream())
      pairs.push(pair);
  // A verdict quotes the golden answer, even where the mail behind that was never shown in its episode.
  for await (const { episode_id, golden } of db.selectFrom("verdicts").select(["episode_id", "golden"]).stream()) {
    const { sources }: { sources: string[][] } = JSON.parse(golden);
    for (const message_id of sources.flat()) if (ids.has(message_id)) pairs.push({ episode_id, message_id });
  }
  return pairs;
}

const episodeIdsOf = (pairs: { episode_id: string }[]): string[] => [...new Set(pairs.map((pair) => pair.episode_id))];

/** Those of these messages that no hold keeps, on their own mailbox or on an answer that quotes them. */
export async function withoutHeld(db: Database, messages: MessageKey[]): Promise<MessageKey[]> {
  const holds = await holdsByMailbox(db);
  if (!holds.size || !messages.length) return messages;
  const pairs = await episodesQuoting(db, messages);
  const held = await heldEpisodes(db, episodeIdsOf(pairs));
  const quoted = new Set(pairs.flatMap(({ episode_id, message_id }) => (held.has(episode_id) ? [message_id] : [])));
  return messages.filter(({ id, mailbox_id }) => !holds.has(mailbox_id) && !quoted.has(id));
}

/** Throws if a hold keeps any of these messages. Returns the episodes that would go with them. */
export async function requireErasable(db: Database, messages: MessageKey[]): Promise<string[]> {
  await requireNoHold(
    db,
    messages.map(({ mailbox_id }) => mailbox_id),
  );
  const episodeIds = episodeIdsOf(await episodesQuoting(db, messages));
  await requireNoHold(db, [...(await heldEpisodes(db, episodeIds)).values()], "the mail is quoted in an answer from ");
  return episodeIds;
}

/** Call this in a transaction. The worker then takes the mails out of the search index. */
export async function eraseMessages(db: Database, messages: MessageKey[]): Promise<void> {
  for (const ids of inStatements(await requireErasable(db, messages)))
    await db.deleteFrom("episodes").where("id", "in", ids).execute();

  for (const some of inStatements(messages)) {
    const ids = some.map(({ id }) => id);
    const runs = db.selectFrom("run_messages").select("run_id").where("message_id", "in", ids);
    const golden = db.selectFrom("golden_messages").select("golden_id").where("message_id", "in", ids);
    await db.updateTable("runs").set({ stale: 1 }).where("id", "in", runs).execute();
    await db.deleteFrom("golden_questions").where("id", "in", golden).execute();
    await db.deleteFrom("messages").where("id", "in", ids).execute();
    const unindexing = ids.map((message_id) => ({ message_id }));
    await insertMissing(db, "unindexing", unindexing);
    await addToLedger(db, { kind: "mail", ids });
    await letOthersRun();
  }
  for (const ids of inStatements([...new Set(messages.map(({ mailbox_id }) => mailbox_id))]))
    await db.updateTable("mailboxes").set({ contacts_stale: 1 }).where("id", "in", ids).execute();
}
