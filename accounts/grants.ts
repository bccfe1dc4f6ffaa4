// Who may read which mailbox. `who` is a user's address, or "group:" and a group's name.
import { GROUP_PREFIX } from "../core/chat-schemas.ts";
import { type Database, transact } from "../core/database.ts";
import { deleteRows, insertMissing } from "../core/statements.ts";
import { mailboxIdOf } from "../indexer/mailboxes.ts";
import { type Actor, POSTBAG, record } from "./audit.ts";
import { groupIn } from "./group-names.ts";
import { groupOf } from "./groups.ts";
import { tellingOwners } from "./owner-notices.ts";
import { addUser, userOf } from "./users.ts";

async function granteeOf(db: Database, given: string) {
  const name = groupIn(given);
  if (name === undefined) {
    const { id, email } = await userOf(db, given);
    return { who: email, table: "grants", key: { user_id: id } } as const;
  }
  const group = await groupOf(db, name);
  return { who: GROUP_PREFIX + group.name, table: "group_grants", key: { group_id: group.id } } as const;
}

export async function grant(db: Database, given: string, mailbox: string, by: Actor = POSTBAG): Promise<void> {
  const { who, table, key } = await granteeOf(db, given);
  const mailbox_id = await mailboxIdOf(db, mailbox);
  await tellingOwners(db, by, { mailbox_id }, async (db) => {
    if (await insertMissing(db, table, [{ ...key, mailbox_id }])) await record(db, by, "grant", { who, mailbox });
  });
}

/** Lets an owner whom an admin or a directory has named read their mailbox. It makes their user, but activates nobody. */
export const grantOwner = (db: Database, owner: string, mailbox: string, by: Actor = POSTBAG): Promise<void> =>
  transact(db, async (db) => {
    await addUser(db, { email: owner }, by);
    await grant(db, owner, mailbox, by);
  });

/** Returns the groups through which the user can still read the mailbox. */
export const revoke = (db: Database, given: string, mailbox: string, by: Actor = POSTBAG): Promise<string[]> =>
  transact(db, async (db) => {
    const { who, table, key } = await granteeOf(db, given);
    const mailbox_id = await mailboxIdOf(db, mailbox);
    const ended = await deleteRows(db, table, { ...key, mailbox_id });
    const groups = await db
      .selectFrom("groups")
      .innerJoin("group_members", "group_members.group_id", "id")
      .innerJoin("group_grants", "group_grants.group_id", "id")
      .select("name")
      .where("user_id", "=", key.user_id ?? 0)
      .where("mailbox_id", "=", mailbox_id)
      .orderBy("name")
      .execute();
    const stillThrough = groups.map(({ name }) => name);
    if (ended) await record(db, by, "revoke", { who, mailbox, stillThrough });
    return stillThrough;
  });
