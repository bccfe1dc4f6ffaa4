// The admin's first page, in Chromium: trouble comes first, with its cure, and goes once it is mended.

import { rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { grant } from "../../accounts/grants.ts";
import { startReportingBot } from "../../bots/reporting.ts";
import { modelsOf } from "../../cli/context.ts";
import { Settings } from "../../core/settings.ts";
import { addFolderSource, addTenantSource } from "../../indexer/ingest/imports/sources.ts";
import { makeDue } from "../../indexer/ingest/imports/store.ts";
import { SearchEngine } from "../../indexer/retrieval/search/engine.ts";
import { recordPromotion, registerAdapter } from "../../models/registry.ts";
import { acquireRun, cancelRun, queueRun } from "../../trainer/runs/store.ts";
import { startSlack } from "../stand-ins/slack.ts";
import { fitFor } from "../support/adapters.ts";
import { quietLog, SERVICE_TOKEN, serveApi, startApi } from "../support/api.ts";
import { archiveWith } from "../support/archive.ts";
import { launchBrowser, signedIn } from "../support/browser.ts";
import { eml, folderWith } from "../support/files.ts";
import { SMALLEST_MODEL } from "../support/smallest-model.ts";
import { VENDORS, workTenants } from "../support/tenants.ts";

vi.setConfig({ testTimeout: 180_000, hookTimeout: 180_000 });

const HOUR_MS = 3_600_000;
const CALM = "Nothing is broken";

let api;
let browser;
let admin;
beforeAll(async () => {
  api = await startApi();
  for (const service of ["worker", "trainer"]) await api.presence.mark(service, "test", HOUR_MS);
  await api.call("owen", "POST", "/v1/ask", { question: "Which colour is the oven?" });
  browser = await launchBrowser();
  admin = await signedIn(browser, api, "admin");
});
afterAll(async () => {
  await browser?.close();
  api.stop();
});
afterEach(() => expect(admin.faults).toEqual([]));

async function trouble(title, { page } = admin) {
  const card = page.getByRole("article").filter({ has: page.getByRole("heading", { name: title }) });
  return card.innerText();
}

test("with nothing wrong, it names the live model and the next step", async () => {
  await admin.shown(CALM);
  await admin.shown("The live model is scripted, with prompts alone");
  await admin.shown("opt some mailboxes in");
  await admin.inspect("overview");
});

test("with search, model and worker down, the first screen has their cures and no other advice", async () => {
  const { engine } = api.archive;
  api.archive.engine = new SearchEngine({ url: "http://127.0.0.1:2", index: "none" });
  api.model.down = true;
  await api.presence.clear("worker", "test");
  await admin.shown("3 things need your attention");
  expect(await trouble("Search is down")).toMatch(/postbag up.*MEILI_URL/);
  expect(await trouble("The model is down")).toMatch(/postbag up.*MODEL_URL/);
  expect(await trouble("The worker is not running")).toContain("postbag up");
  expect(await admin.page.locator("main").innerText()).not.toMatch(/`|Next step|opt some/);
  const { y, height } = await admin.page.getByRole("region", { name: "Trouble" }).boundingBox();
  expect(y + height).toBeLessThan(admin.page.viewportSize().height);
  await admin.inspect("overview-down");

  api.archive.engine = engine;
  api.model.down = false;
  await api.presence.mark("worker", "test", HOUR_MS);
  await admin.shown(CALM);
});

test("a failing source is named with its error", async () => {
  const folder = folderWith({ "1.eml": eml({ subject: "Watched" }) });
  const id = await addFolderSource(api.db, folder, { mailbox: "owen", everySeconds: 3600 });
  await api.work();
  rmSync(folder, { recursive: true });
  await makeDue(api.db, id);
  await workTenants(api);
  const { error } = (await api.call("admin", "GET", "/v1/admin/imports")).body.imports.find((each) => each.id === id);
  expect(await trouble(`The source ${folder} fails`)).toContain(error.replaceAll("`", ""));
  await admin.inspect("overview-source");
  await api.call("admin", "DELETE", `/v1/admin/imports/${id}`);
  await admin.shown(CALM);
});

test("a bot's bad token is named, and so is a bot that has stopped", async () => {
  const slack = await startSlack({});
  const address = { url: api.url, serviceToken: SERVICE_TOKEN, deadlineSeconds: 30 };
  const start = (given) =>
    startReportingBot("slack", Settings.parse({ ...slack.settings, ...given }), address, quietLog);
  await expect(start({ SLACK_BOT_TOKEN: "xoxb-wrong" })).rejects.toThrow("SLACK_BOT_TOKEN");
  const text = await trouble("The Slack bot cannot connect");
  expect(text).toMatch(/did not accept SLACK_BOT_TOKEN.*Copy it again/);
  expect(text).not.toContain("xoxb-wrong");

  const stop = await start();
  await admin.shown(CALM);
  await stop();
  expect(await trouble("The Slack bot has stopped")).toContain("postbag up");
  await slack.stop();
  await api.presence.mark("slack", "test", HOUR_MS);
  await admin.shown(CALM);
});

test("a run whose trainer has stopped is named, and leads to its page", async () => {
  const { id } = await queueRun(api.db, { preset: "smoke" }, "admin@corp.example");
  await acquireRun(api.db);
  expect((await api.call("admin", "GET", "/v1/admin/troubles")).body.troubles).toEqual([]);

  await api.db
    .updateTable("runs")
    .set({ due_at: Date.now() - 1 })
    .execute();
  await api.presence.clear("trainer", "test");
  await admin.shown("One thing needs your attention");
  await admin.page.getByRole("link", { name: `Go to run ${id}` }).waitFor();
  expect(await trouble(`Run ${id} stands still`)).toMatch(/postbag up.*goes on from its last step/);
  await cancelRun(api.db, id);
  await admin.shown("The trainer is not running");
  await api.presence.mark("trainer", "test", HOUR_MS);
});

test("a trained model is named, and so is one that had to give way to the base model", async () => {
  const fit = await fitFor(api.db, "scripted");
  await registerAdapter(api.db, { name: "run-1", run: 1, fit, rejectionReason: null });
  await recordPromotion(api.db, "run-1");
  await admin.shown("The live model is run-1, which is scripted trained on your mail");

  await api.db.updateTable("adapters").set({ base_model: "another" }).execute();
  expect(await trouble("The base model answers in place of run-1")).toMatch(/trained for another.*Train a new one/s);
});

async function emptyInstall(given = {}) {
  const world = await archiveWith({}, { MODEL_URL: api.model.url, ...given });
  await world.archive.engine.create();
  const empty = await serveApi(world, modelsOf(world), { admin: null });
  for (const service of ["worker", "trainer"]) await empty.presence.mark(service, "test", HOUR_MS);
  const first = await signedIn(browser, empty, "admin", { colorScheme: "dark" });
  onTestFinished(() => first.page.context().close().then(empty.stop));
  return { ...first, world };
}

test("an empty install says how to bring mail in", async () => {
  const first = await emptyInstall();
  await first.shown("Upload a mail file, or add a source");
  await first.inspect("overview-empty");
});

test.each([
  ["microsoft", "Outlook"],
  ["google", "Gmail"],
])("a %s tenant's unreadable mailbox is counted, and its mail opens in %s", async (vendor, program) => {
  const company = await VENDORS[vendor]();
  onTestFinished(() => company.stop());
  company.addUser("admin@corp.example").deliver(eml({ subject: "Kiln" }));
  company.addUser("bo@corp.example").refusal = 403;
  const first = await emptyInstall(company.settings);
  const { page, world } = first;
  await addTenantSource(world.db, world.importer.vault, world.settings, { app: company.app, everySeconds: 300 });
  await workTenants(world);
  expect(await trouble(/^A mailbox of .* cannot be read$/, first)).toContain("Go to Mailboxes");

  await grant(world.db, "admin@corp.example", "admin@corp.example");
  const { id } = await world.db.selectFrom("messages").select("id").executeTakeFirstOrThrow();
  await page.evaluate(`location.hash = "/mail/${id}"`);
  const link = page.getByRole("link", { name: `Open in ${program}` });
  expect([await link.getAttribute("href"), await link.getAttribute("rel")]).toEqual([
    expect.stringMatching(/^https:/),
    "noreferrer",
  ]);
  await first.inspect(`mail-${vendor}`);
});

test("an untrained small model is named", async () => {
  const first = await emptyInstall({ POSTBAG_MODEL: SMALLEST_MODEL });
  expect(await trouble("A small model answers untrained", first)).toMatch(/SmolLM2-135M.*POSTBAG_MODEL/s);
  await first.inspect("overview-untrained");
});

test("every admin page says who is signed in, and axe-core finds nothing on it", async () => {
  const { page, goTo, inspect } = admin;
  const names = await page.getByRole("navigation", { name: "Admin" }).getByRole("link").allInnerTexts();
  expect(names).toContain("Audit log");
  for (const name of names) {
    await goTo(name);
    await page.getByRole("heading", { name, level: 1 }).waitFor();
    expect(await page.getByRole("banner").innerText()).toContain("admin@corp.example");
    await inspect(`admin-${name.replace(" ", "-")}`);
  }
  await goTo("New conversation");
  await admin.shown("Being an admin gives you none");
});
