// A browser's session: it begins with a one-time link or at the OpenID provider.
import { type Request, type Response, Router } from "express";
import * as z from "zod";
import { record } from "../../accounts/audit.ts";
import { admit, type Claims } from "../../accounts/claims.ts";
import { Attempt, type Provider } from "../../accounts/provider.ts";
import { isAdmin } from "../../accounts/rights.ts";
import {
  endSession,
  publicUrlOf,
  redeemConsoleLink,
  SESSION_MS,
  sessionOf,
  startSession,
} from "../../accounts/sessions.ts";
import { Email } from "../../accounts/users.ts";
import { installName } from "../../core/database.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse, readReply } from "../../core/parse.ts";
import { CSRF_HEADER, cookieOf, csrfTokenOf, identify } from "../identity.ts";
import { logOf } from "../observe.ts";
import type { ApiParts } from "../parts.ts";
import { problemOf } from "../problems.ts";

export interface Session {
  email: string;
  admin: boolean;
  csrfToken: string;
}

/** What the page can offer to someone who is signed out. */
export interface SignInOptions {
  /** Where sign-in by OpenID Connect starts. Null if no provider is set. */
  openIdUrl: string | null;
  /** Why this browser's sign-in by OpenID Connect has just failed. */
  refusal: string | null;
}

/** Each cookie's name is the install's, with one of these endings. */
const [SESSION, ATTEMPT, REFUSAL] = ["", "-attempt", "-refusal"];
const ATTEMPT_MS = 15 * 60_000;
const REFUSAL_MS = 60_000;
const MAX_REFUSAL_CHARACTERS = 400;

/** The page to return to. It is only ever a fragment, so that no link can lead from here to another site. */
const Fragment = z
  .string()
  .max(1000)
  .regex(/^#\/(?!sign-in)/)
  .catch("");

export function signInRouter({ archive: { db }, settings }: ApiParts, provider: Provider): Router {
  async function setCookie(response: Response, kind: string, value: string, maxAge: number): Promise<void> {
    // A browser that comes back from the provider's site sends no strict cookie.
    const sameSite = kind === SESSION ? "strict" : "lax";
    const secure = publicUrlOf(settings).startsWith("https:");
    response.cookie((await installName(db)) + kind, value, { httpOnly: true, sameSite, secure, maxAge });
  }
  const clearCookie = (response: Response, kind: string): Promise<void> => setCookie(response, kind, "", 0);

  async function describe(cookie = ""): Promise<Session> {
    const user = (await sessionOf(db, cookie))?.user;
    if (!user) throw new PostbagError("unauthorized", "You are not signed in.");
    return { email: user.email, admin: isAdmin(user), csrfToken: csrfTokenOf(cookie) };
  }

  async function begin(response: Response, cookie: string, provider: boolean): Promise<Session> {
    const session = await describe(cookie);
    await record(db, { actor: session.email, via: "console" }, "sign in", { provider });
    await setCookie(response, SESSION, cookie, SESSION_MS);
    await clearCookie(response, REFUSAL);
    return session;
  }

  async function beginByClaims(response: Response, claims: Claims): Promise<void> {
    const user = await admit(db, settings, claims).catch(async (error) => {
      const actor = Email.safeParse(claims[settings.POSTBAG_OIDC_EMAIL_CLAIM]).data ?? "Someone without an address";
      await record(db, { actor, via: "console" }, "sign in", { provider: true }, "refused");
      throw error;
    });
    await begin(response, await startSession(db, user), true);
  }

  /** The reason travels in a cookie and not in the URL, where anyone could write a text for the page to show. */
  async function turnBack(response: Response, to: string, error: unknown): Promise<void> {
    const { detail } = problemOf(error, logOf(response));
    await setCookie(response, REFUSAL, detail.slice(0, MAX_REFUSAL_CHARACTERS).toWellFormed(), REFUSAL_MS);
    response.redirect(`../${to}`);
  }

  async function toProvider(request: Request, response: Response): Promise<void> {
    const to = Fragment.parse(request.query.to);
    try {
      const { url, attempt } = await provider.start();
      await setCookie(response, ATTEMPT, JSON.stringify({ ...attempt, to }), ATTEMPT_MS);
      response.redirect(url.href);
    } catch (error) {
      await turnBack(response, to, error);
    }
  }

  async function fromProvider(request: Request, response: Response): Promise<void> {
    const attempt = readReply(Attempt.extend({ to: Fragment }), (await cookieOf(db, request, ATTEMPT)) ?? "");
    const query = new URL(request.url, publicUrlOf(settings)).search;
    try {
      if (!attempt || attempt.state !== request.query.state)
        throw new PostbagError(
          "unauthorized",
          "That sign-in took too long, or began in another tab or browser. Try again.",
        );
      await clearCookie(response, ATTEMPT);
      await beginByClaims(response, await provider.finish(query, attempt));
      response.redirect(`../${attempt.to}`);
    } catch (error) {
      await turnBack(response, attempt?.to ?? "", error);
    }
  }

  return Router()
    .get("/sign-in", async (request, response) => {
      // At the public address, because the provider sends the browser back there, and the cookie must be there too.
      const openIdUrl = settings.POSTBAG_OIDC_ISSUER ? `${publicUrlOf(settings)}/console/oidc/start` : null;
      response.json({ openIdUrl, refusal: (await cookieOf(db, request, REFUSAL)) || null } satisfies SignInOptions);
    })
    .get("/oidc/start", toProvider)
    .get("/oidc/callback", fromProvider)
    .get("/session", async (request, response) => response.json(await describe(await cookieOf(db, request))))
    .post("/session", async (request, response) => {
      // Another site's form cannot send a header, and so cannot sign a visitor in to an account of its choice.
      if (request.get(CSRF_HEADER) === undefined) throw new PostbagError("forbidden", "Open the link in a browser.");
      const { code } = parse(z.object({ code: z.string() }), request.body);
      response.json(await begin(response, await redeemConsoleLink(db, code), false));
    })
    .delete("/session", async (request, response) => {
      await identify(db, undefined, request);
      await endSession(db, (await cookieOf(db, request)) ?? "");
      await clearCookie(response, SESSION);
      response.sendStatus(204);
    });
}
