import { timingSafeEqual } from "node:crypto";
import { parse as parseCookies } from "cookie";
import type { Request } from "express";
import { type ChatAccount, userByChatAccount } from "../accounts/chat-accounts.ts";
import { requireConfirmed } from "../accounts/leavers.ts";
import { isAdmin } from "../accounts/rights.ts";
import { sessionOf } from "../accounts/sessions.ts";
import { hashToken, type User, userByEmail, userByToken } from "../accounts/users.ts";
import { type Database, installName } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { ACTING_FOR_HEADER } from "../core/schemas.ts";
import { isPlatform, PLATFORMS } from "../core/settings/chat.ts";

export const CSRF_HEADER = "x-csrf-token";

/** Only a page that may read the API's replies can learn this token, and the cookie cannot be derived from it. */
export const csrfTokenOf = (cookie: string): string => hashToken(`csrf ${cookie}`);

/**
 * Who may use a route.
 * - `user`: any user, or a bot for them
 * - `bot`: only a bot, for a user
 * - `service`: a bot in its own name
 * - `operator`: an admin, or a bot for one
 * - `admin`: only an admin's own token or session
 * - `guarded`: as `admin`, but no session that began in chat, so that the service token can never make users or
 *   tokens, or delete mail
 */
export type Access = "user" | "bot" | "service" | "operator" | "admin" | "guarded";

export const isAdminOnly = (access: Access): boolean => ["operator", "admin", "guarded"].includes(access);

export interface Caller {
  via: "api" | "chat" | "console";
  /** Whether the caller is a bot, or a session whose sign-in link a bot fetched. */
  fromChat: boolean;
  /** Missing if a bot or the OpenID provider speaks for someone who has no account. */
  user: User | undefined;
  /** The caller's name in the audit log. */
  name: string;
}

export const isSameToken = (a: string, b: string): boolean =>
  timingSafeEqual(Buffer.from(hashToken(a)), Buffer.from(hashToken(b)));

export const bearerOf = (request: Request): string =>
  request.get("authorization")?.match(/^Bearer +(\S+)$/i)?.[1] ?? "";

/** The session cookie is named after the install, because two installs on one machine would otherwise share it. */
export const cookieOf = async (db: Database, request: Request, ending = ""): Promise<string | undefined> =>
  request.headers.cookie && parseCookies(request.headers.cookie)[(await installName(db)) + ending];

async function identifySession(db: Database, request: Request): Promise<Caller | undefined> {
  const cookie = await cookieOf(db, request);
  const session = cookie && (await sessionOf(db, cookie));
  if (!session) return undefined;
  // A browser streams a download to disk only if it follows a link, which can carry no header.
  const token = request.get(CSRF_HEADER) ?? (request.method === "GET" ? `${request.query.csrf}` : "");
  if (!isSameToken(token, csrfTokenOf(cookie)))
    throw new PostbagError("forbidden", "This request does not come from the web app. Load the page again.");
  return { ...session, via: "console", name: session.user.email };
}

/** A bot names the person that it acts for by an address, or by `PLATFORM:ID`. */
function chatAccountIn(actingFor: string): ChatAccount | undefined {
  const [platform = "", ...id] = actingFor.split(":");
  return isPlatform(platform) ? { platform, id: id.join(":") } : undefined;
}

type Vouching = (db: Database) => Promise<string>;

const vouched = new WeakMap<Request, Vouching>();

/** Notes how to find the address of a request whose token from the OpenID provider has been verified. */
export const vouchFor = (request: Request, addressOf: Vouching): void => void vouched.set(request, addressOf);

async function callerOf(db: Database, serviceToken: string | undefined, request: Request): Promise<Caller> {
  const address = await vouched.get(request)?.(db);
  if (address) return { via: "api", fromChat: false, user: await userByEmail(db, address), name: address };
  const token = bearerOf(request);
  if (serviceToken !== undefined && isSameToken(token, serviceToken)) {
    const name = decodeURIComponent(request.get(ACTING_FOR_HEADER) ?? "");
    const account = chatAccountIn(name);
    const user = await (account ? userByChatAccount(db, account) : userByEmail(db, name));
    return { via: "chat", fromChat: true, user, name: user?.email ?? name };
  }
  const user = await userByToken(db, token);
  if (user) return { via: "api", fromChat: false, user, name: user.email };
  const session = token ? undefined : await identifySession(db, request);
  if (session) return session;
  throw new PostbagError("unauthorized", "Send `Authorization: Bearer TOKEN` with a token from `postbag users token`.");
}

export async function identify(db: Database, serviceToken: string | undefined, request: Request): Promise<Caller> {
  const caller = await callerOf(db, serviceToken, request);
  if (caller.user) await requireConfirmed(db, caller.user);
  return caller;
}

function refusalReason({ via, fromChat, user, name }: Caller, access: Access): string | undefined {
  const isBot = via === "chat";
  if ((access === "bot" || access === "service") && !isBot) return "This needs the service token.";
  if (access === "service") return undefined;
  const unlinked = user ? undefined : chatAccountIn(name);
  if (unlinked)
    return `Your ${PLATFORMS[unlinked.platform].title} account is not linked yet. Ask an admin for a code, and send me: link CODE`;
  if (!user) return "You have no Postbag account yet. Ask an admin to add your address and grant you a mailbox.";
  if (user.deactivated) return "Your Postbag account is deactivated.";
  if (isAdminOnly(access) && user.admin && !isAdmin(user))
    return "Your admin role comes from your company account, and lasts 12 hours. Sign in to the web app with that account again.";
  if (isAdminOnly(access) && !user.admin && (access === "operator" || via === "console"))
    return "Only an admin can do that.";
  if ((access === "admin" || access === "guarded") && (isBot || !user.admin)) return "This needs an admin's token.";
  if (access === "guarded" && fromChat)
    return "A link from chat does not allow this. Sign in with your company account, or with a link from `postbag console`.";
  return undefined;
}

export function authorise(caller: Caller, access: Access): void {
  const reason = refusalReason(caller, access);
  if (reason) throw new PostbagError("forbidden", reason);
}
