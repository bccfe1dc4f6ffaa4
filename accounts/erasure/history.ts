import { type Database, scrub, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { forgetQuestions } from "../../trainer/forget.ts";
import { setTimeZone } from "../users.ts";
import { heldMailboxesAskedBy } from "./holds.ts";
import { addToLedger } from "./ledger.ts";

/** Call this in a transaction. */
export async function eraseHistory(db: Database, userId: number): Promise<void> {
  // The hold's name is for admins only.
  if ((await heldMailboxesAskedBy(db, userId)).length)
    throw new PostbagError("conflict", "Nothing was deleted: you have asked about mail that is under a legal hold.");
  await forgetQuestions(db, userId);
  for (const table of ["chat_messages", "briefs", "dismissals", "watches"] as const)
    await db.deleteFrom(table).where("user_id", "=", userId).execute();
  await setTimeZone(db, userId, null);
  await addToLedger(db, { kind: "history", userId });
}

/** Deletes a user's questions, answers, votes, brief and watches. An admin decides on the account and its grants. */
export async function deleteHistory(db: Database, userId: number): Promise<void> {
  await transact(db, (db) => eraseHistory(db, userId));
  await scrub(db);
}
