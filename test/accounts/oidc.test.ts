import { discoverAuthorizationServerMetadata, UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { generateKeyPair } from "jose";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { addMember, listGroups } from "../../accounts/groups.ts";
import { offboard } from "../../accounts/leavers.ts";
import { addUser, issueToken, revokeCredentials, userByEmail } from "../../accounts/users.ts";
import { Settings } from "../../core/settings.ts";
import { SERVICE_TOKEN, startApi } from "../support/api.ts";
import { OIDC_SETTINGS, startProvider, visit } from "../support/oidc.ts";

const verified = (name, more = {}) => ({ email: `${name}@corp.example`, email_verified: true, ...more });
const accounts = { owen: verified("Owen") };

let api;
let provider;
beforeAll(async () => {
  api = await startApi({
    ...OIDC_SETTINGS,
    POSTBAG_OIDC_ADMIN_GROUP: "Postbag Admins",
    POSTBAG_OIDC_DOMAINS: "@Corp.example",
    POSTBAG_OIDC_MCP_SCOPE: "mail",
  });
  provider = await startProvider(api, accounts, { entra: true });
});
afterAll(() => [api.stop(), provider.stop()]);

function set(settings) {
  const before = { ...api.settings };
  Object.assign(api.settings, settings);
  onTestFinished(() => Object.assign(api.settings, before, { POSTBAG_OIDC_MCP_AUDIENCE: undefined }));
}
const get = async (path, cookie, csrf = "") =>
  (await api.call("", "GET", path, undefined, { cookie, "x-csrf-token": csrf })).body;

async function signIn(claims, to = "") {
  accounts.someone = claims;
  const start = `${api.url}/console/oidc/start?${new URLSearchParams({ to })}`;
  const { url, cookie } = await visit(start, "someone", ({ pathname }) => pathname === "/console/");
  const { email, admin, csrfToken } = await get("/console/session", cookie);
  const { mailboxes } = await get("/v1/me", cookie, csrfToken);
  return { url: url.href, email, admin, mailboxes, refusal: (await get("/console/sign-in", cookie)).refusal };
}

test("a provider that is down is named, and is used as soon as it is back", async () => {
  provider.down = true;
  expect((await signIn(verified("owen"))).refusal).toMatch(/provider cannot be used.*POSTBAG_OIDC_ISSUER/);
  expect((await api.call("owen", "GET", "/v1/me")).status).toBe(200);
  provider.down = false;
  expect(await signIn(verified("OWEN"))).toMatchObject({
    email: "owen@corp.example",
    mailboxes: ["owen"],
    refusal: null,
  });
});

test("the issuer must be https, except on loopback", () => {
  const accepts = (POSTBAG_OIDC_ISSUER) => Settings.safeParse({ POSTBAG_OIDC_ISSUER }).success;
  expect(["https://id.example", "http://id.example", "http://localhost.example"].map(accepts)).toEqual([
    true,
    false,
    false,
  ]);
});

test.each([
  ["#/answers/7", "#/answers/7"],
  ["https://other.example", ""],
  ["//other.example", ""],
  ["#/sign-in/a-code", ""],
])("from %s, the browser comes back to the web app", async (to, fragment) => {
  expect((await signIn(verified("owen"), to)).url).toBe(`${api.url}/console/${fragment}`);
});

test.each([
  [{ email: "zoe@corp.example", email_verified: false }, /has not verified that zoe@corp.example/],
  [{ email: "zoe@corp.example" }, /has not verified/],
  [{ email: "zoe@corp.example", xms_edov: "0" }, /has not verified/],
  [{ email: "zoe@corp.example", email_verified: false, preferred_username: "zoe@corp.example" }, /has not verified/],
  [
    { email: "zoe@corp.example", email_verified: false, preferred_username: "eve@corp.example", jti: "ID.x" },
    /has not verified/,
  ],
  [{ upn: "zoe@corp.example" }, /no address in the claim "email"/],
  [{ email: "guest@notcorp.example", email_verified: true }, /has no Postbag account yet/],
])("the claims %j get no session", async (claims, reason) => {
  expect(await signIn(claims)).toMatchObject({ email: undefined, refusal: expect.stringMatching(reason) });
  expect(await userByEmail(api.db, "guest@notcorp.example")).toBeUndefined();
});

test.each([
  ["Entra", { xms_edov: true }],
  ["Entra, as a digit", { xms_edov: "1" }],
  [
    "Okta, for someone from Active Directory",
    { email_verified: false, preferred_username: "Zoe@corp.example", jti: "ID.x" },
  ],
])("an address is vouched for by %s", async (_, claims) => {
  expect((await signIn({ email: "zoe@corp.example", ...claims })).email).toBe("zoe@corp.example");
});

test("an address may be in a claim that the admin chose", async () => {
  set({ POSTBAG_OIDC_EMAIL_CLAIM: "upn", POSTBAG_OIDC_GROUPS_CLAIM: "roles" });
  const session = await signIn({ email: "zoe@corp.example", upn: "it@corp.example", roles: "Postbag Admins" });
  expect(session).toMatchObject({ email: "it@corp.example", admin: true });
});

test("a callback counts only once, and only in the browser that set out", async () => {
  const toCallback = () =>
    visit(`${api.url}/console/oidc/start`, "owen", ({ pathname }) => pathname.endsWith("callback"));
  const [mine, other] = [await toCallback(), await toCallback()];
  async function signsIn({ url }, cookie) {
    const { headers } = await fetch(url, { redirect: "manual", headers: { cookie } });
    return headers.getSetCookie().some((line) => /SameSite=Strict/.test(line));
  }
  const outcomes = [];
  for (const cookie of ["", other.cookie, mine.cookie, mine.cookie]) outcomes.push(await signsIn(mine, cookie));
  expect(outcomes).toEqual([false, false, true, false]);
});

test("groups and admin rights follow the claims, and what an admin gave by hand stays", async () => {
  const ann = (...groups) => signIn(verified("ann", groups.length ? { groups } : {}));
  expect(await ann("Bakery Team", "Postbag Admins", "?")).toMatchObject({ admin: true, mailboxes: [] });
  await grant(api.db, "group:bakery-team", "owen");
  await addMember(api.db, "payroll", "ann@corp.example");
  expect(await ann("Bakery Team", "postbag-admins")).toMatchObject({ admin: false, mailboxes: ["owen"] });
  expect(await ann()).toMatchObject({ admin: false, mailboxes: [] });
  const groups = (await listGroups(api.db)).filter(({ members }) => members.includes("ann@corp.example"));
  expect(groups.map(({ name }) => name)).toEqual(["payroll"]);
  expect((await signIn(verified("admin"))).admin).toBe(true);
});

test.each([
  ["C++ Team", "C# Team"],
  ["North", "North!"],
  ["R D", "R-D"],
])("the claims %s and %s are two groups", async (first, second) => {
  await signIn(verified("cpp", { groups: [first] }));
  const [{ name }] = (await listGroups(api.db)).filter(({ members }) => members.includes("cpp@corp.example"));
  await grant(api.db, `group:${name}`, "owen");
  expect((await signIn(verified("sharp", { groups: [second] }))).mailboxes).toEqual([]);
  expect((await signIn(verified("sharp", { groups: [first.toUpperCase()] }))).mailboxes).toEqual(["owen"]);
});

function later(hours) {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, now: Date.now() + hours * 3_600_000 });
  onTestFinished(() => vi.useRealTimers());
}

test("what claims gave ends on tokens and in chat twelve hours after the provider last said so", async () => {
  const [email, claims] = ["kit@corp.example", verified("kit", { groups: ["Ovens", "Postbag Admins"] })];
  await signIn(claims);
  await grant(api.db, "group:ovens", "owen");
  await grant(api.db, email, "zoe");
  const ways = [[await issueToken(api.db, email)], [SERVICE_TOKEN, { "postbag-acting-for": email }]];
  async function rights() {
    const seen = [];
    for (const [token, headers] of ways) {
      const call = (method, path) => api.call(token, method, path, undefined, headers);
      const found = (await call("GET", "/v1/search?q=deposit")).body.results.length > 0;
      seen.push([
        (await call("GET", "/v1/me")).body.mailboxes,
        found,
        (await call("POST", "/v1/admin/console-link")).status,
      ]);
    }
    return seen;
  }
  later(11);
  expect(await rights()).toEqual(Array(2).fill([["owen", "zoe"], true, 200]));
  later(2);
  expect(await rights()).toEqual(Array(2).fill([["zoe"], false, 403]));
  const { jobs } = (await api.call(SERVICE_TOKEN, "POST", "/v1/bot/jobs/take", { platform: "slack", working: [] }))
    .body;
  expect(jobs.map(({ payload }) => payload)).toMatchObject([
    { recipient: email, text: expect.stringMatching(/leaving out owen\..*Sign in again/) },
  ]);
  await signIn(claims);
  expect(await rights()).toEqual(Array(2).fill([["owen", "zoe"], true, 200]));
});

test("a deactivated user is not let in, whatever their groups", async () => {
  await addUser(api.db, { email: "gone@corp.example", active: false });
  expect((await signIn(verified("gone", { groups: ["Postbag Admins"] }))).refusal).toMatch(/is deactivated/);
  expect(await userByEmail(api.db, "gone@corp.example")).toMatchObject({ admin: 0, deactivated: 1 });
});

describe("an MCP client", () => {
  const status = async (token, path = "/mcp") => (await api.call(token, "GET", path)).status;
  /** What /mcp answers to a GET from someone whom it admits. */
  const ADMITTED = 405;

  test("is refused a token that is not the provider's, for this Postbag, in date and with the scope", async () => {
    const good = verified("zoe", { aud: `${api.url}/mcp`, scope: "mail" });
    const faults = [
      { aud: "https://other.example" },
      { iss: "https://other.example" },
      { exp: 1 },
      { exp: undefined },
      { scope: "other" },
    ];
    for (const fault of faults)
      expect(await status(await provider.sign({ ...good, ...fault })), JSON.stringify(fault)).toBe(401);
    expect(await status(await provider.sign(good, (await generateKeyPair("RS256")).privateKey))).toBe(401);
    expect(await status(await provider.sign({ ...good, email_verified: false }))).toBe(403);
    expect(await status(await provider.sign({ ...good, email: "nobody@corp.example" }))).toBe(403);
    expect([await status(await provider.sign(good)), await status("zoe")]).toEqual([ADMITTED, ADMITTED]);
    expect(await status(await provider.sign(good), "/v1/me")).toBe(401);
  });

  test("may bring a token in Entra's or Okta's form, but no ID token", async () => {
    set({ POSTBAG_OIDC_MCP_AUDIENCE: "postbag", POSTBAG_OIDC_MCP_SCOPE: "https://postbag.corp.example/mcp/mail" });
    const statusWith = async (claims) => status(await provider.sign(verified("zoe", { aud: "postbag", ...claims })));
    expect([await statusWith({ scp: "other mail" }), await statusWith({ scp: ["openid", "mail"] })]).toEqual([
      ADMITTED,
      ADMITTED,
    ]);
    api.settings.POSTBAG_OIDC_MCP_SCOPE = undefined;
    expect(await statusWith({})).toBe(401);
  });

  const tokenOf = (name, claims) => provider.sign(verified(name, { aud: `${api.url}/mcp`, scope: "mail", ...claims }));

  test("has the groups of the latest token that states them", async () => {
    await signIn(verified("lou", { groups: ["Kilns", "Postbag Admins"] }));
    await grant(api.db, "group:kilns", "owen");
    const own = await issueToken(api.db, "lou@corp.example");
    async function rightsAfter(token) {
      expect(await status(await token)).toBe(ADMITTED);
      const { mailboxes, admin } = (await api.call(own, "GET", "/v1/me")).body;
      return [mailboxes, admin];
    }
    const older = await tokenOf("lou", { groups: ["Kilns", "Postbag Admins"] });
    expect(await rightsAfter(tokenOf("lou", {}))).toEqual([["owen"], true]);
    expect(await rightsAfter(tokenOf("lou", { groups: [] }))).toEqual([[], false]);
    expect(await rightsAfter(older)).toEqual([[], false]);
    later(20);
    expect(await rightsAfter(tokenOf("lou", { groups: ["Kilns"] }))).toEqual([["owen"], false]);
  });

  test.each([
    ["revoke-tokens", (email) => revokeCredentials(api.db, email)],
    [
      "a deactivation that was undone",
      (email) => offboard(api.db, email).then(() => addUser(api.db, { email, active: true })),
    ],
  ])("needs a new token after %s", async (_, end) => {
    await api.db.deleteFrom("users").where("email", "=", "max@corp.example").execute();
    await addUser(api.db, { email: "max@corp.example" });
    const before = await tokenOf("max", {});
    await end("max@corp.example");
    later(0.01);
    expect([await status(before), await status(await tokenOf("max", {}))]).toEqual([401, ADMITTED]);
  });

  test("is sent straight to a provider that says that it does PKCE", async () => {
    const other = await startApi(OIDC_SETTINGS);
    const plain = await startProvider(other, accounts);
    onTestFinished(() => [other.stop(), plain.stop()]);
    const { body } = await other.call("", "GET", "/.well-known/oauth-protected-resource/mcp");
    expect(body.authorization_servers).toEqual([other.settings.POSTBAG_OIDC_ISSUER]);
  });

  test("finds the provider, signs in there and reads that person's mail, until they leave", async () => {
    const [kept, redirectUrl] = [{}, "http://127.0.0.1/never-opened"];
    const authProvider = {
      redirectUrl,
      clientMetadata: {
        redirect_uris: [redirectUrl],
        grant_types: ["authorization_code", "refresh_token"],
        token_endpoint_auth_method: "none",
      },
      clientInformation: () => kept.client,
      saveClientInformation: (client) => Object.assign(kept, { client }),
      tokens: () => kept.tokens,
      saveTokens: (tokens) => Object.assign(kept, { tokens }),
      codeVerifier: () => kept.verifier,
      saveCodeVerifier: (verifier) => Object.assign(kept, { verifier }),
      redirectToAuthorization: (start) => Object.assign(kept, { start }),
    };
    const transport = () => new StreamableHTTPClientTransport(new URL("/mcp", api.url), { authProvider });
    const [client, first] = [new Client({ name: "test", version: "1" }), transport()];
    await expect(client.connect(first)).rejects.toThrow(UnauthorizedError);
    const { url } = await visit(kept.start, "owen", ({ href }) => href.startsWith(redirectUrl));
    await first.finishAuth(url.searchParams.get("code"));
    await client.connect(transport());
    // A strict client goes on only if PKCE is in the metadata, and stays signed in only with a refresh token.
    const [server] = (await get("/.well-known/oauth-protected-resource/mcp", "")).authorization_servers;
    expect(await discoverAuthorizationServerMetadata(server)).toMatchObject({
      issuer: server,
      code_challenge_methods_supported: ["S256"],
    });
    expect(kept.tokens.refresh_token).toEqual(expect.any(String));
    onTestFinished(() => client.close());

    const search = async (query) =>
      (await client.callTool({ name: "search", arguments: { query } })).structuredContent.results;
    expect(await search("deposit")).toMatchObject([{ subject: "Oven deposit" }]);
    expect(await search("salary")).toEqual([]);
    await offboard(api.db, "owen@corp.example");
    await expect(search("deposit")).rejects.toThrow(/deactivated/);
  });
});
