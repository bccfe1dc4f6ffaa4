// The users that a directory keeps up by SCIM. Each has the directory's attributes beside its Postbag user.
import { randomUUID } from "node:crypto";
import * as z from "zod";
import { raiseAlert } from "../../core/alerts.ts";
import type { Database } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { deleteRows, updateRows, upsert } from "../../core/statements.ts";
import { wasErased } from "../../indexer/ingest/left-out.ts";
import { record } from "../audit.ts";
import { endAllRights } from "../end-rights.ts";
import { addMember, removeMember } from "../groups.ts";
import { groupsOf } from "../rights.ts";
import { addUser, Email, type User, userByEmail, userOf } from "../users.ts";
import { Flag, SCIM, type Stored, Text } from "./resource.ts";

const ScimUser = z.object({
  userName: z.string().trim().min(1).max(500),
  externalId: Text,
  displayName: Text,
  name: z.object({ formatted: Text, givenName: Text, familyName: Text }).optional(),
  emails: z.array(z.object({ value: Text, type: Text, primary: Flag.optional() })).optional(),
  active: Flag.default(true),
});
type ScimUser = z.output<typeof ScimUser>;

/** Entra's user names need not be addresses that get mail, so those in `emails` come first. */
function addressOf({ userName, emails = [] }: ScimUser): string {
  const ranked = [
    ...emails.filter(({ primary }) => primary),
    ...emails.filter(({ type }) => type === "work"),
    ...emails,
  ];
  const [email] = [...ranked.map(({ value }) => value), userName].flatMap((text) => Email.safeParse(text).data ?? []);
  if (!email) throw new PostbagError("invalid", `Neither emails nor userName holds an address for "${userName}".`);
  return email;
}

/** A user whom the directory has deleted keeps a row without attributes. */
const records = (db: Database) =>
  db
    .selectFrom("scim_users")
    .innerJoin("users", "users.id", "user_id")
    .select(["scim_users.id", "email", "deactivated", "attributes"]);

async function recordOf(db: Database, id: string) {
  const found = await records(db).where("scim_users.id", "=", id).executeTakeFirst();
  if (!found?.attributes) throw new PostbagError("not_found", `There is no user with the id ${id}.`);
  return { user: await userOf(db, found.email), attributes: JSON.parse(found.attributes) as ScimUser };
}

/** Makes the user of an address free to get a record. Returns whether the directory had deleted or deactivated that user. */
async function release(db: Database, email: string): Promise<boolean> {
  const found = await records(db).where("email", "=", email).executeTakeFirst();
  if (found?.attributes && (JSON.parse(found.attributes) as ScimUser).active)
    throw new PostbagError("conflict", `Another user has the address ${email}.`);
  if (found) await deleteRows(db, "scim_users", { id: found.id });
  return found !== undefined;
}

const deactivate = (db: Database, { email }: User): Promise<void> => addUser(db, { email, active: false }, SCIM);

/**
 * Okta and Entra match a new hire to a leaver's record by its name, and set it active. Nothing tells that from a return,
 * so whomever the directory activates starts without rights. One whom an admin has activated already keeps theirs.
 */
async function activate(db: Database, email: string): Promise<void> {
  const user = await userOf(db, email);
  if (!user.deactivated) return;
  const ended = await endAllRights(db, user, SCIM);
  await addUser(db, { email, active: true }, SCIM);
  if (ended.length)
    await raiseAlert(
      db,
      `The directory has activated ${email} again, who may be another person now. If not, give back: ${ended.join(", ")}.`,
    );
}

/** Returns the user who has the new address. A tenant's sync may have added one already, who then takes over. */
async function readdress(db: Database, user: User, email: string): Promise<User> {
  const hadLeft = await release(db, email);
  const successor = await userByEmail(db, email);
  if (!successor) {
    await record(db, SCIM, "change address", { from: user.email, to: email });
    return db.updateTable("users").set({ email }).where("id", "=", user.id).returningAll().executeTakeFirstOrThrow();
  }
  if (hadLeft) await activate(db, email);
  for (const { name } of await groupsOf(db, user.id).where("by_claim", "=", 0).execute()) {
    await addMember(db, name, email, SCIM);
    await removeMember(db, name, user.email, SCIM);
  }
  await deactivate(db, user);
  return successor;
}

async function save(db: Database, id: string, user: User, attributes: ScimUser): Promise<void> {
  const row = {
    id,
    user_id: user.id,
    user_name: attributes.userName.toLowerCase(),
    attributes: JSON.stringify(attributes),
  };
  const taken = await records(db)
    .where("user_name", "=", row.user_name)
    .where("scim_users.id", "!=", id)
    .executeTakeFirst();
  if (taken) throw new PostbagError("conflict", `Another user has the userName ${attributes.userName}.`);
  await upsert(db, "scim_users", ["id"], row);
  if (!attributes.active) await deactivate(db, user);
}

export const SCIM_USERS: Stored<ScimUser> = {
  schema: ScimUser,
  attributesOf: async (db, id) => (await recordOf(db, id)).attributes,

  async list(db, { id, userName }) {
    const found = await records(db)
      .where("attributes", "is not", null)
      .$if(id !== undefined, (query) => query.where("scim_users.id", "=", `${id}`))
      .$if(userName !== undefined, (query) => query.where("user_name", "=", `${userName}`.toLowerCase()))
      .orderBy("user_id")
      .execute();
    return found.map(({ id, attributes, deactivated }) => ({
      id,
      ...JSON.parse(`${attributes}`),
      active: !deactivated,
    }));
  },

  /** A user who is there already is taken over with their grants, and stays deactivated if an admin did that. */
  async create(db, attributes) {
    const [id, email] = [randomUUID(), addressOf(attributes)];
    // A directory adds again whomever it no longer finds.
    if (!(await userByEmail(db, email)) && (await wasErased(db, email)))
      throw new PostbagError(
        "invalid",
        `${email} was erased from Postbag. Only an admin there can add that address again.`,
      );
    if ((await release(db, email)) && attributes.active) await activate(db, email);
    await addUser(db, { email }, SCIM);
    await save(db, id, await userOf(db, email), attributes);
    return id;
  },

  async replace(db, id, attributes) {
    const before = await recordOf(db, id);
    // Entra garbles the name of a user whom it deletes, so a leaver keeps the address that they had.
    const email = attributes.active ? addressOf(attributes) : before.user.email;
    // Only a change to active counts, so that a new job title does not undo an admin's deactivation.
    if (attributes.active && !before.attributes.active) await activate(db, before.user.email);
    const user = email === before.user.email ? before.user : await readdress(db, before.user, email);
    await save(db, id, user, attributes);
  },

  /** The address may go to someone else one day, so no right stays with it. */
  async remove(db, id) {
    const { user } = await recordOf(db, id);
    await deactivate(db, user);
    await endAllRights(db, user, SCIM);
    await updateRows(db, "scim_users", { id }, { user_name: null, attributes: null });
  },
};
