import { timingSafeEqual } from "node:crypto";
import type { Request } from "express";
import type { Database } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { ACTING_FOR_HEADER } from "../core/schemas.ts";
import { type Asker, askerOf } from "../core/scope.ts";
import { grantedMailboxes, hashToken, type User, userByEmail, userByToken } from "./users.ts";

/** Who may use a route. `bot` is a bot on a user's behalf, which may also use `user` routes, but never `admin` ones. */
export type Access = "user" | "admin" | "bot";

const isSameToken = (a: string, b: string): boolean =>
  timingSafeEqual(Buffer.from(hashToken(a)), Buffer.from(hashToken(b)));

async function representedUser(db: Database, request: Request): Promise<User> {
  const user = await userByEmail(db, decodeURIComponent(request.get(ACTING_FOR_HEADER) ?? ""));
  if (user) return user;
  throw new PostbagError(
    "forbidden",
    "You have no Postbag account yet. Ask an admin to add your address and grant you a mailbox.",
  );
}

export async function identify(
  db: Database,
  serviceToken: string | undefined,
  request: Request,
  access: Access,
): Promise<User> {
  const token = request.get("authorization")?.match(/^Bearer +(\S+)$/i)?.[1] ?? "";
  const isBot = serviceToken !== undefined && isSameToken(token, serviceToken);
  const user = isBot ? await representedUser(db, request) : await userByToken(db, token);
  if (!user) {
    throw new PostbagError(
      "unauthorized",
      "Send `Authorization: Bearer TOKEN` with a token from `postbag users token`.",
    );
  }
  if (access === "admin" && (isBot || !user.admin)) throw new PostbagError("forbidden", "This needs an admin's token.");
  if (access === "bot" && !isBot) throw new PostbagError("forbidden", "This needs the service token.");
  return user;
}

export interface Narrowing {
  mailbox?: string | undefined;
  asOf?: string | undefined;
  timeZone?: string | undefined;
}

/** Grants are read on every request, so revoking one takes effect at once. A request can only narrow them. */
export async function askerFor(
  db: Database,
  user: User,
  standardZone: string,
  { mailbox, asOf, timeZone }: Narrowing = {},
): Promise<Asker> {
  const granted = await grantedMailboxes(db, user.id);
  const chosen = mailbox === undefined ? granted : granted.filter(({ name }) => name === mailbox.normalize());
  if (mailbox !== undefined && !chosen.length) {
    throw new PostbagError("not_found", "You have no mailbox of this name. GET /v1/me lists yours.");
  }
  return askerOf(
    chosen.map(({ id }) => id),
    timeZone ?? user.time_zone ?? standardZone,
    asOf,
  );
}
