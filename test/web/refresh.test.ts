// How every page follows changes without a reload. The browser's clock is wound forward in place of waiting.
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { addUser } from "../../accounts/users.ts";
import { setConsent } from "../../trainer/consent.ts";
import { importGolden } from "../../trainer/evaluation/golden/store.ts";
import { startApi } from "../support/api.ts";
import { launchBrowser, signedIn } from "../support/browser.ts";

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

let api;
let browser;
let admin;
let page;
let golden;
const asked = [];
beforeAll(async () => {
  api = await startApi();
  await grant(api.db, "admin@corp.example", "owen");
  await setConsent(api.db, "owen", true);
  const [{ messageId }] = (await api.call("owen", "GET", "/v1/search?q=deposit")).body.results;
  golden = { id: "g", mailbox: "owen", question: "How much is the deposit?", answer: "$4,200", sources: [[messageId]] };
  await importGolden(api.db, [golden]);
  browser = await launchBrowser();
  admin = await signedIn(browser, api, "admin");
  ({ page } = admin);
  await page.clock.install();
  await page.reload();
  page.on("request", (request) => asked.push(new URL(request.url()).pathname));
});
afterAll(async () => {
  await browser?.close();
  api.stop();
});
afterEach(() => expect(admin.faults).toEqual([]));

/** Lets five half-minutes pass, and returns the paths that the page asked for in them. */
async function wait() {
  await page.waitForTimeout(500);
  asked.length = 0;
  for (let round = 0; round < 5; round++) {
    await page.clock.fastForward(30_000);
    await page.waitForTimeout(300);
  }
  return [...asked];
}

const setHidden = (hidden) =>
  page.evaluate((hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);

const auditEntries = async () => (await api.db.selectFrom("audit").select("id").execute()).length;

test("an open page shows someone else's change, and keeps what is being typed", async () => {
  await admin.goTo("People");
  await admin.press("Add a user");
  const field = page.getByRole("textbox", { name: "Address" }).first();
  await field.fill("half@typed");
  await addUser(api.db, { email: "newcomer@corp.example" });
  await admin.shown("newcomer@corp.example");
  expect([await field.inputValue(), await field.evaluate((field) => field.matches(":focus"))]).toEqual([
    "half@typed",
    true,
  ]);
});

test("a hidden tab asks for nothing, and catches up when it is shown", async () => {
  await setHidden(true);
  await addUser(api.db, { email: "meanwhile@corp.example" });
  expect(await wait()).toEqual([]);
  await setHidden(false);
  await admin.shown("meanwhile@corp.example");
});

test("on a phone a table is cards, with every action in view", async () => {
  await page.setViewportSize({ width: 390, height: 844 });
  const boxes = await page
    .locator("td :is(button, summary)")
    .evaluateAll((buttons) => buttons.map((button) => button.getBoundingClientRect().right));
  expect(boxes.length).toBeGreaterThan(4);
  expect(Math.max(...boxes)).toBeLessThanOrEqual(390);
  await page.setViewportSize({ width: 1280, height: 720 });
});

test("a page of reviewed text is refreshed without filling the audit log", async () => {
  await admin.goTo("Golden questions");
  await admin.shown(golden.question);
  const before = await auditEntries();
  expect(await wait()).toContain("/v1/admin/golden");
  expect(await auditEntries()).toBe(before);
});

test("a page holds still while something stored is edited", async () => {
  await admin.press("Edit");
  const field = page.getByRole("textbox", { name: "Question" }).and(page.locator("td *"));
  await field.fill("What was paid down?");
  expect(await wait()).toEqual([]);
  await admin.press("Cancel");
  expect(await wait()).toContain("/v1/admin/golden");
});

test("a search and a mail, which are audited and rate-limited, are not asked for again", async () => {
  await page.goto(`${api.url}/console/#/search/q=deposit`);
  await page.locator(".mails a").first().click();
  await page.getByRole("button", { name: "Download the original" }).waitFor();
  const before = await auditEntries();
  expect((await wait()).filter((path) => !["/v1/me", "/v1/conversations"].includes(path))).toEqual([]);
  expect(await auditEntries()).toBe(before);
});

test("an admin who is demoted loses the page that is open, and is not refused over and over", async () => {
  await admin.goTo("People");
  await admin.shown("newcomer@corp.example");
  await api.db.updateTable("users").set({ admin: 0 }).where("email", "=", "admin@corp.example").execute();
  await admin.shown("This page is for admins");
  expect(await page.getByRole("navigation", { name: "Admin" }).count()).toBe(0);
  expect((await wait()).filter((path) => path.startsWith("/v1/admin"))).toEqual([]);
});

test("a page says when the server is gone, and keeps what it showed", async () => {
  await admin.goTo("New conversation");
  await admin.shown("Answers come from");
  api.stop();
  await wait();
  await admin.shown("Postbag does not answer");
  await admin.shown("Answers come from");
});
