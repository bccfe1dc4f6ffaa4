// The pages of runs and episodes. The two runs are real, on a tiny model with scripted replies.
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { labelledPairs } from "../../trainer/evaluation/judge/labels.ts";
import { allPairs } from "../../trainer/feedback/preference/pairs.ts";
import { serveApi } from "../support/api.ts";
import { linkFor, openPage } from "../support/browser.ts";
import { DEPOTS, improvingPolicy } from "../support/depots.ts";
import { reviewingWith } from "../support/reviewing.ts";
import { trainingWith } from "../support/training.ts";

vi.setConfig({ testTimeout: 700_000 });
/** The first run may have to install the gradient worker. */
const A_RUN = { timeout: 600_000 };

let world;
let api;
let ui;
let page;
beforeAll(async () => {
  world = await trainingWith({ TRAIN_PROMOTION: "approve" });
  // With a fixed seed, and every other sample right, a run has a group of mixed outcome whatever the luck.
  let samples = 0;
  world.vllm.policy = (call) => improvingPolicy({ ...call, seed: call.seed && samples++ });
  api = await serveApi(world, world.models, { admin: null });
  ui = await reviewingWith(api, { openRunParts: async () => world.parts });
  page = ui.page;
  await page.route("**/v1/admin/runs", (route) => {
    const asked = route.request().postDataJSON();
    return route.continue(asked ? { postData: { ...asked, seed: 1 } } : {});
  });
});
afterAll(async () => {
  await ui?.stop();
  world.vllm.stop();
});
afterEach(() => expect(ui.faults).toEqual([]));

const live = async () => (await world.models.registry()).live;
const outcomeOf = async (run) => (await ui.admin("GET", `runs/${run}`)).body.outcome;
const mainText = () => page.locator("main").innerText();

async function startRun() {
  await ui.open("runs");
  await page.locator("select[name=preset]").selectOption("smoke");
  await ui.press("Start a run");
  await page.waitForURL(/#\/run\/\d/);
}

test("before any run, the pages say what one would have and take", async () => {
  await ui.open("runs");
  await ui.shown("no run yet");
  await page.locator("select[name=preset]").selectOption("smoke");
  await ui.shown(/It takes about \d+ minutes? with the smoke preset/);
  await ui.shown("To measure with: 4 validation and 8 test questions");
  await ui.checkPage("runs-ready");
  await ui.open("episodes");
  await ui.shown("start a run");
});

test("under approve, a run that passes waits, and an open Episodes page fills by itself", async () => {
  await startRun();
  await ui.shown("It is waiting for the trainer");
  const other = await openPage(page.context().browser(), api.url);
  await other.page.goto(await linkFor(api, "admin"));
  await other.page.getByRole("link", { name: "Episodes", exact: true }).click();
  await other.page.getByText("no attempts yet").waitFor();

  // The trainer waits here, before its first step, until the page has shown a time.
  const { launcher } = world.parts;
  const timeShown = ui.shown(/about \d+ min left/);
  world.parts.launcher = () => timeShown.then(launcher);
  await ui.startTrainer();
  await page.getByText("it is not live until you promote it").waitFor(A_RUN);
  expect(await live()).toBe("base");
  await other.page.getByText("Newly right").first().waitFor();
  await other.page.getByRole("columnheader", { name: "Right attempts" }).waitFor();
  await other.page.context().close();
});

test("a run's page opens with a sentence and a table in percent, and shows examples only to a reviewer", async () => {
  expect(await page.getByRole("status").innerText()).toMatch(/^run-1 gets 100% of 8 test questions right, .* got 25%/);
  expect(await page.getByRole("table", { name: "Before and after" }).innerText()).toMatch(
    /Right\s+25%\s+100%\s+Wrong\s+0%\s+0%\s+“I don't know”\s+75%\s+0%\s+The model's time\s+[\d.]+ s\s+[\d.]+ s/,
  );
  await ui.shown("Hidden from you");
  expect(await mainText()).not.toMatch(/spare|\bvan\b/);

  for (const depot of DEPOTS) await ui.admin("PUT", `users/admin@corp.example/reviews/${depot}`);
  const examples = page.getByRole("row", { name: /Which is the spare .* I don't know\. (Van \d+) \1 Newly right/ });
  await expect.poll(() => examples.count(), { timeout: 30_000 }).toBe(3);
  await ui.checkPage("run");
});

test("each chart says how to read it, and only those of validation have the untrained model's level", async () => {
  await page.getByText("More measures").click();
  const charts = await page.locator(".charts article").all();
  const withLevel = [];
  for (const chart of charts) {
    expect((await chart.locator("p").innerText()).length).toBeGreaterThan(40);
    if (await chart.getByText("Untrained model", { exact: true }).count())
      withLevel.push(await chart.locator("h3").innerText());
  }
  expect(charts.length).toBeGreaterThan(8);
  expect(withLevel).toEqual(["Answers to the validation questions", "Right minus wrong"]);
  await ui.checkPage("run-measures");
});

test("the headline follows promotion and rollback", async () => {
  await ui.press("Promote");
  await ui.shown(", and it is live");
  expect([await live(), await outcomeOf(1)]).toEqual(["run-1", expect.stringContaining("passed the gate and is live")]);
  await ui.press("Roll back");
  await ui.shown("it is not live until you promote it");
  expect([await live(), await outcomeOf(1)]).toEqual(["base", expect.stringContaining("waits for an admin")]);
});

test("under auto, a run that passes goes live, and a stale Roll back takes out no other model", async () => {
  world.settings.TRAIN_PROMOTION = "auto";
  await startRun();
  await page.getByText(", and it is live").waitFor(A_RUN);
  expect(await live()).toBe("run-2");

  // A colleague promotes another adapter while the press is on its way.
  await page.route("**/rollback", (route) => world.models.promote("run-1").then(() => route.continue()), { times: 1 });
  await ui.press("Roll back");
  await ui.shown("Nothing was rolled back: run-1 is live now, and not run-2.");
  expect(await live()).toBe("run-1");
  await ui.open("runs");
  await ui.shown(/run-2, from step \d+, has passed the gate, but run-1 is live now/);
  await ui.checkPage("runs");
});

const attempt = (number) => page.getByRole("article", { name: `Attempt ${number}` });
const rewardShown = async () => Number((await attempt(1).locator("header").innerText()).match(/Reward (\S+)/)[1]);

test("an episode reads as a conversation", async () => {
  await ui.stopTrainer();
  await ui.open("episodes/1");
  const link = page.locator(`tr:has-text("Yes") a:has-text("spare")`).first();
  await link.waitFor();
  await ui.checkPage("episodes");
  await link.click();
  await ui.shown(/Answers “Van \d+ \[\d\]”/, attempt(1));
  await ui.shown("Answers “I don't know”", attempt(4));
  await ui.checkPage("group");
  for (const summary of await page.locator("main summary").all()) await summary.click();
  await ui.shown("The answer is right, or wrong");
  expect(await mainText()).not.toMatch(/[{}]/);
  await ui.checkPage("group-opened");
});

test("each verdict has its own control and can be undone, and the reward follows without a trainer", async () => {
  const judged = await rewardShown();
  expect(judged).toBeGreaterThan(1);
  await ui.press("Mark unsupported", attempt(1));
  await ui.shown("Unsupported, overruling “supported”");
  await attempt(1).getByRole("button", { name: "Mark wrong" }).waitFor();
  expect([(await rewardShown()) < -1, await labelledPairs(world.db)]).toEqual([true, []]);
  await ui.press("Undo unsupported", attempt(1));
  await attempt(1).getByRole("button", { name: "Mark unsupported" }).waitFor();

  await ui.press("Mark wrong", attempt(1));
  await ui.shown("Wrong, overruling “right”");
  expect(await attempt(1).locator("header").innerText()).toMatch(/Wrong\s+Reward -/);
  expect(await labelledPairs(world.db)).toMatchObject([{ question: expect.stringContaining("spare"), right: false }]);
  await ui.press("Undo wrong", attempt(1));
  await attempt(1).getByRole("button", { name: "Mark wrong" }).waitFor();
  expect([await rewardShown(), await labelledPairs(world.db)]).toEqual([judged, []]);
});

test("a choice between two attempts is made and taken back", async () => {
  await ui.press("This is better than…", attempt(1));
  await ui.press("Worse than Attempt 1", attempt(4));
  await ui.shown("Preferred to Attempt 4");
  expect(await allPairs(world.db)).toHaveLength(1);
  await ui.press("Undo the preference to Attempt 4");
  await page.getByText("Preferred to").waitFor({ state: "detached" });
  expect(await allPairs(world.db)).toEqual([]);
});

test("an admin who reviews no mailbox sees an episode's figures, and neither its text nor its controls", async () => {
  for (const depot of DEPOTS) await ui.admin("DELETE", `users/admin@corp.example/reviews/${depot}`);
  await ui.shown("shown only with a grant");
  expect(await mainText()).not.toMatch(/spare|\bvan\b/);
  expect([await rewardShown(), await page.locator("main button").count()]).toEqual([expect.closeTo(1.4, 0), 0]);
});

test("the headline follows an opt-out, which retires the adapter", async () => {
  await ui.open("run/1");
  await ui.shown(", and it is live");
  for (const depot of DEPOTS) await ui.admin("PUT", `mailboxes/${depot}/training`, { optedIn: false });
  await ui.shown("but it can no longer be used");
  await ui.shown("a mailbox that it trained on has opted out");
  expect(await page.locator("main button").count()).toBe(0);
});
