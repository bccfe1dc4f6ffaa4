// An MCP client gets its access token from the company's OpenID provider. Postbag names that provider (RFC 9728) and
// checks the token, which opens /mcp and nothing else.
import { Router } from "express";
import { followAccessToken } from "../accounts/claims.ts";
import { mcpUrlOf, type Provider } from "../accounts/provider.ts";
import { publicUrlOf } from "../accounts/sessions.ts";
import type { Settings } from "../core/settings.ts";
import { bearerOf, isSameToken, vouchFor } from "./identity.ts";

const METADATA = "/.well-known/oauth-protected-resource";
const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;

export function mcpOAuthRouter(settings: Settings, provider: Provider): Router {
  const { POSTBAG_OIDC_MCP_SCOPE: scope, POSTBAG_SERVICE_TOKEN = "" } = settings;
  if (!settings.POSTBAG_OIDC_ISSUER) return Router();
  return Router()
    .get([METADATA, `${METADATA}/mcp`], (_request, response) =>
      response.json({
        resource: mcpUrlOf(settings),
        resource_name: "Postbag",
        authorization_servers: [settings.POSTBAG_OIDC_ISSUER],
        bearer_methods_supported: ["header"],
        scopes_supported: scope && [scope],
      }),
    )
    .all("/mcp", async (request, response, next) => {
      response.locals.challenge = `Bearer resource_metadata="${publicUrlOf(settings)}${METADATA}/mcp"`;
      const token = bearerOf(request);
      if (JWT.test(token) && !isSameToken(token, POSTBAG_SERVICE_TOKEN)) {
        const claims = await provider.verify(token);
        vouchFor(request, (db) => followAccessToken(db, settings, claims));
      }
      next();
    });
}
