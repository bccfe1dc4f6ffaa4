// Signing in through a real OpenID provider, in a real browser.
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { offboard } from "../../accounts/leavers.ts";
import { startApi } from "../support/api.ts";
import { accessibilityFaults, linkFor, openPage, screenshots } from "../support/browser.ts";
import { OIDC_SETTINGS, startProvider } from "../support/oidc.ts";
import { debianProgram } from "../support/tools.ts";

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

const ACCOUNTS = {
  owen: { email: "owen@corp.example", email_verified: true },
  ida: { email: "ida@corp.example", email_verified: true, groups: ["Postbag Admins", "IT"] },
  guest: { email: "guest@other.example", email_verified: true },
};
/** The provider is at `localhost`, and no other name resolves. */
const ARGS = [
  "--disable-gpu",
  "--disable-background-networking",
  "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

let api;
let provider;
let browser;
beforeAll(async () => {
  api = await startApi({ ...OIDC_SETTINGS, POSTBAG_OIDC_ADMIN_GROUP: "Postbag Admins" });
  provider = await startProvider(api, ACCOUNTS);
  browser = await chromium.launch({ executablePath: await debianProgram("chromium", "chromium"), args: ARGS });
});
afterAll(async () => {
  await browser.close();
  provider.stop();
  api.stop();
});

async function open(url) {
  const { page, faults } = await openPage(browser, api.url);
  onTestFinished(async () => {
    await page.close();
    expect(faults.filter((fault) => !fault.startsWith(api.settings.POSTBAG_OIDC_ISSUER))).toEqual([]);
  });
  await page.goto(url);
  return page;
}

async function signIn(page, account, button = "Continue") {
  await page.getByRole("link", { name: "Sign in with your company account" }).click();
  await page.getByLabel("Account").fill(account);
  await page.getByRole("button", { name: button }).click();
}
const signedInAs = (page, name) => page.getByRole("banner").getByText(`${name}@corp.example`).waitFor();

test("a newcomer in the admins' group signs in as an admin, and is in the groups of their claims", async () => {
  const page = await open(`${api.url}/console/#/people`);
  await signIn(page, "ida");
  await signedInAs(page, "ida");
  await page.getByRole("button", { name: "Take ida@corp.example out of it" }).waitFor();
  expect(page.url()).toBe(`${api.url}/console/#/people`);
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByText("You are signed out").waitFor();
  await page.reload();
  await page.getByRole("link", { name: "Sign in with your company account" }).waitFor();
});

test("an employee signs in from the root and asks their own mail, until they leave", async () => {
  const page = await open(api.url);
  await signIn(page, "owen");
  await signedInAs(page, "owen");
  expect(await page.getByRole("link", { name: "People" }).count()).toBe(0);
  api.model.script({ answer: "$4,200", sources: [1] });
  await page.getByRole("textbox").first().fill("How much is the oven deposit?");
  await page.keyboard.press("Enter");
  await page.getByText("Oven deposit", { exact: true }).first().waitFor();

  await offboard(api.db, "owen@corp.example");
  await page.reload();
  // The provider still has its own session, and asks nothing.
  await page.getByRole("link", { name: "Sign in with your company account" }).click();
  await page.getByRole("alert").getByText("The Postbag account of owen@corp.example is deactivated.").waitFor();
});

test.each([
  ["guest", "Continue", "guest@other.example has no Postbag account yet. Ask an admin to add it."],
  ["", "Cancel", "The provider did not sign you in (access_denied)."],
])("whoever is turned back is told why: %s %s", async (account, button, reason) => {
  const page = await open(api.url);
  await signIn(page, account, button);
  expect(await page.getByRole("alert").innerText()).toBe(reason);
  await screenshots(page, `sign-in-${button}`);
  expect(await accessibilityFaults(page)).toEqual([]);
});

test("a one-time link works beside the provider", async () => {
  const page = await open(await linkFor(api, "zoe"));
  await signedInAs(page, "zoe");
  expect(page.url()).not.toContain("sign-in");
});
