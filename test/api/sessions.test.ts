import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { addUser, revokeCredentials } from "../../accounts/users.ts";
import { ROUTES } from "../../api/app.ts";
import { SERVICE_TOKEN, startApi } from "../support/api.ts";

let api;
beforeAll(async () => {
  api = await startApi({ POSTBAG_PUBLIC_URL: "https://postbag.corp.example" });
});
afterAll(() => api.stop());
afterEach(() => vi.useRealTimers());

const AS_BOT = [SERVICE_TOKEN, "POST", "/v1/admin/console-link", {}, { "postbag-acting-for": "admin@corp.example" }];
const codeFrom = async (call = ["admin", "POST", "/v1/admin/console-link"]) =>
  (await api.call(...call)).body.url.split("/").at(-1);
const redeem = (code, headers = { "x-csrf-token": "" }) => api.call("", "POST", "/console/session", { code }, headers);

async function signIn(call) {
  const { body, headers } = await redeem(await codeFrom(call));
  const cookie = headers.get("set-cookie");
  const status = async (method, path, sent, csrf = body.csrfToken) =>
    (await api.call("", method, path, sent, { cookie: cookie.split(";")[0], "x-csrf-token": csrf })).status;
  return { cookie, status, session: body, headers: { cookie: cookie.split(";")[0], "x-csrf-token": body.csrfToken } };
}

test("the cookie is closed to scripts and other sites, and counts only with its CSRF token", async () => {
  const { cookie, status } = await signIn();
  expect(cookie).toMatch(/HttpOnly; Secure; SameSite=Strict/);
  const define = (csrf) => status("PUT", "/v1/admin/glossary/po", { meaning: "purchase order" }, csrf);
  expect([await define(""), await define("guess"), await define()]).toEqual([403, 403, 204]);
  expect((await api.call("", "GET", "/console/")).headers.get("content-security-policy")).toMatch(
    /^default-src 'none'/,
  );
});

test("a link is no cookie, needs a script, and runs out", async () => {
  const [code, { cookie }] = [await codeFrom(), await signIn()];
  const asCookie = { cookie: `${cookie.split("=")[0]}=${code}` };
  expect((await api.call("", "GET", "/console/session", undefined, asCookie)).status).toBe(401);
  expect((await redeem(code, {})).status).toBe(403);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 11 * 60_000 });
  expect((await redeem(code)).status).toBe(401);
});

test("a session that began in chat cannot make tokens or delete mail, not even by a link of its own", async () => {
  const { status } = await signIn(AS_BOT);
  expect(await status("GET", "/v1/admin/users")).toBe(200);
  expect(await status("POST", "/v1/admin/users/zoe@corp.example/tokens")).toBe(403);
  expect(await status("DELETE", "/v1/admin/mailboxes/zoe")).toBe(403);
  await status("POST", "/v1/admin/console-link");
  expect(
    await api.db
      .selectFrom("console_keys")
      .select("from_chat")
      .orderBy("expires_at")
      .where("kind", "=", "link")
      .execute(),
  ).toContainEqual({ from_chat: 1 });
});

test("the root leads to the web app", async () => {
  const { url, status } = await fetch(api.url);
  expect([url, status]).toEqual([`${api.url}/console/`, 200]);
});

test("an employee's session reaches their own mail, and no route of an admin or a bot", async () => {
  const { session, status } = await signIn(["owen", "POST", "/v1/me/console-link"]);
  expect(session).toMatchObject({ email: "owen@corp.example", admin: false });
  expect(await status("GET", "/v1/search?q=oven")).toBe(200);
  for (const { method, path } of [
    ...ROUTES.filter(({ access }) => access !== "user"),
    { method: "get", path: "/metrics" },
  ])
    expect(await status(method.toUpperCase(), path.replace(/[{}]/g, "")), path).toBe(403);
});

test("what was made with an admin's link ends with that admin's credentials, even after signing out", async () => {
  await addUser(api.db, { email: "zoe@corp.example", admin: true });
  const { session, status, headers } = await signIn(["zoe", "POST", "/v1/admin/users/owen@corp.example/console-link"]);
  expect([session.email, await status("GET", "/v1/me")]).toEqual(["owen@corp.example", 200]);
  const renewed = await signIn(["", "POST", "/v1/me/console-link", {}, headers]);
  await status("DELETE", "/console/session");
  await codeFrom();
  expect([await status("GET", "/v1/me"), await renewed.status("GET", "/v1/me")]).toEqual([401, 200]);
  await revokeCredentials(api.db, "zoe@corp.example");
  expect(await renewed.status("GET", "/v1/me")).toBe(401);
});

test("a session loses its admin rights with its user, and ends with their deactivation", async () => {
  const { session, status } = await signIn();
  expect(session.admin).toBe(true);
  await addUser(api.db, { email: "admin@corp.example", admin: false });
  expect([await status("GET", "/v1/me"), await status("GET", "/v1/admin/users")]).toEqual([200, 403]);
  await addUser(api.db, { email: "admin@corp.example", active: false });
  expect(await status("GET", "/v1/me")).toBe(401);
});
