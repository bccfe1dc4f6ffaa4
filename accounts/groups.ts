import type { Selectable } from "kysely";
import * as z from "zod";
import { type Database, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { parse } from "../core/parse.ts";
import { deleteRows, updateRows } from "../core/statements.ts";
import type { Tables } from "../core/tables.ts";
import { type Actor, POSTBAG, record } from "./audit.ts";
import { GroupName, groupNameOf, titleKeyOf } from "./group-names.ts";
import { tellingOwners } from "./owner-notices.ts";
import { userOf } from "./users.ts";

type Group = Selectable<Tables["groups"]>;

export const GroupSummary = z.object({
  name: z.string(),
  members: z.array(z.string()),
  mailboxes: z.array(z.string()),
});
export type GroupSummary = z.output<typeof GroupSummary>;

const groupBy = (db: Database, column: "name" | "title", value: string): Promise<Group | undefined> =>
  db.selectFrom("groups").selectAll().where(column, "=", value).executeTakeFirst();

export async function groupOf(db: Database, given: string): Promise<Group> {
  const name = parse(GroupName, given, "The group's name");
  const group = await groupBy(db, "name", name);
  if (group) return group;
  throw new PostbagError("not_found", `There is no group "${name}". \`postbag groups add\` makes one.`);
}

/** The mailboxes that are granted to a group, and those that its members own. */
export async function mailboxIdsOfGroup(db: Database, group: string): Promise<number[]> {
  const { id } = await groupOf(db, group);
  const granted = db.selectFrom("group_grants").select("mailbox_id").where("group_id", "=", id);
  const members = db
    .selectFrom("group_members")
    .innerJoin("users", "id", "user_id")
    .select("email")
    .where("group_id", "=", id);
  const rows = await db
    .selectFrom("mailboxes")
    .select("id")
    .where(({ eb, or, fn }) =>
      or([eb("id", "in", granted), eb(fn.coalesce("given_owner", "inferred_owner"), "in", members)]),
    )
    .execute();
  return rows.map((row) => row.id);
}

async function ensureGroup(db: Database, given: string, by: Actor): Promise<Group> {
  const name = parse(GroupName, given, "The group's name");
  const known = await groupBy(db, "name", name);
  if (known) return known;
  await record(db, by, "add group", { group: name });
  return db.insertInto("groups").values({ name }).returningAll().executeTakeFirstOrThrow();
}

/**
 * The group that the OpenID provider or SCIM calls by this title. It takes over one that an admin made under that name.
 * If the name is another title's, as with "R D" and "R-D", it gets a number.
 */
export async function groupTitled(db: Database, given: string, by: Actor): Promise<Group> {
  const [title, name] = [titleKeyOf(given), groupNameOf(given)];
  const known = await groupBy(db, "title", title);
  if (known) return known;
  let free = name;
  for (let number = 2; (await groupBy(db, "name", free))?.title; number++) free = `${name}~${number}`;
  const group = await ensureGroup(db, free, by);
  await updateRows(db, "groups", { id: group.id }, { title });
  return { ...group, title };
}

/** Makes the group if it is new. The membership then stays, whatever the user's claims say. */
export async function addMember(db: Database, given: string, address: string, by: Actor = POSTBAG): Promise<void> {
  const { id: user_id, email } = await userOf(db, address);
  await tellingOwners(db, by, { user_id }, async (db) => {
    const { id: group_id, name: group } = await ensureGroup(db, given, by);
    const added = await db
      .insertInto("group_members")
      .values({ group_id, user_id })
      .onConflict((conflict) =>
        conflict.columns(["group_id", "user_id"]).doUpdateSet({ by_claim: 0 }).where("group_members.by_claim", "=", 1),
      )
      .returning("user_id")
      .executeTakeFirst();
    if (added) await record(db, by, "add member", { group, email });
  });
}

export const removeMember = (db: Database, given: string, address: string, by: Actor = POSTBAG): Promise<void> =>
  transact(db, async (db) => {
    const [group, user] = [await groupOf(db, given), await userOf(db, address)];
    if (await deleteRows(db, "group_members", { group_id: group.id, user_id: user.id }))
      await record(db, by, "remove member", { group: group.name, email: user.email });
  });

export const deleteGroup = (db: Database, given: string, by: Actor = POSTBAG): Promise<void> =>
  transact(db, async (db) => {
    const { id, name } = await groupOf(db, given);
    await deleteRows(db, "groups", { id });
    await record(db, by, "delete group", { group: name });
  });

export async function listGroups(db: Database): Promise<GroupSummary[]> {
  const groups = await db.selectFrom("groups").selectAll().orderBy("name").execute();
  const members = await db
    .selectFrom("group_members")
    .innerJoin("users", "id", "user_id")
    .select(["group_id", "email as name"])
    .execute();
  const mailboxes = await db
    .selectFrom("group_grants")
    .innerJoin("mailboxes", "id", "mailbox_id")
    .select(["group_id", "name"])
    .execute();
  return groups.map(({ id, name }) => {
    const namesIn = (rows: typeof members): string[] =>
      rows.flatMap((row) => (row.group_id === id ? [row.name] : [])).sort();
    return { name, members: namesIn(members), mailboxes: namesIn(mailboxes) };
  });
}
