// Some platforms tell a bot no addresses. There, an account is linked to a user by an admin or by a one-time code.
import { randomInt } from "node:crypto";
import type { z } from "zod";
import type { LinkCode, LinkedAccounts } from "../core/chat-schemas.ts";
import { type Database, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { PLATFORMS, type PlatformName } from "../core/settings/chat.ts";
import { deleteRows, insertRow, updateRows } from "../core/statements.ts";
import { DAY_MS } from "../core/time.ts";
import { notifyUser } from "./chat-notices.ts";
import { tellOfCredential } from "./owner-notices.ts";
import { hashToken, type User, userIdOf } from "./users.ts";

/** Without the characters that people mistake for each other. */
const CODE_ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789";
const CODE_PARTS = 3;
const PART_LENGTH = 4;

export interface ChatAccount {
  platform: PlatformName;
  id: string;
}

const hashOf = (code: string): string => hashToken(code.toUpperCase().replaceAll("-", ""));

/** Links are one to one on each platform, so an earlier link of the account or of the user is replaced. */
async function link(db: Database, account: ChatAccount, user_id: number, issued_by: number | null): Promise<void> {
  const { platform, id } = account;
  if ((await userByChatAccount(db, account))?.id === user_id) return;
  // Sent before the link changes, so that it reaches the account that is replaced and not the new one.
  await notifyUser(
    db,
    user_id,
    `The ${PLATFORMS[platform].title} account ${id} can now read your mail through Postbag. ` +
      "If it is not yours, ask an admin to run `postbag users revoke-tokens` for you.",
  );
  await db
    .deleteFrom("chat_accounts")
    .where("platform", "=", platform)
    .where(({ eb, or }) => or([eb("id", "=", id), eb("user_id", "=", user_id)]))
    .execute();
  await insertRow(db, "chat_accounts", { platform, id, user_id, issued_by });
}

/** `issuer` is the user whose token or session asks for the link. At the terminal there is none. */
export const linkAccount = (db: Database, email: string, account: ChatAccount, issuer?: User): Promise<void> =>
  transact(db, async (db) => {
    const userId = await userIdOf(db, email);
    await tellOfCredential(db, userId, issuer, "a link to a chat account", { exceptUser: true });
    await link(db, account, userId, issuer?.id ?? null);
  });

export async function unlinkAccount(db: Database, email: string, platform: PlatformName): Promise<void> {
  const userId = await userIdOf(db, email);
  await deleteRows(db, "chat_accounts", { platform, user_id: userId });
}

/** The new code replaces the user's earlier one. */
export function issueLinkCode(db: Database, email: string, issuer?: User): Promise<z.output<typeof LinkCode>> {
  const part = (): string =>
    Array.from({ length: PART_LENGTH }, () => CODE_ALPHABET[randomInt(CODE_ALPHABET.length)]).join("");
  const [code, expires_at] = [Array.from({ length: CODE_PARTS }, part).join("-"), Date.now() + DAY_MS];
  return transact(db, async (db) => {
    const user_id = await userIdOf(db, email);
    await deleteRows(db, "link_codes", { user_id });
    await insertRow(db, "link_codes", { hash: hashOf(code), user_id, expires_at, issued_by: issuer?.id });
    await tellOfCredential(db, user_id, issuer, "a code that links a chat account", { exceptUser: true });
    return { code, expiresAt: new Date(expires_at).toISOString() };
  });
}

export function redeemLinkCode(db: Database, code: string, account: ChatAccount): Promise<User> {
  return transact(db, async (db) => {
    const used = await db
      .deleteFrom("link_codes")
      .where("hash", "=", hashOf(code))
      .where("expires_at", ">", Date.now())
      .returning(["user_id", "issued_by"])
      .executeTakeFirst();
    if (!used)
      throw new PostbagError("forbidden", "That code is wrong, used or over a day old. Ask an admin for a new one.");
    await link(db, account, used.user_id, used.issued_by);
    return db.selectFrom("users").selectAll().where("id", "=", used.user_id).executeTakeFirstOrThrow();
  });
}

export const userByChatAccount = (db: Database, { platform, id }: ChatAccount): Promise<User | undefined> =>
  db
    .selectFrom("chat_accounts")
    .innerJoin("users", "users.id", "user_id")
    .selectAll("users")
    .where("platform", "=", platform)
    .where("chat_accounts.id", "=", id)
    .executeTakeFirst();

export async function linkedAccounts(db: Database, platform: PlatformName): Promise<LinkedAccounts> {
  const rows = await db.selectFrom("chat_accounts").selectAll().where("platform", "=", platform).execute();
  return {
    ids: rows.map(({ id }) => id),
    channels: Object.fromEntries(
      rows.flatMap(({ id, direct_channel }) => (direct_channel ? [[id, direct_channel]] : [])),
    ),
  };
}

/** Stores the channel of the bot's direct messages with an account, if that account is linked. */
export async function setDirectChannel(db: Database, { platform, id }: ChatAccount, channel: string): Promise<void> {
  await updateRows(db, "chat_accounts", { platform, id }, { direct_channel: channel });
}
