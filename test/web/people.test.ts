import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { addMember, deleteGroup } from "../../accounts/groups.ts";
import { addUser, listUsers, userByEmail } from "../../accounts/users.ts";
import { startApi } from "../support/api.ts";
import { launchBrowser, openPage, signedIn } from "../support/browser.ts";
import { workbookOf } from "../support/spreadsheets.ts";

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

let api;
let browser;
let admin;
let page;
beforeAll(async () => {
  api = await startApi();
  browser = await launchBrowser();
  admin = await signedIn(browser, api, "admin");
  page = admin.page;
  await admin.goTo("People");
});
afterAll(async () => {
  await browser.close();
  api.stop();
});
afterEach(() => expect(admin.faults).toEqual([]));

const rowOf = (name) =>
  page.getByRole("row").filter({ has: page.locator("td:first-child", { hasText: `${name}@corp.example` }) });
const manage = (name) =>
  rowOf(name)
    .locator("details")
    .evaluate((details) => Object.assign(details, { open: true }).open);
const pressFor = (name, label) => manage(name).then(() => rowOf(name).getByRole("button", { name: label }).click());
const stored = (name) => userByEmail(api.db, `${name}@corp.example`);

async function add(email) {
  await page.getByRole("textbox", { name: "Address" }).fill(email);
  await admin.press("Add user");
}

test("adding an admin's address demotes nobody, even on a page that does not know of them yet", async () => {
  await admin.press("Add a user");
  await add(" Admin@corp.example");
  await admin.shown("admin@corp.example is a user already, so nothing was changed");
  await page.route("**/v1/admin/users", async (route) => {
    if (route.request().method() === "POST") await addUser(api.db, { email: "ida@corp.example", admin: true });
    await route.continue();
  });
  await add("ida@corp.example");
  await admin.shown("Added ida@corp.example");
  await page.unroute("**/v1/admin/users");
  expect([(await stored("admin")).admin, (await stored("ida")).admin]).toEqual([1, 1]);
});

test("the last admin is offered no way to lock herself out, and a stale page is refused", async () => {
  await manage("admin");
  await rowOf("admin").getByRole("button", { name: "Deactivate" }).waitFor();
  const stale = await (await api.call("admin", "GET", "/v1/admin/users")).body;
  await page.route("**/v1/admin/users", (route) =>
    route.request().method() === "GET" ? route.fulfill({ json: stale }) : route.continue(),
  );
  await addUser(api.db, { email: "ida@corp.example", admin: false });
  await pressFor("admin", "Deactivate");
  await admin.shown("admin@corp.example is the only admin. Make someone else an admin first.");
  await page.unroute("**/v1/admin/users");

  await rowOf("admin")
    .getByText(/^the only admin/)
    .waitFor();
  expect(await rowOf("admin").getByRole("button").allInnerTexts()).toEqual(["Sign-in link", "New token", "End tokens"]);
  expect(await stored("admin")).toMatchObject({ admin: 1, deactivated: 0 });
});

test("a role is changed, and a user is deactivated and activated, in their row", async () => {
  for (const [label, next] of [
    ["Make admin", "End admin rights"],
    ["End admin rights", "Make admin"],
    ["Deactivate", "Activate"],
  ]) {
    await pressFor("ida", label);
    await rowOf("ida").getByRole("button", { name: next, exact: true }).waitFor();
  }
  expect(await stored("ida")).toMatchObject({ admin: 0, deactivated: 1 });
});

test("a deactivated user is erased only after their address has been typed", async () => {
  await addUser(api.db, { email: "gone@corp.example", active: false });
  page.once("dialog", (dialog) => dialog.accept("ida@corp.example"));
  await pressFor("gone", "Erase");
  await admin.shown("That is not the address, so nothing was deleted.");
  page.once("dialog", (dialog) => dialog.accept("gone@corp.example"));
  await pressFor("gone", "Erase");
  await rowOf("gone").waitFor({ state: "detached" });
  expect([await stored("gone"), await stored("ida")]).toEqual([undefined, expect.anything()]);
});

test("the forms start with nobody and no mailbox chosen, and a grant shows in the user's row", async () => {
  const chosen = () =>
    page
      .locator("select:is([name=who], [name=mailbox], [name=email])")
      .evaluateAll((all) => all.map(({ value }) => value));
  expect(await chosen()).toEqual(["", "", ""]);
  await admin.press("Grant");
  await addUser(api.db, { email: "ida@corp.example", active: true });
  await page.getByLabel("Who").selectOption("ida@corp.example");
  await page.locator("select[name=mailbox]").selectOption("zoe");
  await admin.press("Grant");
  await admin.shown("Granted ida@corp.example the right to read zoe.");
  await rowOf("ida").getByRole("button", { name: "Revoke the grant of zoe to ida@corp.example" }).waitFor();
  expect([await chosen(), (await listUsers(api.db)).flatMap(({ ways }) => ways).length]).toEqual([["", "", ""], 3]);
});

test("each way to a mailbox is shown on both pages, and only a grant of one's own can be revoked", async () => {
  await addMember(api.db, "sales", "ida@corp.example");
  for (const mailbox of ["owen", "zoe"]) await grant(api.db, "group:sales", mailbox);
  const revokes = () => rowOf("ida").getByRole("button", { name: /^Revoke/ });
  const ways = /owen\s*Through the group sales\s*zoe\s*Own grant\s*Through the group sales/;
  await rowOf("ida").filter({ hasText: ways }).waitFor();
  expect(await revokes().count()).toBe(1);
  await admin.inspect("people");

  await page.goto(`${api.url}/console/#/mailboxes/${api.ids.zoe}`);
  await page.getByRole("heading", { name: "Who can read it" }).waitFor();
  await rowOf("ida")
    .filter({ hasText: /Own grant\s*Through the group sales/ })
    .waitFor();
  const [dialog] = await Promise.all([page.waitForEvent("dialog"), revokes().click()]);
  expect(dialog.message()).toContain("They will still read it, through sales.");
  await revokes().waitFor({ state: "detached" });
  await admin.press("Revoke the grant of zoe to group:sales");
  await rowOf("ida").waitFor({ state: "detached" });
  await deleteGroup(api.db, "sales");
  await admin.goTo("People");
});

test("an admin is asked before granting herself a mailbox", async () => {
  await page.getByLabel("Who").selectOption("admin@corp.example");
  await page.locator("select[name=mailbox]").selectOption("zoe");
  const [dialog] = await Promise.all([page.waitForEvent("dialog"), admin.press("Grant")]);
  expect(dialog.message()).toMatch(/lets you read mail in zoe. The owner is told/);
  await admin.shown("Granted admin@corp.example the right to read zoe.");
});

test("a new token appears where its button was, is selected, and works", async () => {
  await pressFor("owen", "New token");
  const box = rowOf("owen").getByRole("textbox", { name: /new token of owen@corp.example/ });
  const token = await box.inputValue();
  expect(await rowOf("owen").getByRole("button", { name: "New token" }).count()).toBe(0);
  await expect
    .poll(() => box.evaluate((box) => box.matches(":focus") && box.selectionEnd - box.selectionStart))
    .toBe(token.length);
  expect((await api.call(token, "GET", "/v1/me")).body.email).toBe("owen@corp.example");
  await admin.inspect("people-token");
  await pressFor("owen", "Hide");
  await box.waitFor({ state: "detached" });
});

test("an admin's link signs an employee in, to no admin page", async () => {
  await pressFor("zoe", "Sign-in link");
  const link = await rowOf("zoe").getByRole("textbox").inputValue();
  const zoe = (await openPage(browser, api.url)).page;
  await zoe.goto(api.url + link.slice(link.indexOf("/console/")));
  await zoe.getByRole("banner").getByText("zoe@corp.example").waitFor();
  expect(await zoe.getByRole("link", { name: "People" }).count()).toBe(0);
  await zoe.close();
  await pressFor("zoe", "Hide");
});

test("a workbook of users is checked, its bad rows are named, and a second press imports it", async () => {
  async function check(rows) {
    const buffer = workbookOf({ Staff: [["Staff"], ["E-mail", "Mailbox", "Group"], ...rows] });
    await page
      .getByLabel("File of users", { exact: true })
      .setInputFiles({ name: "staff.xlsx", mimeType: "application/octet-stream", buffer });
    await admin.press("Check the file");
  }
  await admin.press("Upload a file of users");
  await check([["<b>ann</b>"], ["bo@corp.example", "nobody"]]);
  await admin.shown(
    /staff.xlsx has 2 bad rows.*row 3: "<b>ann<\/b>": must be an e-mail address.*row 4: there is no mailbox/s,
  );
  await admin.inspect("people-bad-rows");

  await check(Array.from({ length: 300 }, (_, at) => [`p${at}@corp.example`, at ? "" : "owen", "Everyone"]));
  await admin.shown("Nothing has been changed yet. New users: 300.");
  expect(await listUsers(api.db)).toHaveLength(4);
  await admin.press("Import");
  await admin.shown(/staff.xlsx is imported.*New users: 300/s);
  await admin.shown("300 members");
  await admin.shown("1–25 of 304");
  await page.getByRole("searchbox", { name: "Find a user" }).fill("OWEN");
  await rowOf("p1").first().waitFor({ state: "detached" });
  expect([await rowOf("owen").count(), await rowOf("p0").count()]).toEqual([1, 1]);
  await admin.inspect("people-imported");
});

test("the audit log is sentences, which can be filtered", async () => {
  await api.call("owen", "GET", "/v1/admin/users");
  await admin.goTo("Audit log");
  await admin.shown("admin@corp.example imported the users in staff.xlsx.");
  expect(await page.getByRole("table").innerText()).not.toMatch(/\/v1\/|POST|[{}]/);
  await admin.inspect("audit");

  const sentences = () => page.locator("td:first-child").allInnerTexts();
  async function filter(words, outcome) {
    await page.getByRole("searchbox", { name: "Words" }).fill(words);
    await page.getByLabel("Outcome").selectOption(outcome);
    await admin.press("Filter");
  }
  await filter("token owen", "Any");
  await expect.poll(sentences, { timeout: 60_000 }).toEqual(["admin@corp.example made a token for owen@corp.example."]);
  await filter("", "Refused");
  await expect
    .poll(sentences, { timeout: 60_000 })
    .toEqual(["owen@corp.example tried to open “List users and their grants”, but was refused."]);
});
