// The groups that a directory keeps up by SCIM. It sees and changes only those members whom it has provisioned.
import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { insertRow, updateRows } from "../../core/statements.ts";
import { record } from "../audit.ts";
import { groupNameOf, titleKeyOf } from "../group-names.ts";
import { addMember, deleteGroup, groupTitled, removeMember } from "../groups.ts";
import { SCIM, type Stored, Text } from "./resource.ts";

const ScimGroup = z.object({
  displayName: z.string().trim().min(1).max(500),
  externalId: Text,
  members: z.array(z.object({ value: z.string() })).default([]),
});
type ScimGroup = z.output<typeof ScimGroup>;

const records = (db: Database) =>
  db
    .selectFrom("scim_groups")
    .innerJoin("groups", "groups.id", "group_id")
    .select(["scim_groups.id", "group_id", "name", "title", "attributes"]);

async function recordOf(db: Database, id: string) {
  const record = await records(db).where("scim_groups.id", "=", id).executeTakeFirst();
  if (!record) throw new PostbagError("not_found", `There is no group with the id ${id}.`);
  return record;
}

/** A membership that came from a claim is not the directory's until it names that member. */
async function resourceOf(db: Database, { id, group_id, attributes }: Awaited<ReturnType<typeof recordOf>>) {
  const members = await db
    .selectFrom("group_members")
    .innerJoin("scim_users", "scim_users.user_id", "group_members.user_id")
    .select("id as value")
    .where("group_id", "=", group_id)
    .where("by_claim", "=", 0)
    .orderBy("scim_users.user_id")
    .execute();
  return { id, ...JSON.parse(attributes), members } as ScimGroup & { id: string };
}

/** An id that is no user's, such as that of a nested group, is passed over. */
async function setMembers(db: Database, id: string, members: ScimGroup["members"]): Promise<void> {
  const group = await recordOf(db, id);
  const idsOf = (members: ScimGroup["members"]) => new Set(members.map(({ value }) => value));
  const [had, wanted] = [idsOf((await resourceOf(db, group)).members), idsOf(members)];
  const users = await db
    .selectFrom("scim_users")
    .innerJoin("users", "users.id", "user_id")
    .select(["scim_users.id", "email"])
    .where("attributes", "is not", null)
    .execute();
  for (const { id, email } of users.filter(({ id }) => had.has(id) !== wanted.has(id)))
    await (wanted.has(id) ? addMember : removeMember)(db, group.name, email, SCIM);
}

const taken = (name: string) => new PostbagError("conflict", `Postbag has another group named ${name}.`);

export const SCIM_GROUPS: Stored<ScimGroup> = {
  schema: ScimGroup,
  attributesOf: async (db, id) => resourceOf(db, await recordOf(db, id)),

  async list(db, { id }) {
    const found = await records(db)
      .$if(id !== undefined, (query) => query.where("scim_groups.id", "=", `${id}`))
      .orderBy("group_id")
      .execute();
    return Promise.all(found.map((record) => resourceOf(db, record)));
  },

  /** A group of that name that is there already is taken over with its grants. */
  async create(db, { members, ...attributes }) {
    const [id, group] = [randomUUID(), await groupTitled(db, attributes.displayName, SCIM)];
    if (await records(db).where("group_id", "=", group.id).executeTakeFirst()) throw taken(group.name);
    await insertRow(db, "scim_groups", { id, group_id: group.id, attributes: JSON.stringify(attributes) });
    await setMembers(db, id, members);
    return id;
  },

  async replace(db, id, { members, ...attributes }) {
    const [before, title] = [await recordOf(db, id), titleKeyOf(attributes.displayName)];
    if (title !== before.title) {
      const name = groupNameOf(title);
      const other = await db
        .selectFrom("groups")
        .select("name")
        .where("id", "!=", before.group_id)
        .where(({ eb, or }) => or([eb("name", "=", name), eb("title", "=", title)]))
        .executeTakeFirst();
      if (other) throw taken(other.name);
      await updateRows(db, "groups", { id: before.group_id }, { name, title });
      if (name !== before.name) await record(db, SCIM, "rename group", { from: before.name, to: name });
    }
    await updateRows(db, "scim_groups", { id }, { attributes: JSON.stringify(attributes) });
    await setMembers(db, id, members);
  },

  async remove(db, id) {
    await deleteGroup(db, (await recordOf(db, id)).name, SCIM);
  },
};
