import { type Database, transact } from "../core/database.ts";
import { upsert } from "../core/statements.ts";
import { mailboxIdOf } from "../indexer/mailboxes.ts";
import { retireTrainedOn } from "../models/registry.ts";
import { deriveTask } from "./feedback/tasks.ts";

/**
 * Opting out takes the mailbox's tasks and adapters away at once. Opting in makes tasks of the votes already cast, with
 * the corrections and rejections that reviewers had made.
 */
export async function setConsent(db: Database, mailbox: string, optedIn: boolean): Promise<void> {
  const row = { mailbox_id: await mailboxIdOf(db, mailbox), opted_in: Number(optedIn) };
  await transact(db, async (db) => {
    await upsert(db, "training_mailboxes", ["mailbox_id"], row);
    for (const { episode_id } of await db.selectFrom("votes").select("episode_id").execute())
      await deriveTask(db, episode_id);
    if (optedIn) return;
    await retireTrainedOn(db, row.mailbox_id, "a mailbox that it trained on has opted out");
    // The preference model may have learned from this mailbox's votes.
    await db.deleteFrom("preference_models").execute();
  });
}
