// Signing in to the web app, and what an employee may reach there, in Chromium.
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { addUser } from "../../accounts/users.ts";
import { ROUTES } from "../../api/app.ts";
import { startApi } from "../support/api.ts";
import { accessibilityFaults, launchBrowser, linkFor, openPage, screenshots, signedIn } from "../support/browser.ts";
import { OIDC_SETTINGS } from "../support/oidc.ts";

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

const ADMIN_PAGES = "mailboxes people votes unanswered golden runs run/1 episodes group/1 audit".split(" ");

let api;
let browser;
let page;
let faults;
let press;
let shown;
let inspect;
beforeAll(async () => {
  api = await startApi();
  await addUser(api.db, { email: "marit@corp.example" });
  browser = await launchBrowser();
  ({ page, faults, press, shown, inspect } = await signedIn(browser, api, "marit"));
});
afterAll(async () => {
  await browser?.close();
  api.stop();
});
afterEach(() => expect(faults).toEqual([]));

const heading = (name) => page.getByRole("heading", { name, level: 1, exact: true }).waitFor();

test("the root leads to the sign-in page, and a link signs in once", async () => {
  const { page } = await openPage(browser, api.url);
  await page.goto(api.url);
  await page.getByText("You sign in with a link").waitFor();
  expect(await page.getByRole("link", { name: /Sign in/ }).count()).toBe(0);
  expect(await accessibilityFaults(page)).toEqual([]);

  const link = await linkFor(api, "owen");
  await page.goto(link);
  await page.getByRole("banner").getByText("owen@corp.example").waitFor();
  expect([page.url(), await page.evaluate("document.cookie")]).toEqual([`${api.url}/console/#/`, ""]);

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByText("You are signed out").waitFor();
  await page.reload();
  await page.getByText("You are not signed in").waitFor();
  await page.goto(link);
  await page.getByRole("alert").getByText("That link is used").waitFor();
  await page.context().close();
});

test("with OpenID set up, the sign-in page offers it, and names the page to come back to", async () => {
  const other = await startApi({ ...OIDC_SETTINGS, POSTBAG_PUBLIC_URL: api.url });
  const { page } = await openPage(browser, other.url);
  await page.goto(`${other.url}/console/#/answer/7`);
  const link = page.getByRole("link", { name: "Sign in with your company account" });
  expect(await link.getAttribute("href")).toMatch(/\?to=%23%2Fanswer%2F7$/);
  await screenshots(page, "sign-in");
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.context().close();
  other.stop();
});

test("a used link leaves a valid session alone", async () => {
  const link = await linkFor(api, "marit");
  await page.goto(link);
  await shown("You have no mailbox yet");
  await page.goto("about:blank");
  await page.goto(link);
  await shown("That link is used or too old. You are still signed in as marit@corp.example.");
  await inspect("used-link");
});

test("someone without a mailbox requests one, and it appears as soon as it is granted", async () => {
  await press("Request my mailbox");
  await shown("The admins have your request");
  await grant(api.db, "marit@corp.example", "zoe");
  await shown("Answers come from 1 mail in the mailbox zoe");
});

test("what was typed waits for its writer's next session, and is not shown to another", async () => {
  const box = page.getByRole("textbox", { name: "Question" });
  await box.fill("What is my sal");
  for (const [who, text] of Object.entries({ owen: "", marit: "What is my sal" })) {
    await page.goto(await linkFor(api, who));
    await page.getByRole("banner").getByText(`${who}@corp.example`).waitFor();
    expect(await box.inputValue()).toBe(text);
  }
});

test("an employee sees and reaches no admin page or route", async () => {
  const entries = await page.getByRole("navigation").getByRole("link").allInnerTexts();
  expect(entries).toEqual(["New conversation", "Search", "Daily brief", "Watches", "Past answers"]);
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  for (const name of ADMIN_PAGES) {
    await page.goto(`${api.url}/console/#/${name}`);
    await heading("This page is for admins");
    await page.getByRole("link", { name: "Go to the start page" }).click();
    await heading("What do you want to know?");
  }
  expect(asked.filter((url) => url.includes("/admin/"))).toEqual([]);

  const routes = ROUTES.filter(({ access }) => access !== "user").map(({ method, path }) => [method, path]);
  const statuses = await page.evaluate(async (routes) => {
    const headers = { "x-csrf-token": (await (await fetch("session")).json()).csrfToken };
    const found = {};
    for (const [method, path] of [["get", "/v1/me"], ...routes])
      found[`${method} ${path}`] = (await fetch(path.replace(/[{}]/g, ""), { method, headers })).status;
    return found;
  }, routes);
  expect(routes.length).toBeGreaterThan(40);
  expect(Object.entries(statuses).filter(([, status]) => status !== 403)).toEqual([["get /v1/me", 200]]);
});

test("someone who is deactivated is signed out at their next request", async () => {
  await api.call("admin", "POST", "/v1/admin/users", { email: "marit@corp.example", active: false });
  await page.evaluate("location.hash = '/answers'");
  await shown("You are signed out");
});
