// A legal hold keeps a mailbox's mail, and the answers that were drawn from it, from being deleted.
import type { Episode } from "../../agent/episode.ts";
import { type Database, inStatements } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { holdsByMailbox } from "../../indexer/keeping.ts";

export const nameOfMailbox = async (db: Database, id: number): Promise<string> =>
  (await db.selectFrom("mailboxes").select("name").where("id", "=", id).executeTakeFirstOrThrow()).name;

/** `subject` says what is in the way, and is followed by the held mailbox's name. */
export async function requireNoHold(db: Database, mailboxIds: readonly number[], subject = ""): Promise<void> {
  const holds = await holdsByMailbox(db);
  const id = mailboxIds.find((id) => holds.has(id));
  if (id === undefined) return;
  const name = await nameOfMailbox(db, id);
  const held = `${subject}${name}${subject && ", which"} is under a legal hold (${holds.get(id)?.join("; ")})`;
  throw new PostbagError("conflict", `Nothing was deleted: ${held}.`);
}

/** Those of these episodes that were asked of a held mailbox, each with that mailbox's id. */
export async function heldEpisodes(db: Database, episodeIds: readonly string[]): Promise<Map<string, number>> {
  const [holds, held] = [await holdsByMailbox(db), new Map<string, number>()];
  if (!holds.size) return held;
  for (const ids of inStatements(episodeIds)) {
    for await (const { id, record } of db
      .selectFrom("episodes")
      .select(["id", "record"])
      .where("id", "in", ids)
      .stream()) {
      const mailboxId = (JSON.parse(record) as Episode).scope.mailboxIds.find((id) => holds.has(id));
      if (mailboxId !== undefined) held.set(id, mailboxId);
    }
  }
  return held;
}

/** The held mailboxes that a user has asked questions of. */
export async function heldMailboxesAskedBy(db: Database, userId: number): Promise<number[]> {
  const own = await db.selectFrom("episodes").select("id").where("user_id", "=", userId).execute();
  const held = await heldEpisodes(
    db,
    own.map(({ id }) => id),
  );
  return [...held.values()];
}
