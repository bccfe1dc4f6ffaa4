import { readFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { startApi } from "../support/api.ts";
import { reviewingWith } from "../support/reviewing.ts";

vi.setConfig({ testTimeout: 180_000 });

let api;
let ui;
let page;
let answerId;
beforeAll(async () => {
  api = await startApi();
  await api.db
    .insertInto("training_mailboxes")
    .values({ mailbox_id: api.ids.owen, opted_in: 0, split: "train" })
    .execute();
  ui = await reviewingWith(api);
  page = ui.page;
  await ui.admin("PUT", "grants/admin@corp.example/owen");
});
afterAll(() => ui?.stop());
afterEach(() => expect(ui.faults).toEqual([]));

const ask = async (question) => (await api.call("owen", "POST", "/v1/ask", { question })).body.id;
const optIn = (optedIn) => ui.admin("PUT", "mailboxes/owen/training", { optedIn });

async function optOutAndIn() {
  await optIn(false);
  await ui.shown("its mailbox is not opted in");
  await optIn(true);
}

test("an open page follows a vote from being cast to being checked, and says when no trainer runs", async () => {
  await ui.open("votes");
  await ui.shown("Nobody has voted");
  answerId = await ask("How much is the oven deposit?");
  await api.call("owen", "PUT", `/v1/answers/${answerId}/feedback`, { vote: "down", correction: "$9,999" });
  await ui.shown("its mailbox is not opted in");
  await optIn(true);
  await ui.shown("Waits for the trainer, which is not running");
  await ui.startTrainer();
  await ui.shown("no mail supports the correction");
});

test("a correction is shown with who made it, its supporting mail and that mail's sender", async () => {
  await ui.press("Correct");
  await page.getByLabel("The right answer").fill("$4,200");
  await ui.checkPage("votes-editing");
  api.model.script("Confirmed [1]");
  await ui.press("Save");
  await ui.shown("In training");
  expect(await page.locator("tbody").innerText()).toMatch(
    /The asker's correction: \$9,999\s+Correction by admin@corp.example: \$4,200\s+The deposit for the oven is \$4,200.*\s+Ann Lee/,
  );
  await ui.checkPage("votes");
});

test("a correction and a rejection outlast an opt-out, and each can be undone", async () => {
  await optOutAndIn();
  await ui.shown("In training");
  await ui.press("Reject");
  await ui.shown("Rejected");
  await optOutAndIn();
  await ui.shown("Rejected");
  await ui.press("Restore");
  await ui.shown("In training");
  await ui.press("Undo the correction");
  await ui.shown("no mail supports the correction");
});

test("a correction from a stale page shows the colleague's, and is saved by a second press", async () => {
  await ui.press("Correct");
  await page.getByLabel("The right answer").fill("$1");
  await ui.admin("PUT", `tasks/${answerId}`, { answer: "4200 dollars" });
  await ui.press("Save");
  await ui.shown("has changed since you opened it");
  await ui.shown("Correction by admin@corp.example: 4200 dollars");
  await ui.press("Save");
  await ui.shown("Correction by admin@corp.example: $1");
});

test("a task that no run would train on is not said to be in training", async () => {
  await api.call("owen", "PUT", `/v1/answers/${answerId}/feedback`, { vote: "down" });
  await ui.shown("Not used: a 👎 without a correction needs");
  expect((await ui.admin("GET", "runs/next")).body.tasks).toBe(0);

  api.model.script("$4,200 [1]");
  const upvoted = await ask("How much was the deposit for the oven?");
  await api.call("owen", "PUT", `/v1/answers/${upvoted}/feedback`, { vote: "up" });
  await ui.shown("In training");
  expect((await ui.admin("GET", "runs/next")).body.tasks).toBe(1);
  await api.db.updateTable("training_mailboxes").set({ split: "validation" }).execute();
  await ui.shown("Not trained on, but used to choose the best checkpoint");
  expect(await page.getByText("In training").count()).toBe(0);
});

test("an unanswered question stays text, and cannot become a formula", async () => {
  await ask('=HYPERLINK("x") <b>kiln</b>');
  await ui.open("unanswered");
  await ui.shown("<b>kiln</b>");
  await ui.checkPage("unanswered");
  const [download] = await Promise.all([page.waitForEvent("download"), ui.press("Export CSV")]);
  expect(readFileSync(await download.path(), "utf8")).toContain(`,"'=HYPERLINK(""x"") <b>kiln</b>"`);
  await ui.shown("Exported 2 rows.");
});
