// A real OpenID provider on loopback. Its name is `localhost`, so that a browser takes it for another site than the API.
import { once } from "node:events";
import express from "express";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import Provider from "oidc-provider";

const LOGIN_PAGE = `<!doctype html><title>Provider</title><form method="post">
<label>Account <input name="account"></label><button>Continue</button><button name="cancel" value="1">Cancel</button></form>`;

/**
 * Points the API's settings at a new provider. `accounts` holds each person's claims, and may be changed at any time. As
 * `entra`, it requires PKCE without saying so. It gives a refresh token only for `offline_access`.
 */
export async function startProvider({ settings, url }, accounts, { entra = false } = {}) {
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://localhost:${server.address().port}`;
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const provider = new Provider(issuer, {
    clients: [{ client_id: "postbag", client_secret: "a secret", redirect_uris: [`${url}/console/oidc/callback`] }],
    jwks: { keys: [{ ...(await exportJWK(privateKey)), kid: "one" }] },
    cookies: { keys: ["for the tests"] },
    claims: {
      email: ["email", "email_verified", "xms_edov"],
      profile: ["groups", "roles", "upn", "preferred_username", "jti"],
    },
    scopes: ["openid", "mail", "offline_access"],
    pkce: { required: () => true },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, RefreshToken: 600, Session: 600 },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId, ...accounts[accountId] }) }),
    extraTokenClaims: (_context, { accountId }) => accounts[accountId],
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: "mail", accessTokenFormat: "jwt" }) },
    },
  });

  provider.use(async (context, next) => {
    await next();
    if (entra && context.oidc?.route === "discovery") delete context.body.code_challenge_methods_supported;
  });

  async function logIn(request, response) {
    const { account: accountId, cancel } = request.body;
    if (cancel) return provider.interactionFinished(request, response, { error: "access_denied" });
    const { client_id: clientId, scope, resource } = (await provider.interactionDetails(request, response)).params;
    const grant = new provider.Grant({ accountId, clientId });
    if (resource) grant.addResourceScope(resource, scope);
    grant.addOIDCScope(scope);
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }
  const controls = { down: false };
  app.use((request, _response, next) => (controls.down ? request.socket.destroy() : next()));
  app.get("/interaction/:id", (_request, response) => response.send(LOGIN_PAGE));
  app.post("/interaction/:id", express.urlencoded(), logIn);
  app.use(provider.callback());
  Object.assign(settings, { POSTBAG_PUBLIC_URL: url, POSTBAG_OIDC_ISSUER: issuer });

  return Object.assign(controls, {
    /** A token as this provider would sign it, or as `key` would. */
    sign: (claims, key = privateKey) =>
      new SignJWT({
        iss: issuer,
        iat: Math.floor(Date.now() / 1000),
        exp: Math.floor(Date.now() / 1000) + 600,
        ...claims,
      })
        .setProtectedHeader({ alg: "RS256", kid: "one" })
        .sign(key),
    stop: () => server.close().closeAllConnections(),
  });
}

/** What `startApi` needs, besides the issuer that `startProvider` fills in. */
export const OIDC_SETTINGS = {
  POSTBAG_OIDC_ISSUER: "http://localhost",
  POSTBAG_OIDC_CLIENT_ID: "postbag",
  POSTBAG_OIDC_CLIENT_SECRET: "a secret",
};

/** Goes through the provider's login as a browser would, up to the first URL that `isEnd` accepts. */
export async function visit(start, account, isEnd) {
  const cookies = new Map();
  const cookie = () => [...cookies.values()].join("; ");
  let url = new URL(start);
  while (!isEnd(url)) {
    const form = url.pathname.startsWith("/interaction") && { method: "POST", body: new URLSearchParams({ account }) };
    const response = await fetch(url, { redirect: "manual", headers: { cookie: cookie() }, ...form });
    for (const [pair] of response.headers.getSetCookie().map((line) => line.split(";")))
      cookies.set(pair.split("=")[0], pair);
    if (!response.headers.has("location"))
      throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
    url = new URL(response.headers.get("location"), url);
  }
  return { url, cookie: cookie() };
}
