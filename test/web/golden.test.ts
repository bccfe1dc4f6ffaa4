import { readFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { limitsOf } from "../../agent/limits.ts";
import { listMailboxes } from "../../indexer/mailboxes.ts";
import { importGolden, listGolden } from "../../trainer/evaluation/golden/store.ts";
import { startApi } from "../support/api.ts";
import { reviewingWith } from "../support/reviewing.ts";

vi.setConfig({ testTimeout: 180_000 });

const DEPOSIT = "How much is the oven deposit?";

let api;
let ui;
let page;
beforeAll(async () => {
  api = await startApi();
  const { archive, db, settings, models } = api;
  const judge = { db, reader: { name: "scripted", agrees: async () => false } };
  ui = await reviewingWith(api, {
    openRunParts: async () => ({ settings, models, judge, agent: { archive, limits: limitsOf(settings) } }),
    connectTeacher: async () => ({ model: await models.base(), contextTokens: 16_000 }),
  });
  page = ui.page;
  await ui.startTrainer();
  await ui.admin("PUT", "grants/admin@corp.example/owen");
});
afterAll(() => ui?.stop());
afterEach(() => expect(ui.faults).toEqual([]));

/** A promise, and the function that resolves it. */
function gate() {
  const made = {};
  made.promise = new Promise((resolve) => Object.assign(made, { resolve }));
  return made;
}

const field = (label) => page.getByLabel(label, { exact: true });
const row = (text) => page.getByRole("row").filter({ hasText: text });
const stored = async () => (await listGolden(api.db)).map(({ question, answer }) => [question, answer]);

async function search({ words = "", only = "" }) {
  await field("Words").fill(words);
  await page.locator("select[name=only]").selectOption(only);
  await ui.press("Search");
}

async function checkFile(...rows) {
  const buffer = Buffer.from(["id,mailbox,question,answer,sources", ...rows].join("\n"));
  await field("File of questions").setInputFiles({ name: "questions.csv", mimeType: "text/csv", buffer });
  await ui.press("Check the file");
}

test("without golden questions, a checkup says what it needs", async () => {
  await ui.open("golden");
  await ui.shown("There are none yet");
  await ui.press("How good is it?");
  await ui.shown("There is no golden question to ask");
});

test("a question is added by picking its mail, after a warning if that does not support the answer", async () => {
  await ui.press("Add a question");
  await page.getByLabel("Words in the mail").fill("deposit");
  await ui.press("Find the mail");
  await field("Question").fill(DEPOSIT);
  await field("Answer").fill("$5,000");
  await page.getByRole("checkbox", { name: "Oven deposit" }).check();
  await ui.press("Add");
  await ui.shown("does not seem to support the answer");
  expect(await stored()).toEqual([]);
  await ui.checkPage("golden-adding");

  await field("Answer").fill("$4,200");
  await ui.press("Add");
  await ui.shown("The deposit for the oven is $4,200", row(DEPOSIT));
  expect(await stored()).toEqual([[DEPOSIT, "$4,200"]]);
  await page.getByText("There is no golden question to ask").waitFor({ state: "detached" });
});

test("the editor shows the passage, and saves an unsupported answer only at a second press", async () => {
  await row(DEPOSIT).getByRole("button", { name: "Edit" }).press("Enter");
  await field("Answer").fill("$9,999");
  await page.keyboard.press("Enter");
  await ui.shown("Not saved yet");
  await ui.shown("The deposit for the oven is $4,200", page.getByRole("table"));
  expect(await stored()).toEqual([[DEPOSIT, "$4,200"]]);
  await ui.checkPage("golden-editing");
  await ui.press("Save anyway");
  await ui.shown("Its mail does not seem to support this answer", row("$9,999"));
});

test("an edit from a stale page does not undo a colleague's", async () => {
  const [{ id }] = await listGolden(api.db);
  await ui.press("Edit");
  await field("Question").fill("What is the oven deposit?");
  await ui.admin("PUT", `golden/${id}`, { answer: "$4,200" });
  await ui.press("Save");
  await ui.shown("has changed since you opened it");
  await ui.shown(`Someone has just changed it to: ${DEPOSIT} $4,200`);
  await ui.press("Save");
  await page.getByRole("button", { name: "Edit" }).waitFor();
  expect(await stored()).toEqual([["What is the oven deposit?", "$4,200"]]);
});

test("a file is checked before it is imported, and importing it again keeps an edit", async () => {
  const [{ sources }] = await listGolden(api.db);
  const signed = `signed,owen,Who signed the oven order?,Colm Whitaker,${sources[0][0]}`;
  await ui.press("Upload a file");
  await checkFile(signed, "pay,zoe,What is my salary?,,");
  await ui.shown("You need a grant");
  await checkFile(signed, "lost,owen,Who?,Colm,<absent>");
  await ui.shown(/row 3: .* cites a mail that is not in owen/);
  await checkFile(signed, "kiln,owen,Who made the kiln?,,");
  await ui.shown("New questions: 2");
  expect(await stored()).toHaveLength(1);
  await ui.press("Import");
  await row("Who made the kiln?").waitFor();

  await ui.admin("PUT", "golden/signed", { question: "Who signed for the oven?" });
  await ui.press("Check the file");
  await ui.shown("Edited or rejected here, and kept that way: row 2");
  await ui.checkPage("golden-uploading");
  await ui.press("Import");
  await ui.shown("questions.csv is imported");
  expect(await stored()).toContainEqual(["Who signed for the oven?", "Colm Whitaker"]);
  await ui.press("Upload a file");
});

test("one press measures the live model, with no mailbox opted in", async () => {
  await ui.press("How good is it?");
  await ui.shown(/Of 3 golden questions, 33% got the right answer, 0% a wrong one and 67% “I don't know”/);
  expect((await listMailboxes(api.db)).filter(({ optedIn }) => optedIn)).toEqual([]);
  await ui.checkPage("golden");
});

test("questions are searched and filtered, and a rejection is undone", async () => {
  await search({ only: "missed" });
  await row("kiln").waitFor({ state: "detached" });
  await search({ words: "whitaker" });
  await expect
    .poll(() => page.locator("tbody tr").allInnerTexts(), { timeout: 30_000 })
    .toEqual([expect.stringContaining("Who signed")]);
  await ui.press("Reject");
  await ui.shown("No golden question matches");
  await ui.press("Undo");
  await ui.press("Reject", row("Who signed"));
  await ui.shown("No golden question matches");
  expect(await stored()).toHaveLength(2);
  await search({ only: "rejected" });
  await ui.press("Restore");
  await ui.shown("No golden question matches");
  expect(await stored()).toHaveLength(3);
});

test("the page's export uploads again as the same questions, without those that are hidden", async () => {
  const [{ sources }] = (await listGolden(api.db)).filter(({ answer }) => answer);
  const full = { mailbox: "owen", sources, query_date: "2024-06-01", time_zone: "Asia/Tokyo", kind: "sum" };
  const history = [{ question: "Oven?", answer: "Yes" }];
  await importGolden(api.db, [
    { ...full, id: "a", question: '=1+1, or "two";\nwhich?', answer: "-5%", must: [["5", "a|b; c"]], max_words: 3 },
    { ...full, id: "b", question: "'=quoted?", answer: "007", wrong: "+44 20", history },
    { id: "hidden", mailbox: "zoe", question: "What is my salary?", answer: null },
  ]);
  const filled = async () =>
    (await listGolden(api.db))
      .filter(({ mailbox }) => mailbox === "owen")
      .map((question) => Object.fromEntries(Object.entries(question).filter(([, value]) => value?.length !== 0)));
  const before = await filled();
  await search({});
  await ui.shown("Hidden from you");
  const [download] = await Promise.all([page.waitForEvent("download"), ui.press("Export CSV")]);
  await ui.shown("Exported 5 rows, without 1 that you may not read.");

  await api.db.deleteFrom("golden_questions").execute();
  await ui.press("Upload a file");
  const buffer = readFileSync(await download.path());
  await field("File of questions").setInputFiles({ name: "golden.csv", mimeType: "text/csv", buffer });
  await ui.press("Check the file");
  await ui.shown("New questions: 5");
  await ui.press("Import");
  await ui.shown("golden.csv is imported");
  expect(await filled()).toEqual(before);
});

test("a checkup is cancelled while the model is at work, and the last result stays", async () => {
  const asked = gate();
  const release = gate();
  const open = api.models.open.bind(api.models);
  const complete = (model) => async (request) => {
    asked.resolve();
    await release.promise;
    return model.complete(request);
  };
  const spy = vi
    .spyOn(api.models, "open")
    .mockImplementation(async () => ({ ...(await open()), complete: complete(await open()) }));
  await ui.press("How good is it?");
  await asked.promise;
  await ui.shown("Questions asked: 0 of 5");
  await ui.checkPage("golden-checking");
  await ui.press("Cancel");
  await ui.shown("It was cancelled.");
  release.resolve();
  spy.mockRestore();
  await ui.stopTrainer();
  await ui.shown("Of 3 golden questions");
  expect((await ui.admin("GET", "checkup")).body.latest).toMatchObject({ state: "cancelled", done: 0 });
});

test("the teacher writes questions, from opted-in mail only, and can be cancelled", async () => {
  await search({ only: "generated" });
  await ui.press("Generate");
  await ui.press("Write them");
  await ui.shown("No mailbox is opted in");
  await ui.admin("PUT", "mailboxes/owen/training", { optedIn: true });
  await ui.press("Write them");
  await ui.press("Cancel", page.getByRole("article", { name: "Writing questions" }));
  await ui.shown("It was cancelled. Questions written: 0 of 100.");
  await ui.startTrainer();
  const question = "Who did Ann tell me signed the order after the deposit?";
  api.model.script(
    { questions: [{ kind: "lookup", sources: [1], question, answer: "Colm Whitaker" }] },
    { answer: "Colm Whitaker" },
  );
  await ui.press("Write them");
  await ui.shown("It has now read all the opted-in mail");
  await row(question).waitFor();
  expect(JSON.stringify(api.model.requests)).not.toContain("91,000");
  await ui.checkPage("golden-generating");
});
