import { expect } from "vitest";
import { jobsOf } from "../../cli/context.ts";
import { startTrainer } from "../../trainer/service.ts";
import { quietLog } from "./api.ts";
import { accessibilityFaults, launchBrowser, linkFor, openPage, screenshots } from "./browser.ts";

/** The admin, signed in to the built web app in Chromium, and a trainer that can be started and stopped. */
export async function reviewingWith(api, trainerParts = {}) {
  const [browser, jobs] = [await launchBrowser(), await jobsOf(api)];
  const { page, faults } = await openPage(browser, api.url);
  await page.goto(await linkFor(api, "admin"));
  await page.getByRole("navigation").first().waitFor();
  const { archive, settings, models, presence } = api;
  let stopWork;

  async function stopTrainer() {
    await stopWork?.();
    stopWork = undefined;
    await presence.clear("trainer", "test");
  }
  return {
    page,
    faults,
    open: (place) => page.goto(`${api.url}/console/#/${place}`),
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).first().click(),
    shown: (text, within = page) => within.getByText(text).first().waitFor(),
    admin: (method, path, body) => api.call("admin", method, `/v1/admin/${path}`, body),
    async checkPage(name) {
      await screenshots(page, name);
      expect(await accessibilityFaults(page), name).toEqual([]);
    },
    async startTrainer() {
      await presence.mark("trainer", "test", 3_600_000);
      stopWork ??= await startTrainer({ archive, jobs, settings, models, log: quietLog, ...trainerParts });
    },
    stopTrainer,
    async stop() {
      await browser.close();
      await stopTrainer();
      jobs.redis.disconnect();
      api.stop();
    },
  };
}
