// An admin's changes to how mail is kept. One that lifts a safeguard says how much mail would go, and asks.
import * as z from "zod";
import { type Database, transact } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Settings } from "../../core/settings.ts";
import { insertMissing } from "../../core/statements.ts";
import { holdsByMailbox, unconfirmedRestore } from "../../indexer/keeping.ts";
import { mailboxIdOf } from "../../indexer/mailboxes.ts";
import { groupIn } from "../group-names.ts";
import { mailboxIdsOfGroup } from "../groups.ts";
import { addToLedger } from "./ledger.ts";
import { dueMail } from "./retention.ts";

const HoldName = z.string().trim().normalize().min(1).max(200);

export const Confirmation = z.object({
  confirm: z
    .boolean()
    .optional()
    .describe("Go on even if mail then expires. Without it, that is a 409 with the count."),
});
type Confirmation = z.output<typeof Confirmation>;

const HoldChange = Confirmation.extend({
  hold: HoldName.nullable().describe("The name of a legal hold to add. Null lifts one."),
  release: HoldName.optional().describe("With a null `hold`, which to lift. Needed if there are several."),
});

export const Hold = HoldChange.extend({
  mailboxes: z
    .array(z.string())
    .min(1)
    .describe("Names, or `group:NAME` for a group's mailboxes and its members' own."),
});

export const RetentionDays = z.int().min(1).max(100_000);

export const Keeping = HoldChange.partial().extend({
  retentionDays: RetentionDays.nullable().optional().describe("Older mail is deleted. Null keeps all."),
});
type Keeping = z.output<typeof Keeping>;

/** A change that was not made, because mail would expire. */
export class WouldExpire extends PostbagError {
  constructor(readonly counts: string) {
    super("conflict", `This would delete ${counts}, and cannot be undone. Send \`confirm\` as true to do it.`);
  }
}

type Policy = Partial<Pick<Settings, "POSTBAG_SOURCE_DELETIONS">>;

/** Call this in a transaction, which is undone if `change` makes more mail due than the admin has confirmed. */
async function unlessMailExpires(
  db: Database,
  { confirm, POSTBAG_SOURCE_DELETIONS }: Policy & Confirmation,
  change: () => Promise<unknown>,
): Promise<void> {
  if (confirm) return void (await change());
  const due = () => dueMail(db, POSTBAG_SOURCE_DELETIONS === "follow");
  const before = new Set((await due()).map(({ id }) => id));
  await change();
  const counts = new Map<number, number>();
  for (const { id, mailbox_id } of await due())
    if (!before.has(id)) counts.set(mailbox_id, (counts.get(mailbox_id) ?? 0) + 1);
  if (!counts.size) return;
  const mailboxes = await mailboxesWith(db, [...counts.keys()]);
  const parts = mailboxes.map(
    ({ id, name }) => `${counts.get(id)} ${counts.get(id) === 1 ? "mail" : "mails"} of ${name}`,
  );
  throw new WouldExpire(new Intl.ListFormat("en-GB").format(parts));
}

const mailboxesWith = (db: Database, ids: number[]) =>
  db.selectFrom("mailboxes").selectAll().where("id", "in", ids).orderBy("name").execute();

/** Puts the holds and the period of these mailboxes in the ledger. Returns their names. */
async function recordKeeping(db: Database, ids: number[]): Promise<string[]> {
  const [mailboxes, holdsOf] = [await mailboxesWith(db, ids), await holdsByMailbox(db)];
  for (const { id, name, given_owner, retention_days: retentionDays } of mailboxes) {
    const holds = holdsOf.get(id) ?? [];
    const owner = holds.length ? given_owner : null;
    await addToLedger(db, { kind: "keeping", mailbox: name, owner, holds, retentionDays });
  }
  return mailboxes.map(({ name }) => name);
}

async function releaseHold(db: Database, ids: number[], name: string | undefined): Promise<void> {
  const holds = await holdsByMailbox(db);
  const names = [...new Set(ids.flatMap((id) => holds.get(id) ?? []))];
  const listed = names.map((name) => `“${name}”`).join(", ");
  if (name === undefined && names.length > 1)
    throw new PostbagError("conflict", `No hold was lifted, because there are several: ${listed}. Say which one.`);
  if (name !== undefined && !names.includes(name))
    throw new PostbagError("not_found", `There is no hold “${name}” there${listed && `, only ${listed}`}.`);
  await db
    .deleteFrom("holds")
    .where("mailbox_id", "in", ids)
    .where("name", "=", name ?? names[0] ?? "")
    .execute();
}

async function changeHolds(db: Database, ids: number[], change: Keeping, policy: Policy): Promise<void> {
  const { hold, release, confirm } = change;
  if (hold === null) return unlessMailExpires(db, { ...policy, confirm }, () => releaseHold(db, ids, release));
  if (release !== undefined) throw new PostbagError("invalid", "To lift a hold, also give `hold` as null.");
  if (hold === undefined) return;
  const holds = ids.map((mailbox_id) => ({ mailbox_id, name: hold }));
  await insertMissing(db, "holds", holds);
}

/** Adds or lifts a hold on all of these mailboxes or, if one is unknown, on none. Returns their names. */
export function setHold(db: Database, change: z.output<typeof Hold>, policy: Policy = {}): Promise<string[]> {
  return transact(db, async (db) => {
    const ids: number[] = [];
    for (const name of change.mailboxes) {
      const group = groupIn(name);
      const found = group === undefined ? [await mailboxIdOf(db, name)] : await mailboxIdsOfGroup(db, group);
      if (!found.length)
        throw new PostbagError("not_found", `${name} has no mailbox, and none of its members owns one.`);
      ids.push(...found);
    }
    await changeHolds(db, ids, change, policy);
    return recordKeeping(db, ids);
  });
}

/** A new period asks only where `confirm` is false, because to delete older mail is what it is for. */
export function setKeeping(db: Database, mailbox: string, change: Keeping, policy: Policy = {}): Promise<void> {
  return transact(db, async (db) => {
    const id = await mailboxIdOf(db, mailbox);
    const period = db.updateTable("mailboxes").set({ id, retention_days: change.retentionDays }).where("id", "=", id);
    await unlessMailExpires(db, { confirm: change.confirm ?? true }, () => period.execute());
    await changeHolds(db, [id], change, policy);
    await recordKeeping(db, [id]);
  });
}

/** Lets mail expire again after a restore that had no whole ledger. */
export function confirmRestore(db: Database, { confirm }: Confirmation, policy: Policy = {}): Promise<void> {
  return transact(db, async (db) => {
    if (!(await unconfirmedRestore(db))) throw new PostbagError("not_found", "No restore waits to be confirmed.");
    const clear = db.updateTable("archive").set({ unconfirmed_restore: null });
    await unlessMailExpires(db, { ...policy, confirm }, () => clear.execute());
  });
}
