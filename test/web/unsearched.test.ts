import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { planImport } from "../../indexer/ingest/imports/plan.ts";
import { queueImport } from "../../indexer/ingest/imports/store.ts";
import { startApi } from "../support/api.ts";
import { launchBrowser, screenshots, signedIn } from "../support/browser.ts";
import { chatWith } from "../support/chat.ts";
import { eml, folderWith } from "../support/files.ts";

vi.setConfig({ testTimeout: 180_000 });

const NOTE = "Not searched in owen: the mail that a running import has not read.";

let api;
beforeAll(async () => {
  api = await startApi();
  await queueImport(api.db, await planImport(folderWith({ "1.eml": eml({}) }), { mailbox: "owen" }));
});
afterAll(() => api.stop());

test("the web app says beside a total what was not searched", async ({ onTestFinished }) => {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const { page } = await signedIn(browser, api, "owen");
  await page.goto(page.url().replace(/#.*|$/, "#/search/q=oven&list=newest"));
  await page.getByText(NOTE).waitFor();
  expect(await page.getByText("1–3 of 3 matches").isVisible()).toBe(true);
  await screenshots(page, "search-incomplete");
});

test("and so does chat", async ({ onTestFinished }) => {
  const bot = await chatWith("slack", api);
  onTestFinished(() => bot.stop());
  expect((await bot.say("owen", "search exact oven")).text).toContain(`${NOTE}\n3 mails match:\n`);
});
