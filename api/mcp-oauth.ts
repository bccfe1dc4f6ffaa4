// An MCP client gets its access token from the company's OpenID provider. Postbag names that provider (RFC 9728) and
// checks the token, which opens /mcp and nothing else.
import { Router } from "express";
import type { ServerMetadata } from "openid-client";
import { followAccessToken } from "../accounts/claims.ts";
import { mcpUrlOf, type Provider } from "../accounts/provider.ts";
import { publicUrlOf } from "../accounts/sessions.ts";
import type { Settings } from "../core/settings.ts";
import { bearerOf, isSameToken, vouchFor } from "./identity.ts";

const METADATA = "/.well-known/oauth-protected-resource";
/** Behind a proxy that adds a prefix, a client finds only the second. */
const SERVER_METADATA = ["/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"];
const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;

/** Clients ask for exactly the scopes that are listed, and get a refresh token only with `offline_access`. */
function scopesOf({ POSTBAG_OIDC_MCP_SCOPE: scope }: Settings, { scopes_supported }: ServerMetadata) {
  return scope ? [scope, ...(scopes_supported ?? []).filter((name) => name === "offline_access")] : undefined;
}

/**
 * Entra does PKCE without saying so, and a client must refuse a server that does not say so. For such a provider, Postbag
 * publishes the provider's endpoints under its own name (RFC 8414). No code or token passes through it.
 */
const needsOwnMetadata = (metadata: ServerMetadata): boolean => !metadata.code_challenge_methods_supported;

export function mcpOAuthRouter(settings: Settings, provider: Provider): Router {
  const { POSTBAG_SERVICE_TOKEN = "" } = settings;
  if (!settings.POSTBAG_OIDC_ISSUER) return Router();
  return Router()
    .get([METADATA, `${METADATA}/mcp`], async (_request, response) => {
      const metadata = await provider.metadata();
      response.json({
        resource: mcpUrlOf(settings),
        resource_name: "Postbag",
        authorization_servers: [needsOwnMetadata(metadata) ? publicUrlOf(settings) : settings.POSTBAG_OIDC_ISSUER],
        bearer_methods_supported: ["header"],
        scopes_supported: scopesOf(settings, metadata),
      });
    })
    .get(SERVER_METADATA, async (_request, response, next) => {
      const metadata = await provider.metadata();
      if (!needsOwnMetadata(metadata)) return next();
      response.json({
        ...metadata,
        issuer: publicUrlOf(settings),
        authorization_response_iss_parameter_supported: undefined,
        code_challenge_methods_supported: ["S256"],
        scopes_supported: scopesOf(settings, metadata) ?? metadata.scopes_supported,
      });
    })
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
