import { createHash, randomBytes } from "node:crypto";
import type { Selectable } from "kysely";
import { z } from "zod";
import type { Database } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import type { Tables } from "../core/tables.ts";
import { TimeZone } from "../core/time.ts";
import { mailboxIdOf } from "../indexer/mailboxes.ts";

export type User = Selectable<Tables["users"]>;

export const Email = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.email({ pattern: z.regexes.unicodeEmail, error: "must be an e-mail address" }));

export const NewUser = z.object({ email: Email, admin: z.boolean().optional(), timeZone: TimeZone.optional() });

export const UserSummary = z.object({
  email: z.string(),
  admin: z.boolean(),
  timeZone: z.string().nullable(),
  mailboxes: z.array(z.string()),
});
export type UserSummary = z.output<typeof UserSummary>;

/** Tokens are long and random, so a plain hash is enough to make a stolen database useless for signing in. */
export const hashToken = (token: string): string => createHash("sha256").update(token).digest("hex");

/** Adding someone again changes only what is given. */
export async function addUser(db: Database, { email, admin, timeZone }: z.output<typeof NewUser>): Promise<void> {
  const given = { email, admin: admin === undefined ? undefined : Number(admin), time_zone: timeZone };
  await db
    .insertInto("users")
    .values({ ...given, admin: given.admin ?? 0 })
    .onConflict((conflict) => conflict.column("email").doUpdateSet(given))
    .execute();
}

export const userByEmail = (db: Database, email: string): Promise<User | undefined> =>
  db.selectFrom("users").selectAll().where("email", "=", email.trim().toLowerCase()).executeTakeFirst();

export const userByToken = (db: Database, token: string): Promise<User | undefined> =>
  db
    .selectFrom("tokens")
    .innerJoin("users", "users.id", "user_id")
    .selectAll("users")
    .where("hash", "=", hashToken(token))
    .executeTakeFirst();

async function userIdOf(db: Database, email: string): Promise<number> {
  const user = await userByEmail(db, email);
  if (user) return user.id;
  throw new PostbagError("not_found", `There is no user ${email}. Add them with \`postbag users add\`.`);
}

export const grantedMailboxes = (db: Database, userId: number): Promise<{ id: number; name: string }[]> =>
  db
    .selectFrom("grants")
    .innerJoin("mailboxes", "id", "mailbox_id")
    .select(["id", "name"])
    .where("user_id", "=", userId)
    .orderBy("name")
    .execute();

export async function summarise(db: Database, { id, email, admin, time_zone }: User): Promise<UserSummary> {
  const mailboxes = (await grantedMailboxes(db, id)).map(({ name }) => name);
  return { email, admin: Boolean(admin), timeZone: time_zone, mailboxes };
}

export async function listUsers(db: Database): Promise<UserSummary[]> {
  const users = await db.selectFrom("users").selectAll().orderBy("email").execute();
  return Promise.all(users.map((user) => summarise(db, user)));
}

export async function grant(db: Database, email: string, mailbox: string): Promise<void> {
  const row = { user_id: await userIdOf(db, email), mailbox_id: await mailboxIdOf(db, mailbox) };
  await db
    .insertInto("grants")
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function revoke(db: Database, email: string, mailbox: string): Promise<void> {
  const [userId, mailboxId] = [await userIdOf(db, email), await mailboxIdOf(db, mailbox)];
  await db.deleteFrom("grants").where("user_id", "=", userId).where("mailbox_id", "=", mailboxId).execute();
}

/** The token is returned once. Only its hash is kept. */
export async function issueToken(db: Database, email: string): Promise<string> {
  const token = `pb_${randomBytes(32).toString("base64url")}`;
  await db
    .insertInto("tokens")
    .values({ hash: hashToken(token), user_id: await userIdOf(db, email), created_at: Date.now() })
    .execute();
  return token;
}

export async function revokeTokens(db: Database, email: string): Promise<void> {
  await db
    .deleteFrom("tokens")
    .where("user_id", "=", await userIdOf(db, email))
    .execute();
}
