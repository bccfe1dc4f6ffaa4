// Does again, in the database of a backup, what the ledger lists since that backup was made.
import { type Database, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { countRows, deleteRows, findRow, insertRow, updateRows } from "../../core/statements.ts";
import type { Tables } from "../../core/tables.ts";
import { senderDigest } from "../../indexer/ingest/left-out.ts";
import { setConsent } from "../../trainer/consent.ts";
import { addErasedSender, addTombstones, eraseForGood, eraseMailbox, messagesFrom } from "./deletions.ts";
import { eraseHistory } from "./history.ts";
import { nameOfMailbox } from "./holds.ts";
import type { Entry, EntryOf } from "./ledger.ts";
import { eraseMessages } from "./messages.ts";

export interface Replayed {
  /** How many of the backup's mails have been erased or have expired since. */
  erased: number;
  /** How many of its grants, memberships, accounts and credentials have ended. */
  revoked: number;
  /** How many deletions a hold in the backup stood against. */
  blocked: number;
}

const mailboxNamed = (db: Database, name: string) => findRow(db, "mailboxes", { name });

/** A held mailbox that the backup lacks is made, so that its mail is held when it is imported again. */
async function setKeeping(db: Database, entry: EntryOf<"keeping">, isFinal: boolean): Promise<void> {
  const { mailbox: name, owner, holds, retentionDays } = entry;
  const insert = db.insertInto("mailboxes").values({ name, given_owner: owner }).returning("id");
  const mailbox = (await mailboxNamed(db, name)) ?? (isFinal && holds.length > 0 && (await insert.executeTakeFirst()));
  if (!mailbox) return;
  await updateRows(db, "mailboxes", { id: mailbox.id }, { retention_days: retentionDays });
  await deleteRows(db, "holds", { mailbox_id: mailbox.id });
  for (const name of holds) await insertRow(db, "holds", { mailbox_id: mailbox.id, name });
}

async function erase(db: Database, entry: Entry): Promise<unknown> {
  const messages = db.selectFrom("messages").select(["id", "mailbox_id"]);
  switch (entry.kind) {
    case "mail": {
      const present = await messages.where("id", "in", entry.ids).execute();
      return present.length && eraseMessages(db, present);
    }
    case "tombstones":
      return addTombstones(db, entry);
    case "mailbox": {
      const mailbox = await mailboxNamed(db, entry.name);
      return mailbox && eraseMailbox(db, mailbox.id);
    }
    case "sender":
      await addErasedSender(db, entry);
      return eraseForGood(db, await messagesFrom(db, (address) => senderDigest(address) === entry.digest));
    case "history":
      return eraseHistory(db, entry.userId);
    default:
      return undefined;
  }
}

/** The table of each right that is a column, and that column's value with the right and without it. */
const FLAGS: Partial<Record<string, [table: keyof Tables, column: string, given: number, ended: number]>> = {
  admin: ["users", "admin", 1, 0],
  active: ["users", "deactivated", 0, 1],
  training: ["training_mailboxes", "opted_in", 1, 0],
};

/** Returns whether the backup had the right. */
async function endRight(db: Database, { right, row }: EntryOf<"right">): Promise<boolean> {
  if (right === "provider_tokens") {
    // Postbag stores none of them, so there is nothing to count.
    await updateRows(db, "users", { id: Number(row.id) }, { revoked_at: Date.now() });
    return false;
  }
  const flag = FLAGS[right];
  if (!flag) return deleteRows(db, right as keyof Tables, row);
  const [table, column, given, ended] = flag;
  const had = await updateRows(db, table, { ...row, [column]: given }, { [column]: ended });
  if (had && right === "training") await setConsent(db, await nameOfMailbox(db, Number(row.mailbox_id)), false);
  return had;
}

/** Erasures and holds are replayed in their order. Of a right, only the last entry counts, and none is ever given. */
export function replay(db: Database, entries: Entry[]): Promise<Replayed> {
  return transact(db, async (db) => {
    const before = await countRows(db, "messages");
    const lastKeeping = new Map(entries.flatMap((entry) => (entry.kind === "keeping" ? [[entry.mailbox, entry]] : [])));
    const rights = new Map<string, EntryOf<"right">>();
    let [revoked, blocked] = [0, 0];
    for (const entry of entries) {
      if (entry.kind === "right") rights.set(JSON.stringify([entry.right, entry.row]), entry);
      else if (entry.kind === "keeping") await setKeeping(db, entry, lastKeeping.get(entry.mailbox) === entry);
      else
        await erase(db, entry).catch((error) => {
          if (!(error instanceof PostbagError && error.code === "conflict")) throw error;
          blocked++;
        });
    }
    for (const entry of rights.values()) if (!entry.stands && (await endRight(db, entry))) revoked++;
    return { erased: before - (await countRows(db, "messages")), revoked, blocked };
  });
}
