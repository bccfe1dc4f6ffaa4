import { createHash, randomBytes } from "node:crypto";
import * as z from "zod";
import { UserSummary } from "../core/chat-schemas.ts";
import { type Database, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { findRow, insertRow, updateRows } from "../core/statements.ts";
import { TimeZone } from "../core/time.ts";
import { type Actor, POSTBAG, record } from "./audit.ts";
import { tellOfCredential } from "./owner-notices.ts";
import { endCredentials } from "./revocation.ts";
import { activeAdmins, groupsOf, isAdmin, rightsOf, type User } from "./rights.ts";

export type { User };

export const Email = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.email({ pattern: z.regexes.unicodeEmail, error: "must be an e-mail address" }));

export const NewUser = z.object({
  email: Email,
  admin: z.boolean().optional(),
  active: z.boolean().optional(),
  timeZone: TimeZone.optional(),
});

/** Tokens are long and random, so a plain hash is enough to make a stolen database useless for signing in. */
export const hashToken = (token: string): string => createHash("sha256").update(token).digest("hex");

async function endCredentialsOf(db: Database, { id, email }: User, by: Actor): Promise<string[]> {
  const others = await endCredentials(db, id);
  if (others.length) await record(db, by, "end issued credentials", { email, others });
  return others;
}

/** Ends a user's credentials, and all that were made with them. Returns the other users whom that has affected. */
export const revokeCredentials = (db: Database, email: string, by: Actor = POSTBAG): Promise<string[]> =>
  transact(db, async (db) => {
    const user = await userOf(db, email);
    await record(db, by, "end credentials", { email: user.email });
    return endCredentialsOf(db, user, by);
  });

/**
 * Adding a user again changes only the fields that are given. Deactivation ends their credentials, and so does
 * activation, so that none from before it can work again.
 */
export function addUser(db: Database, change: z.output<typeof NewUser>, by: Actor = POSTBAG): Promise<void> {
  const { email, admin, active, timeZone } = change;
  return transact(db, async (db) => {
    const before = await userByEmail(db, email);
    const given = {
      email,
      admin: admin === undefined ? undefined : Number(admin),
      admin_by_claim: admin === undefined ? undefined : 0,
      deactivated: active === undefined ? undefined : Number(!active),
      time_zone: timeZone,
    };
    const user = await db
      .insertInto("users")
      .values({ ...given, admin: given.admin ?? 0 })
      .onConflict((conflict) => conflict.column("email").doUpdateSet(given))
      .returningAll()
      .executeTakeFirstOrThrow();
    if (!before) await record(db, by, "add user", { email });
    if (user.admin !== (before?.admin ?? 0) || user.admin_by_claim !== (before?.admin_by_claim ?? 0))
      await record(db, by, user.admin ? "make admin" : "end admin", { email });
    if (user.time_zone !== (before?.time_zone ?? null)) await record(db, by, "set time zone", { email, timeZone });
    if (user.deactivated === (before?.deactivated ?? 0)) return;
    await record(db, by, active ? "activate" : by.via === "directory" ? "offboard" : "deactivate", { email });
    await endCredentialsOf(db, user, by);
  });
}

/** Runs `work` in a transaction, unless it takes away the last admin, after which only the terminal could help. */
export function keepingAnAdmin<Result>(db: Database, work: (db: Database) => Promise<Result>): Promise<Result> {
  return transact(db, async (db) => {
    const [admin] = await activeAdmins(db);
    const result = await work(db);
    if (admin && !(await hasAdmin(db))) throw new LastAdmin(admin.email);
    return result;
  });
}

export class LastAdmin extends PostbagError {
  constructor(readonly email: string) {
    super("conflict", `${email} is the only admin. Make someone else an admin first.`);
  }
}

export const hasAdmin = async (db: Database): Promise<boolean> => (await activeAdmins(db)).length > 0;

export async function setTimeZone(db: Database, userId: number, time_zone: string | null): Promise<void> {
  await updateRows(db, "users", { id: userId }, { time_zone });
}

export const userByEmail = (db: Database, email: string): Promise<User | undefined> =>
  findRow(db, "users", { email: email.trim().toLowerCase() });

export const userByToken = (db: Database, token: string): Promise<User | undefined> =>
  db
    .selectFrom("tokens")
    .innerJoin("users", "users.id", "user_id")
    .selectAll("users")
    .where("hash", "=", hashToken(token))
    .executeTakeFirst();

export async function userOf(db: Database, email: string): Promise<User> {
  const user = await userByEmail(db, email);
  if (user) return user;
  throw new PostbagError("not_found", `There is no user ${email}. Add them with \`postbag users add\`.`);
}

export const userIdOf = async (db: Database, email: string): Promise<number> => (await userOf(db, email)).id;

export async function activeUser(db: Database, email: string): Promise<User> {
  const user = await userOf(db, email);
  if (!user.deactivated) return user;
  const cure = `\`postbag users activate ${user.email}\` gives them their access back.`;
  throw new PostbagError("conflict", `${user.email} is deactivated. ${cure}`);
}

export function grantedMailboxes(db: Database, userId: number): Promise<{ id: number; name: string }[]> {
  return db
    .selectFrom("mailboxes")
    .select(["id", "name"])
    .where("id", "in", db.selectFrom(rightsOf(db)).select("mailbox_id").where("user_id", "=", userId))
    .orderBy("name")
    .execute();
}

export async function summarise(db: Database, user: User): Promise<UserSummary> {
  const { id, email, time_zone } = user;
  const mailboxes = (await grantedMailboxes(db, id)).map(({ name }) => name);
  const linked = await db.selectFrom("chat_accounts").select(["platform", "id"]).where("user_id", "=", id).execute();
  const chatAccounts = Object.fromEntries(linked.map(({ platform, id }) => [platform, id]));
  const groups = (await groupsOf(db, id).orderBy("name").execute()).map(({ name }) => name);
  return { email, admin: isAdmin(user), timeZone: time_zone, mailboxes, groups, chatAccounts };
}

export const ListedUser = UserSummary.extend({
  active: z.boolean(),
  tokens: z.number(),
  ways: z
    .array(z.object({ mailbox: z.string(), group: z.string().nullable() }))
    .describe("Each way in which they have a mailbox: through a group, or by a grant of their own if that is null."),
  reviews: z.array(z.string()).describe("The mailboxes that they are a reviewer of."),
});
export type ListedUser = z.output<typeof ListedUser>;

function byUser<Row extends { user_id: number }>(rows: Row[]): (id: number) => Row[] {
  const groups = new Map<number, Row[]>();
  for (const row of rows) groups.get(row.user_id)?.push(row) ?? groups.set(row.user_id, [row]);
  return (id) => groups.get(id) ?? [];
}

/** Takes the same few queries however many users there are, because an open People page asks again and again. */
export async function listUsers(db: Database): Promise<ListedUser[]> {
  const rights = db
    .selectFrom(rightsOf(db))
    .innerJoin("mailboxes", "mailboxes.id", "mailbox_id")
    .leftJoin("groups", "groups.id", "group_id")
    .select(["user_id", "mailboxes.name as mailbox", "groups.name as group"]);
  const ways = byUser(await rights.orderBy("mailbox").orderBy("group").execute());
  const reviewed = db.selectFrom("reviewers").innerJoin("mailboxes", "id", "mailbox_id").select(["user_id", "name"]);
  const reviews = byUser(await reviewed.orderBy("name").execute());
  const members = db.selectFrom("group_members").innerJoin("groups", "id", "group_id").select(["user_id", "name"]);
  const groups = byUser(await members.orderBy("name").execute());
  const tokens = byUser(await db.selectFrom("tokens").select("user_id").execute());
  const linked = byUser(await db.selectFrom("chat_accounts").select(["user_id", "platform", "id"]).execute());
  const users = await db.selectFrom("users").selectAll().orderBy("email").execute();
  return users.map((user) => {
    const { id, email, time_zone, deactivated } = user;
    return {
      email,
      admin: isAdmin(user),
      timeZone: time_zone,
      mailboxes: [...new Set(ways(id).map(({ mailbox }) => mailbox))],
      ways: ways(id).map(({ mailbox, group }) => ({ mailbox, group })),
      groups: groups(id).map(({ name }) => name),
      chatAccounts: Object.fromEntries(linked(id).map(({ platform, id }) => [platform, id])),
      active: !deactivated,
      tokens: tokens(id).length,
      reviews: reviews(id).map(({ name }) => name),
    };
  });
}

/** Only the token's hash is kept. `issuer` is the user whose token or session asks for it. */
export async function issueToken(db: Database, email: string, issuer?: User): Promise<string> {
  const token = `pb_${randomBytes(32).toString("base64url")}`;
  const user_id = await userIdOf(db, email);
  await insertRow(db, "tokens", { hash: hashToken(token), user_id, created_at: Date.now(), issued_by: issuer?.id });
  await tellOfCredential(db, user_id, issuer, "an API token");
  return token;
}
