// The company's OpenID provider. It signs browsers in, and issues the access tokens of MCP clients.
import { createRemoteJWKSet, errors, jwtVerify } from "jose";
import * as client from "openid-client";
import * as z from "zod";
import { PostbagError, rootCause } from "../core/errors.ts";
import type { Settings } from "../core/settings.ts";
import type { Claims } from "./claims.ts";
import { publicUrlOf } from "./sessions.ts";

const TIMEOUT_SECONDS = 10;
const CLOCK_TOLERANCE_SECONDS = 30;

/** The secrets that tie the provider's answer to the browser that set out. */
export const Attempt = z.object({ state: z.string(), nonce: z.string(), verifier: z.string() });
export type Attempt = z.output<typeof Attempt>;

export const callbackUrlOf = (settings: Settings): string => `${publicUrlOf(settings)}/console/oidc/callback`;
export const mcpUrlOf = (settings: Settings): string => `${publicUrlOf(settings)}/mcp`;

export async function discover(settings: Settings) {
  const { POSTBAG_OIDC_ISSUER: issuer, POSTBAG_OIDC_CLIENT_ID: id, POSTBAG_OIDC_CLIENT_SECRET: secret } = settings;
  if (!issuer || !id)
    throw new PostbagError("unavailable", "An admin must set POSTBAG_OIDC_ISSUER and POSTBAG_OIDC_CLIENT_ID.");
  // The setting takes http only on loopback.
  const execute = issuer.startsWith("http:") ? [client.allowInsecureRequests] : [];
  try {
    const config = await client.discovery(new URL(issuer), id, secret, undefined, {
      execute,
      timeout: TIMEOUT_SECONDS,
    });
    return { config, keys: createRemoteJWKSet(new URL(`${config.serverMetadata().jwks_uri}`)) };
  } catch (error) {
    const cure = "Try again, or have an admin check POSTBAG_OIDC_ISSUER.";
    throw new PostbagError("unavailable", `The sign-in provider cannot be used (${rootCause(error)}). ${cure}`);
  }
}

function refusalOf(error: unknown): PostbagError {
  const { error: code, error_description: description } = error as Partial<client.ResponseBodyError>;
  const cause = code ? [code, description].filter(Boolean).join(": ") : rootCause(error);
  return new PostbagError("unauthorized", `The provider did not sign you in (${cause}).`);
}

export class Provider {
  private found: ReturnType<typeof discover> | undefined;

  constructor(private readonly settings: Settings) {}

  /** Discovery waits for the first use and is repeated after a failure, so the API runs while the provider is down. */
  private discovered(): ReturnType<typeof discover> {
    this.found ??= discover(this.settings).catch((error) => {
      this.found = undefined;
      throw error;
    });
    return this.found;
  }

  async metadata(): Promise<client.ServerMetadata> {
    return (await this.discovered()).config.serverMetadata();
  }

  /** Where to send a browser, and what it must bring back. */
  async start(): Promise<{ url: URL; attempt: Attempt }> {
    const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
    const url = client.buildAuthorizationUrl((await this.discovered()).config, {
      redirect_uri: callbackUrlOf(this.settings),
      scope: this.settings.POSTBAG_OIDC_SCOPES,
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
      state,
      nonce,
    });
    return { url, attempt: { state, nonce, verifier } };
  }

  /** `query` is that of the callback. Some providers keep the address and the groups for their UserInfo endpoint. */
  async finish(query: string, { state, nonce, verifier }: Attempt): Promise<Claims> {
    const { config } = await this.discovered();
    try {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await client.authorizationCodeGrant(config, new URL(query, callbackUrlOf(this.settings)), checks);
      const claims = tokens.claims() as client.IDToken;
      if (!config.serverMetadata().userinfo_endpoint) return claims;
      return { ...(await client.fetchUserInfo(config, tokens.access_token, claims.sub)), ...claims };
    } catch (error) {
      throw refusalOf(error);
    }
  }

  /** The claims of an access token that the provider issued for this Postbag's MCP endpoint. */
  async verify(token: string): Promise<Claims> {
    const { config, keys } = await this.discovered();
    const refuse = (cause: string) => new PostbagError("unauthorized", `The access token is refused: ${cause}.`);
    const { payload } = await jwtVerify(token, keys, {
      issuer: config.serverMetadata().issuer,
      audience: this.settings.POSTBAG_OIDC_MCP_AUDIENCE ?? mcpUrlOf(this.settings),
      requiredClaims: ["exp"],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    }).catch((error) => {
      if (error instanceof errors.JOSEError && !(error instanceof errors.JWKSTimeout)) throw refuse(error.message);
      throw new PostbagError("unavailable", `The sign-in provider's keys cannot be fetched (${rootCause(error)}).`);
    });
    // An ID token may have the same audience, but has no scope. Entra's tokens name a scope without its URL.
    const granted = `${payload.scope ?? payload.scp ?? ""}`.split(/[ ,]/).filter(Boolean);
    const needed = this.settings.POSTBAG_OIDC_MCP_SCOPE;
    if (!granted.some((scope) => !needed || needed === scope || needed.endsWith(`/${scope}`)))
      throw refuse(needed ? `it lacks the scope ${needed}` : "it has no scope");
    return payload;
  }
}
