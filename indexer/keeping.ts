// How long a mailbox keeps its mail: its legal holds and its retention period.
import type { Database } from "../core/database.ts";
import { findRow } from "../core/statements.ts";
import { DAY_MS } from "../core/time.ts";

/** A clock that has been reset starts in 1970 or 1980. An earlier moment than this says nothing of a mail's age. */
export const EARLIEST_REAL_DATE = Date.UTC(1981, 0);

/** The names of the holds on each mailbox that has any. */
export async function holdsByMailbox(db: Database): Promise<Map<number, string[]>> {
  const holds = new Map<number, string[]>();
  for (const { mailbox_id, name } of await db.selectFrom("holds").selectAll().orderBy("name").execute())
    holds.set(mailbox_id, [...(holds.get(mailbox_id) ?? []), name]);
  return holds;
}

export const isHeld = async (db: Database, mailboxId: number): Promise<boolean> =>
  !!(await findRow(db, "holds", { mailbox_id: mailboxId }));

/** What the last restore could not know, until an admin has confirmed it. */
export const unconfirmedRestore = async (db: Database): Promise<string | null> =>
  (await db.selectFrom("archive").select("unconfirmed_restore").executeTakeFirstOrThrow()).unconfirmed_restore;

/** Whether Postbag may delete a mailbox's mail by itself. An unconfirmed restore may have lost a hold. */
export const mayExpire = async (db: Database, mailboxId: number): Promise<boolean> =>
  !(await isHeld(db, mailboxId)) && !(await unconfirmedRestore(db));

/** Mail that was both written and received before this moment is not kept. Undefined if all is kept. */
export async function expiryOf(db: Database, mailboxId: number): Promise<number | undefined> {
  const days = (await findRow(db, "mailboxes", { id: mailboxId }))?.retention_days;
  return days && (await mayExpire(db, mailboxId)) ? Date.now() - days * DAY_MS : undefined;
}
