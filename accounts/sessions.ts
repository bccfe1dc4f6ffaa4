// Signing in to the web app: a link that works once is exchanged for a cookie. Only the hashes of both are stored.
import { randomBytes } from "node:crypto";
import type { z } from "zod";
import type { ConsoleLink } from "../core/chat-schemas.ts";
import { type Database, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import type { Settings } from "../core/settings.ts";
import { insertRow, updateRows } from "../core/statements.ts";
import type { Tables } from "../core/tables.ts";
import { tellOfCredential } from "./owner-notices.ts";
import { CLAIM_MS } from "./rights.ts";
import { hashToken, type User } from "./users.ts";

const LINK_MS = 10 * 60_000;
export const SESSION_MS = CLAIM_MS;

async function issueKey(db: Database, row: Omit<Tables["console_keys"], "hash">): Promise<string> {
  const key = randomBytes(32).toString("base64url");
  // A session from another user's link is remembered after its end, so that revocation still finds what was made with it.
  await db
    .deleteFrom("console_keys")
    .where("expires_at", "<", Date.now())
    .where(({ eb, or }) => or([eb("kind", "=", "link"), eb("issued_by", "is", null)]))
    .execute();
  await insertRow(db, "console_keys", { ...row, hash: hashToken(key) });
  return key;
}

/** Where browsers reach the API, without a slash at the end. */
export const publicUrlOf = ({ POSTBAG_PUBLIC_URL, POSTBAG_API_URL, POSTBAG_PORT }: Settings): string =>
  (POSTBAG_PUBLIC_URL ?? POSTBAG_API_URL ?? `http://127.0.0.1:${POSTBAG_PORT}`).replace(/\/$/, "");

/** The code is in the URL's fragment, which reaches no log, proxy or link preview. */
export async function issueConsoleLink(
  db: Database,
  settings: Settings,
  { user, fromChat, issuer }: { user: User; fromChat: boolean; issuer?: User },
): Promise<z.output<typeof ConsoleLink>> {
  const expires_at = Date.now() + LINK_MS;
  const code = await issueKey(db, {
    user_id: user.id,
    kind: "link",
    from_chat: Number(fromChat),
    issued_by: issuer?.id ?? null,
    expires_at,
  });
  await tellOfCredential(db, user.id, issuer, "a sign-in link");
  return {
    url: `${publicUrlOf(settings)}/console/#/sign-in/${code}`,
    expiresAt: new Date(expires_at).toISOString(),
  };
}

/** Returns the session's cookie. */
export function redeemConsoleLink(db: Database, code: string): Promise<string> {
  return transact(db, async (db) => {
    const link = await db
      .deleteFrom("console_keys")
      .where("hash", "=", hashToken(code))
      .where("kind", "=", "link")
      .where("expires_at", ">", Date.now())
      .returning(["user_id", "from_chat", "issued_by"])
      .executeTakeFirst();
    if (!link) throw new PostbagError("unauthorized", "That link is used, or over ten minutes old.");
    return issueKey(db, { ...link, kind: "session", expires_at: Date.now() + SESSION_MS });
  });
}

/** For a user whom the OpenID provider has vouched for. Returns the session's cookie. */
export const startSession = (db: Database, user: User): Promise<string> =>
  issueKey(db, {
    user_id: user.id,
    kind: "session",
    from_chat: 0,
    issued_by: null,
    expires_at: Date.now() + SESSION_MS,
  });

/** The user is read on every request, so a session loses an admin's rights as soon as its user does. */
export async function sessionOf(db: Database, cookie: string): Promise<{ user: User; fromChat: boolean } | undefined> {
  const row = await db
    .selectFrom("console_keys")
    .innerJoin("users", "users.id", "user_id")
    .selectAll("users")
    .select("from_chat")
    .where("hash", "=", hashToken(cookie))
    .where("kind", "=", "session")
    .where("expires_at", ">", Date.now())
    .where("deactivated", "=", 0)
    .executeTakeFirst();
  if (!row) return undefined;
  const { from_chat, ...user } = row;
  return { user, fromChat: Boolean(from_chat) };
}

export async function endSession(db: Database, cookie: string): Promise<void> {
  await updateRows(db, "console_keys", { hash: hashToken(cookie) }, { expires_at: 0 });
}
