// Meilisearch and SQLite leave words of a deleted mail in their files. A purge writes both anew.
import { type Database, engineOf, scrub } from "../../core/database.ts";
import { countRows } from "../../core/statements.ts";
import { DAY_MS } from "../../core/time.ts";

/** An archive up to this size is purged at once. */
const SMALL_ARCHIVE_MAILS = 10_000;
/** A larger one waits this long for each further mail, so that steady expiry does not keep it rebuilding. */
const WAIT_MS_PER_MAIL = 50;
/** A purge that fails, as on a full disk, must not fail every indexing job after it. */
const RETRY_MS = 10 * 60_000;

async function nextTurn(db: Database): Promise<number> {
  const mails = await countRows(db, "messages");
  return Date.now() + Math.min(DAY_MS, Math.max(0, mails - SMALL_ARCHIVE_MAILS) * WAIT_MS_PER_MAIL);
}

/** Asks for a purge by this moment or, without one, as soon as the archive's size allows. */
export async function schedulePurge(db: Database, by?: number): Promise<void> {
  const purge_at = by ?? (await nextTurn(db));
  await db
    .updateTable("archive")
    .set({ purge_at })
    .where(({ eb, or }) => or([eb("purge_at", "is", null), eb("purge_at", ">", purge_at)]))
    .execute();
}

export const isPurgeDue = async (db: Database): Promise<boolean> =>
  !!(await db.selectFrom("archive").select("id").where("purge_at", "<=", Date.now()).executeTakeFirst());

/** `rebuildIndex` returns false if mail was deleted meanwhile, which needs another purge. A killed purge stays due. */
export async function purge(db: Database, rebuildIndex: () => Promise<boolean>): Promise<void> {
  const setNext = (purge_at: number | null) => db.updateTable("archive").set({ purge_at }).execute();
  try {
    const isClean = await rebuildIndex();
    await engineOf(db).compact(db);
    await setNext(isClean ? null : await nextTurn(db));
  } catch (error) {
    await setNext(Date.now() + RETRY_MS);
    throw error;
  }
  await scrub(db);
}
