// A tenant is one source. Its first part follows the directory, and gives each mailbox a part of its own.
import { type Database, transact } from "../../../core/database.ts";
import { PostbagError } from "../../../core/errors.ts";
import type { TenantMailboxWork } from "../feeds/tenant-mailbox.ts";
import type { Import } from "../imports/parts.ts";
import { sumOf } from "../imports/tally.ts";
import { type People, Roster } from "./members.ts";
import { narrowToGroup, type Tenant } from "./tenant.ts";
import type { Gateways, Vendor } from "./vendors.ts";

export interface DirectoryWork {
  kind: "directory";
  vendor: Vendor;
}

/** What a worker needs for tenants from the layers above. */
export interface Tenancy {
  gateways: Gateways;
  people: People;
  /** Called when a mailbox has been read to its end, and before it is read again. */
  onSynced(mailboxId: number): Promise<void>;
}

/** A part that is no longer wanted rests, and keeps its place for the day that it is wanted again. */
async function assignParts(db: Database, import_id: number, wanted: Map<number, TenantMailboxWork>): Promise<void> {
  const parts = await db
    .selectFrom("import_parts")
    .select(["id", "import_id", "mailbox_id", "work", "due_at"])
    .where("mailbox_id", "is not", null)
    .execute();
  const missing = new Map(wanted);
  for (const part of parts) {
    const work = wanted.get(part.mailbox_id ?? 0);
    const isOwn = part.import_id === import_id;
    // A tenant may have been added twice, by its id and by its domain. A mailbox is read by only one of the two.
    if (work && (isOwn || (part.due_at !== null && JSON.parse(part.work).member.id === work.member.id)))
      missing.delete(work.mailboxId);
    if (!isOwn) continue;
    const update = db.updateTable("import_parts").where("id", "=", part.id);
    const restarted = { holder: null, attempts: 0, error: null, failing_since: null };
    if (!work && part.due_at !== null) await update.set({ ...restarted, due_at: null }).execute();
    else if (work && (part.due_at === null || part.work !== JSON.stringify(work)))
      await update.set({ ...restarted, due_at: Date.now(), work: JSON.stringify(work) }).execute();
  }
  const tally = JSON.stringify(sumOf([]));
  for (const [mailbox_id, work] of missing) {
    const part = { import_id, mailbox_id, work: JSON.stringify(work), tally, due_at: Date.now() };
    await db.insertInto("import_parts").values(part).execute();
  }
}

export async function syncDirectory(
  db: Database,
  { id, origin, options, paused }: Import,
  tenant: Tenant,
  people: People,
): Promise<void> {
  const members = await tenant.members();
  if (!members.length) throw new PostbagError("unavailable", "The directory lists nobody, so nothing was changed.");
  const roster = await Roster.load(db, people, origin);
  // Neither a pause nor a group that cannot be read lets a leaver keep access.
  await roster.followLeavers(members);
  await db.updateTable("imports").set({ directory_read_at: Date.now() }).where("id", "=", id).execute();
  if (paused) return;
  await narrowToGroup(tenant, members, JSON.parse(options).group);
  await roster.followJoiners(members);
  await transact(db, async (db) => {
    const names = new Map((await db.selectFrom("mailboxes").selectAll().execute()).map(({ id, name }) => [id, name]));
    const wanted = new Map<number, TenantMailboxWork>();
    for (const member of members.filter(({ isWanted }) => isWanted)) {
      const [mailboxId, { id, address }] = [roster.mailboxIdOf(member) ?? 0, member];
      const mailbox = names.get(mailboxId);
      if (mailbox) wanted.set(mailboxId, { kind: "tenant-mailbox", member: { id, address }, mailboxId, mailbox });
    }
    await assignParts(db, id, wanted);
  });
}
