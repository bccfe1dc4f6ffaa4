// After an upgrade, stored mail is read again from its original, under the same id.
import { type Database, transact } from "../../core/database.ts";
import { rootCause } from "../../core/errors.ts";
import type { Logger } from "../../core/log.ts";
import type { JobKind } from "../../core/queues.ts";
import { pacer } from "../retrieval/pacing.ts";
import { newMessageOf } from "./new-message.ts";
import type { Originals } from "./originals/packs.ts";
import { readOriginal } from "./originals/read.ts";
import { isComposed } from "./parsing/compose.ts";
import { unwrap } from "./parsing/containers.ts";
import { withDate } from "./parsing/identity.ts";
import { parseMail } from "./parsing/parse.ts";
import { identify, type NewMessage, rewrite } from "./store.ts";

const RETRY_MS = 3_600_000;
/** Mails are stored together up to these, since each commit waits for the disk. */
const [BATCH_MAILS, BATCH_MS] = [200, 2000];

export const REREADS: JobKind<null, void> = { queue: "rereads", cure: "The next job goes on.", oneAtATime: true };

export const dueRereads = async (db: Database, limit = BATCH_MAILS): Promise<string[]> =>
  (await db.selectFrom("rereads").select("message_id").where("due_at", "<=", Date.now()).limit(limit).execute()).map(
    ({ message_id }) => message_id,
  );

interface Reading {
  id: string;
  /** Missing if today's parsers refuse the mail, which then keeps its text. */
  message?: NewMessage | undefined;
  /** An original that Postbag composed is not what an import will bring again. */
  isAsItCame?: boolean;
}

/** Throws if the store cannot give the original. */
async function readAgain(parts: Originals, id: string): Promise<Reading> {
  const { db } = parts;
  const row = await db.selectFrom("messages").select(["mailbox_id", "date"]).where("id", "=", id).executeTakeFirst();
  const original = row && (await readOriginal(parts, { mailboxIds: [row.mailbox_id] }, id));
  if (!row || !original) return { id };
  const mail = await parseMail(original)
    .then(unwrap)
    .catch(() => undefined);
  const message = mail && (await newMessageOf(row.mailbox_id, withDate(mail, row.date)));
  return { id, message, isAsItCame: !isComposed(original) };
}

const storeReadings = (db: Database, readings: Reading[]): Promise<void> =>
  transact(db, async (db) => {
    for (const { id, message, isAsItCame } of readings) {
      // Another worker may have read it meanwhile, or it may have been deleted.
      const { numDeletedRows } = await db.deleteFrom("rereads").where("message_id", "=", id).executeTakeFirst();
      if (!numDeletedRows || !message) continue;
      await rewrite(db, id, message);
      if (isAsItCame) await identify(db, id, message);
    }
    const mailboxIds = readings.flatMap(({ message }) => message?.mailboxId ?? []);
    await db
      .updateTable("mailboxes")
      .set({ contacts_stale: 1 })
      .where("id", "in", [0, ...new Set(mailboxIds)])
      .execute();
  });

/** Reads the waiting messages of this date at once, so that an import knows by its identity whether it has one of them. */
export async function rereadNow(parts: Originals, mailboxId: number, date: number | null): Promise<void> {
  const waiting = await parts.db
    .selectFrom("messages")
    .innerJoin("rereads", "message_id", "id")
    .select("message_id")
    .where("mailbox_id", "=", mailboxId)
    .where("date", date === null ? "is" : "=", date)
    .where("due_at", "<=", Date.now())
    .execute();
  for (const { message_id } of waiting) {
    // Where the original is lost, the import's copy is read instead.
    const reading = await readAgain(parts, message_id).catch(() => undefined);
    if (reading) await storeReadings(parts.db, [reading]);
  }
}

/** Works until nothing is due. A message leaves the queue with its new text, so a kill loses nothing. */
export async function rereadMail(parts: Originals, log: Pick<Logger, "warn">, signal: AbortSignal): Promise<void> {
  const { db } = parts;
  const pause = pacer();
  for (let ids = await dueRereads(db); ids.length && !signal.aborted; ids = await dueRereads(db)) {
    const [readings, failed, end]: [Reading[], string[], number] = [[], [], Date.now() + BATCH_MS];
    let cause = "";
    for (const id of ids) {
      try {
        readings.push(await readAgain(parts, id));
      } catch (error) {
        failed.push(id);
        cause = rootCause(error);
      }
      await pause();
      if (Date.now() > end || signal.aborted) break;
    }
    await storeReadings(db, readings);
    if (!failed.length) continue;
    log.warn({ mails: failed.length, cause }, "Originals could not be read again. The next try is in an hour.");
    const due_at = Date.now() + RETRY_MS;
    await transact(db, (db) => db.updateTable("rereads").set({ due_at }).where("message_id", "in", failed).execute());
  }
}
