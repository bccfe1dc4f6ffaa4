// Mail that no import may store: it has expired, or an admin has erased it or its sender.
import { createHash } from "node:crypto";
import type { Database } from "../../core/database.ts";
import { findRow } from "../../core/statements.ts";
import { EARLIEST_REAL_DATE, expiryOf } from "../keeping.ts";
import type { Message } from "../message.ts";

export interface Arrival extends Pick<Message, "from" | "date"> {
  /** Every id that it may have had in this mailbox. */
  ids: string[];
  identity: string;
  receivedAt: number | null;
  /** Whether this mailbox has it already. */
  isStored: boolean;
}

export const senderDigest = (address: string): string =>
  createHash("sha256").update(address.trim().toLowerCase()).digest("hex");

/** Whether `delete person` has erased the person with this address. */
export const wasErased = async (db: Database, address: string): Promise<boolean> =>
  !!(await findRow(db, "erased_senders", { digest: senderDigest(address) }));

const isOlderThan = (moment: number | undefined, { date, receivedAt }: Arrival): boolean =>
  moment !== undefined &&
  date !== null &&
  (receivedAt ?? date) >= EARLIEST_REAL_DATE &&
  Math.max(date, receivedAt ?? date) < moment;

/** Returns the function that says why a mail is left out of this mailbox, if it is. Use it within one transaction. */
export async function leftOutOf(db: Database, mailboxId: number) {
  const expiry = await expiryOf(db, mailboxId);
  const senders = await db.selectFrom("erased_senders").selectAll().execute();
  const erasedAt = new Map(senders.map(({ digest, erased_at }) => [digest, erased_at]));
  return async (mail: Arrival): Promise<string | undefined> => {
    if (isOlderThan(expiry, mail)) return "past its mailbox's retention period";
    // Deleting one mailbox's copy leaves those that others have.
    if (mail.isStored) return undefined;
    const byId = db.selectFrom("deleted_messages").select("id").where("id", "in", mail.ids);
    const byIdentity = db.selectFrom("erased_mail").select("identity as id").where("identity", "=", mail.identity);
    const isErased =
      (erasedAt.size && isOlderThan(erasedAt.get(senderDigest(mail.from.address)), mail)) ||
      (await byId.unionAll(byIdentity).executeTakeFirst());
    return isErased ? "deleted by an admin" : undefined;
  };
}
