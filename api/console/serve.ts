import express, { Router } from "express";
import type { Provider } from "../../accounts/provider.ts";
import { packagePath } from "../../core/package.ts";
import type { ApiParts } from "../parts.ts";
import { signInRouter } from "./sign-in.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** Serves the web app's files and its session. All else that it shows comes from the API's routes. */
export function consoleRouter(parts: ApiParts, provider: Provider): Router {
  return Router()
    .use((_request, response, next) => {
      response.set({ "content-security-policy": POLICY, "referrer-policy": "no-referrer" });
      next();
    })
    .use(signInRouter(parts, provider))
    .use(express.static(packagePath("dist/web")));
}
