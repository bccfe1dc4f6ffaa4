// The Mailboxes page in a real browser. The test plays the worker, so that it can look at the page between steps.
import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { takeUpPart } from "../../indexer/ingest/imports/run.ts";
import { queueImport } from "../../indexer/ingest/imports/store.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { startGoogle } from "../stand-ins/google.ts";
import { startMicrosoft } from "../stand-ins/microsoft.ts";
import { startApi } from "../support/api.ts";
import { launchBrowser, signedIn } from "../support/browser.ts";
import { eml, folderWith, mboxOf } from "../support/files.ts";
import { populate, workTenants } from "../support/tenants.ts";

const options = { timeout: 240_000 };
let [api, browser, admin, microsoft, google] = [];

beforeAll(async () => {
  [microsoft, google, browser] = await Promise.all([startMicrosoft(), startGoogle(), launchBrowser()]);
  api = await startApi({ ...microsoft.settings, ...google.settings, POSTBAG_MAX_UPLOAD_MB: "2" });
  admin = await signedIn(browser, api, "admin");
  await admin.goTo("Mailboxes");
});
afterEach(() => expect(admin.faults).toEqual([]));
afterAll(async () => {
  await browser.close();
  for (const each of [api, microsoft, google]) each.stop();
});

const fileWith = (name, content) => join(folderWith({ [name]: content }), name);
const field = (label) => admin.page.getByLabel(label).filter({ visible: true });
const importRow = (text) =>
  admin.page.getByRole("row").filter({ has: admin.page.locator("[data-label=From]", { hasText: text }) });
const mailboxRow = (name) =>
  admin.page.getByRole("row").filter({ has: admin.page.getByRole("link", { name, exact: true }) });
const cellIs = (row, label, pattern) => row.locator(`[data-label="${label}"]`).filter({ hasText: pattern }).waitFor();

async function uploadFile(path) {
  await field("Mail file").and(admin.page.locator("input")).setInputFiles(path);
  await admin.press("Upload");
}

test("an admin uploads a file, grants the new mailbox, holds it and exports from it", options, async () => {
  const { page, press, shown, inspect } = admin;
  await press("Upload a mail file");
  await shown("of up to 2 MB");
  const large = fileWith("large.mbox", "");
  truncateSync(large, 2_000_001);
  await uploadFile(large);
  await shown("large.mbox is larger than the limit of 2 MB.");
  await uploadFile(fileWith("notes.txt", "Buy flour."));
  await shown("notes.txt is not a mail file.");
  await field("Let that owner").check();
  await uploadFile(fileWith("Ida #1 & co.mbox", mboxOf([eml({ subject: "Kiln" }), eml({ subject: "Lorry" })])));
  await shown("“Owner's address” is missing");
  await inspect("mailboxes-upload");

  await field("Owner's address").fill("ida@corp.example");
  const sending = new Promise((resolve) => page.route(/uploads\?/, resolve, { times: 1 }));
  await press("Upload");
  await page.getByRole("progressbar").waitFor();
  await (await sending).continue();
  await cellIs(mailboxRow("Ida #1 & co"), "Mails", /^0Incomplete.*not finished yet/);
  await api.work();
  await api.index();
  await cellIs(mailboxRow("Ida #1 & co"), "Mails", /^2$/);

  await page.getByRole("link", { name: "Ida #1 & co" }).click();
  await page.getByRole("button", { name: "Revoke the grant of Ida #1 & co to ida@corp.example" }).waitFor();
  await shown("first grant the mailbox to yourself");
  await field("Who").selectOption("admin@corp.example");
  await press("Grant");
  await field("Format").selectOption("mbox");
  const downloads = [];
  page.on("download", (download) => downloads.push(download));
  for (const [query, said] of [
    ["granite", "No mail matches, so nothing was saved."],
    ["kiln", "Your browser is saving 1 mail."],
    ["", "Your browser is saving 2 mails."],
  ]) {
    await field("Query").fill(query);
    await press("Export");
    await shown(said);
  }
  await expect.poll(() => downloads.length, { timeout: 60_000 }).toBe(2);
  const subjects = async (file) =>
    readFileSync(await file.path(), "utf8")
      .match(/^subject: .*/gim)
      .sort();
  expect(await Promise.all(downloads.map(subjects))).toEqual([["subject: Kiln"], ["subject: Kiln", "subject: Lorry"]]);
  // The browser has fetched the file itself, and no script has held it. The link is no use without the session.
  expect([downloads[1].url(), downloads[1].suggestedFilename()]).toEqual([
    expect.stringMatching(/^http:/),
    "Ida #1 & co.mbox",
  ]);
  expect((await fetch(downloads[1].url())).status).toBe(401);
  expect((await page.request.get(downloads[1].url().replace(/csrf=./, "csrf="))).status()).toBe(403);

  await field("Reason").fill("Case 12");
  await press("Place a hold");
  await shown("On hold: Case 12");
  expect((await api.call("admin", "DELETE", `/v1/admin/mailboxes/${encodeURIComponent("Ida #1 & co")}`)).status).toBe(
    409,
  );
  await shown("It cannot be deleted while it is on hold.");
  await inspect("mailbox");
  await press("Lift the hold Case 12");
  await admin.gone("On hold: Case 12");
});

test("a mailbox is given a retention period, and is deleted once its name has been typed", options, async () => {
  const { page, press, shown, inspect } = admin;
  await field("Days").fill("30");
  const [dialog] = await Promise.all([page.waitForEvent("dialog"), press("Set the period")]);
  expect(dialog.message()).toContain("This would delete 2 mails of Ida #1 & co");
  await shown("Mail is deleted once it is 30 days old.");
  await field("Days").fill("");
  await press("Set the period");
  await shown("Mail is kept forever.");

  await field("Type its name").fill("Ida");
  await press("Delete the mailbox");
  await shown("That is not its name, so nothing was deleted.");
  await inspect("mailbox-deleting");
  await field("Type its name").fill("Ida #1 & co");
  await press("Delete the mailbox");
  await mailboxRow("zoe").waitFor();
  expect((await listMailboxes(api.db)).map(({ name }) => name)).toEqual(["owen", "zoe"]);
});

test("an upload stays in view on other pages, holds up a reload, and can be cancelled", options, async () => {
  const { page, press, shown, goTo, inspect } = admin;
  const tray = page.getByRole("region", { name: "Uploads" });
  const holdsUpReload = () => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
  /** Returns the request, which is held until the test lets it go. */
  async function uploadAndLeave(name, content) {
    const sending = new Promise((resolve) => page.route(/uploads\?/, resolve, { times: 1 }));
    await goTo("Mailboxes");
    await press("Upload a mail file");
    await uploadFile(fileWith(name, content));
    const request = await sending;
    await goTo("People");
    await shown("Grants");
    return request;
  }
  const good = await uploadAndLeave("kim.mbox", mboxOf([eml({ subject: "Glaze" })]));
  await tray.getByRole("progressbar").waitFor();
  expect(await holdsUpReload()).toBe(true);
  await inspect("upload-elsewhere");
  await good.continue();
  await shown("It has arrived.");
  expect(await holdsUpReload()).toBe(false);

  await (await uploadAndLeave("notes.txt", "Buy flour.")).continue();
  await tray.getByText("notes.txt is not a mail file.").waitFor();
  await uploadAndLeave("lee.mbox", mboxOf([eml({})]));
  await press("Cancel the upload of lee.mbox");
  await shown("The upload was cancelled.");
  for (const name of ["kim.mbox", "notes.txt", "lee.mbox"]) await press(`Dismiss ${name}`);
  await tray.waitFor({ state: "detached" });
  await api.work();
  expect((await listMailboxes(api.db)).map(({ name }) => name)).toEqual(["kim", "owen", "zoe"]);
  await goTo("Mailboxes");
});

test("lifting a mailbox's last hold, or confirming a restore, says how much mail would expire", options, async () => {
  const { page, press, shown, gone, inspect } = admin;
  const questions = [];
  page.on("dialog", (dialog) => questions.push(dialog.message()));
  await api.store(folderWith({ a: eml({ subject: "a" }), b: eml({ subject: "b" }) }), "old");
  await api.index();
  for (const hold of ["Case 1", "Case 2"])
    await api.call("admin", "PUT", "/v1/admin/mailboxes/old/keeping", { hold, retentionDays: 30 });
  await page.getByRole("link", { name: "old", exact: true }).click();
  await shown("On hold: Case 2");
  await inspect("mailbox-holds");
  for (const hold of ["Case 2", "Case 1"]) {
    await press(`Lift the hold ${hold}`);
    await gone(`On hold: ${hold}`);
  }
  const wouldExpire = "This would delete 2 mails of old, and cannot be undone. Go on?";
  expect(questions).toEqual(["Lift the hold “Case 2” on old?", "Lift the hold “Case 1” on old?", wouldExpire]);

  await api.db.updateTable("archive").set({ unconfirmed_restore: "Holds may have been undone." }).execute();
  await admin.goTo("Mailboxes");
  await shown("Holds may have been undone.");
  await inspect("mailboxes-restore");
  await press("Confirm the restore");
  await gone("A restore is not confirmed");
  expect(questions.slice(4)).toEqual([wouldExpire]);
});

test("an open page shows an import that starts elsewhere, and ends on its count", options, async () => {
  await cellIs(mailboxRow("zoe"), "Mails", /^1$/);
  await api.store(
    folderWith({ a: eml({ subject: "a" }), b: eml({ subject: "b" }), c: eml({ subject: "c" }) }),
    "elsewhere",
  );
  await api.index();
  await cellIs(mailboxRow("elsewhere"), "Mails", /^3$/);
  await cellIs(admin.page.getByRole("row").filter({ hasText: "elsewhere" }), "State", /^Done$/);
});

test("after Retry, files count as failing until they have been read", options, async () => {
  const { page, press, shown, gone, inspect } = admin;
  const folder = folderWith({ a: eml({}), "torn-b": "torn", "torn-c": "torn" });
  await api.store(folder, "torn");
  await press(`Failures of ${folder}`);
  await shown("torn-c");
  await press(`Retry ${folder}`);
  await shown("It is being read, so this list may still change.");
  await cellIs(importRow(folder), "Failed", /^2$/);
  expect(await page.locator("main").innerText()).toMatch(/torn-b.*torn-c/s);

  writeFileSync(join(folder, "torn-b"), eml({ subject: "b" }));
  await api.work();
  await gone("torn-b");
  await cellIs(importRow(folder), "State", /Read, with failures/);
  expect(await page.getByText("torn-c").count()).toBe(1);
  await inspect("mailboxes-failures");

  writeFileSync(join(folder, "torn-c"), eml({ subject: "c" }));
  await press(`Retry ${folder}`);
  await cellIs(importRow(folder), "State", /Reading/);
  await api.work();
  await shown("Nothing fails any more.");
});

test("a paused or cancelled import leaves a mailbox that says that it is incomplete", options, async () => {
  const folder = folderWith({ a: eml({ subject: "a" }), b: eml({ subject: "b" }) });
  const plan = await planImport(folder, { mailbox: "half" });
  await queueImport(api.db, { ...plan, parts: ["a", "b"].map((file) => ({ ...plan.parts[0], files: [file] })) });
  await takeUpPart(api.importer);
  await admin.press(`Pause ${folder}`);
  await cellIs(mailboxRow("half"), "Mails", /^1.*Incomplete.*is paused/);
  expect(await takeUpPart(api.importer)).toBe(false);
  await admin.press(`Cancel ${folder}`);
  await cellIs(mailboxRow("half"), "Mails", /^1.*Incomplete.*was cancelled/);

  await api.store(folder, "half");
  await api.index();
  await cellIs(mailboxRow("half"), "Mails", /^2$/);
});

test("a tenant is connected, paused and resumed, and keeps its credentials meanwhile", options, async () => {
  const { press, shown, inspect } = admin;
  const origin = "Microsoft 365: corp.onmicrosoft.com";
  populate(microsoft, 2, 3);
  microsoft.users[1].refusal = 403;
  microsoft.permissions.delete("Mail.Read");
  await press("Connect Microsoft 365");
  await field("Tenant id").fill(microsoft.app.tenant);
  await field("Client id").fill(microsoft.app.clientId);
  await field("Client secret").fill(microsoft.app.clientSecret);
  await field("Folders to leave out").fill("Private, orders,");
  await press("Connect");
  await shown("The app lacks the permission Mail.Read");
  await inspect("mailboxes-microsoft");
  microsoft.permissions.add("Mail.Read");
  await press("Connect");
  await shown(`${origin} has been added`);
  await workTenants(api);
  await shown("1 of its mailboxes cannot be read.");

  await press(`Pause ${origin}`);
  await shown("still lose their access");
  await inspect("mailboxes-paused");
  microsoft.users[1].refusal = undefined;
  await press(`Resume ${origin}`);
  await cellIs(importRow(origin), "State", /Reading/);
  await workTenants(api);
  await cellIs(importRow(origin), "State", /^Up to date$/);
  await cellIs(mailboxRow("p1@corp.example"), "Mails", /^2( |$)/);

  const [dialog] = await Promise.all([admin.page.waitForEvent("dialog"), press(`Remove ${origin}`)]);
  expect(dialog.message()).toMatch(/for good\? Its credentials are deleted\..*use Pause/);
  await importRow(origin).waitFor({ state: "hidden" });
});

test("Google Workspace takes its key as a file, and a long list of mailboxes can be searched", options, async () => {
  const { page, press, shown, inspect } = admin;
  for (let at = 0; at < 26; at++) google.addUser(`g${at}@corp.example`);
  await press("Connect Google Workspace");
  await field("An admin's address").fill(google.app.admin);
  await field("Service account's key").setInputFiles(fileWith("client.json", '{"web": {}}'));
  await press("Connect");
  await shown("client.json is not a service account's JSON key.");
  await field("Service account's key").setInputFiles(fileWith("key.json", `\uFEFF${JSON.stringify(google.app.key)}`));
  await press("Connect");
  await shown("Google Workspace: corp.example has been added");
  await workTenants(api);
  await field("Find a mailbox").fill("G25");
  await mailboxRow("g25@corp.example").waitFor();
  expect(await page.locator("[data-label=Mailbox]").count()).toBe(1);

  await press("Connect an IMAP account");
  await field("Server").fill("imap://127.0.0.1:2");
  await field("User name").fill("ann@corp.example");
  await field("Password").fill("secret");
  await press("Connect");
  await shown("Only imaps:// on port 993");
  await inspect("mailboxes-imap");
});
