// What the training pages say about runs that are written straight into the database, with no trainer.
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { saveEpisode } from "../../agent/episodes.ts";
import { recordPromotion, registerAdapter } from "../../models/registry.ts";
import { PRESETS } from "../../trainer/config.ts";
import { metricsOf } from "../../trainer/evaluation/metrics.ts";
import { saveRunEpisode } from "../../trainer/runs/episodes.ts";
import { gateOf } from "../../trainer/runs/gate.ts";
import { acquireRun, loadRun, queueRun, releaseRun, updateRun } from "../../trainer/runs/store.ts";
import { fitFor } from "../support/adapters.ts";
import { startApi } from "../support/api.ts";
import { episodeWith } from "../support/episodes.ts";
import { reviewingWith } from "../support/reviewing.ts";

vi.setConfig({ testTimeout: 180_000 });

let api;
let ui;
let page;
beforeAll(async () => {
  api = await startApi();
  ui = await reviewingWith(api);
  page = ui.page;
  await ui.admin("PUT", "grants/admin@corp.example/owen");
});
afterAll(() => ui?.stop());
afterEach(() => expect(ui.faults).toEqual([]));

const SAID = { right: "$4,200", wrong: "$9,999", unknown: null };
const expected = { answer: SAID.right, sources: [["a mail"]] };
const mainText = () => page.locator("main").innerText();

async function heldRun() {
  await queueRun(api.db, { preset: "smoke" }, "admin@corp.example");
  return acquireRun(api.db);
}

/** Stores an episode with its verdict. `grade` is what its stored metrics say. */
async function attempt(run, purpose, question, outcome, grade = outcome) {
  const episode = episodeWith({ question, text: SAID[outcome], mailboxIds: [api.ids.owen] });
  const verdict = { correct: outcome === "right", supported: outcome !== "unknown" };
  await saveEpisode(api.db, episode, null);
  await api.db
    .insertInto("verdicts")
    .values({ episode_id: episode.id, judge: "j", verdict: JSON.stringify(verdict), golden: JSON.stringify(expected) })
    .execute();
  const metrics = { ...metricsOf(episode, { expected }, verdict), grade };
  const stored = { episodeId: episode.id, exampleId: question, step: 0, metrics };
  await saveRunEpisode(api.db, run.id, purpose, stored);
  return stored;
}

/** A run that is done, whose adapter was tested against `liveModel` with these grades before and after. */
async function testedRun(liveModel, grades, rejectionReason = null) {
  const { run, holder } = await heldRun();
  const [live, candidate] = [[], []];
  for (const [at, [before, after]] of grades.entries()) {
    live.push(await attempt(run, "gate-live", `What was deposit ${at}?`, before));
    candidate.push(await attempt(run, "gate-candidate", `What was deposit ${at}?`, after));
  }
  const gate = gateOf({ live, candidate, liveModel, validation: { live: 0, candidate: 0 } }, PRESETS.smoke);
  const [adapter, outcome] = [`run-${run.id}`, `run-${run.id} ${rejectionReason ? "was refused" : "has passed"}.`];
  await registerAdapter(api.db, { name: adapter, run: run.id, fit: await fitFor(api.db, "scripted"), rejectionReason });
  await releaseRun(api.db, holder, { state: "done", progress: { ...run.progress, gate, adapter, outcome } });
  return run;
}

test("before a run, the page says what it lacks", async () => {
  await ui.open("runs");
  await ui.shown("A run cannot start yet");
  await ui.shown("No mailbox is opted in");
  await ui.checkPage("runs-lacking");
});

test("wrong answers that rise from 0 to 3 are counted and listed as 3, beside every other change", async () => {
  const grades = ["right wrong", "unknown wrong", "unknown wrong", "right unknown", "unknown right", "right right"];
  const run = await testedRun(
    "scripted",
    grades.map((pair) => pair.split(" ")),
    "it shows no real gain",
  );
  await ui.open(`run/${run.id}`);
  await ui.shown(/^Newly right/);
  const changes = await page.locator("[data-label=Change]").allInnerTexts();
  expect(changes).toEqual(["Newly wrong", "Newly wrong", "Newly wrong", "No longer right", "Newly right"]);
  expect(await mainText()).toContain("1 newly right and 3 newly wrong");
  await ui.checkPage("run-refused");
});

test("an attempt is headed by the judge's verdict, whatever grade was stored beside it", async () => {
  const run = await loadRun(api.db);
  await attempt(run, "rollout", "How much was paid down?", "wrong", "right");
  await ui.open(`episodes/${run.id}`);
  await ui.shown("0 of 1");
  await page.getByRole("link", { name: "How much was paid down?" }).click();
  await ui.shown("The judge: Wrong");
  expect(await page.getByRole("article", { name: "Attempt 1" }).innerText()).not.toContain("Right");
});

test("a run's page offers Promote only while the model that it beat is live", async () => {
  const old = await testedRun("scripted", [["unknown", "right"]]);
  await ui.open(`run/${old.id}`);
  await page.getByRole("button", { name: "Promote" }).waitFor();
  const better = await testedRun("scripted", [["unknown", "right"]]);
  await recordPromotion(api.db, `run-${better.id}`);
  await ui.shown("another model has gone live since");
  expect(await page.locator("main button").count()).toBe(0);
  await ui.checkPage("run-overtaken");

  await ui.open("runs");
  const [dialog] = await Promise.all([page.waitForEvent("dialog"), ui.press("Promote anyway")]);
  expect(dialog.message()).toContain("No test shows that it beats the live model");
});

test("an adapter that came with Postbag leads to no run, and is not said to know your mail", async () => {
  const adapter = { name: "starter", run: null, state: "live", reason: null };
  const models = { live: "starter", adapters: [adapter] };
  const condition = { troubles: [], parts: [], model: { base: "scripted", adapter } };
  await page.route("**/v1/admin/models", (route) => route.fulfill({ json: models }));
  await page.route("**/v1/admin/troubles", (route) => route.fulfill({ json: condition }));
  await ui.shown("it came with Postbag");
  expect(await page.getByRole("link", { name: "starter" }).count()).toBe(0);
  await ui.open("");
  await ui.shown("an adapter that came with Postbag and has not seen your mail");
  await page.unrouteAll();
});

test("the time left counts down with no step taken, and is not promised past its end or without a trainer", async () => {
  const { run, holder } = await heldRun();
  const endingIn = (ms) => updateRun(api.db, holder, { ...run.progress, doing: "testing", endsAt: Date.now() + ms });
  await endingIn(3_600_000);
  await ui.open(`run/${run.id}`);
  await ui.shown(/about (60|59) min left/);
  await ui.checkPage("run-going");
  await endingIn(3000);
  await ui.shown("takes longer than was estimated");
  await endingIn(3_600_000);
  await api.db.updateTable("runs").set({ due_at: 1 }).execute();
  await ui.shown("No trainer is working on it");
  expect(await mainText()).not.toContain("min left");
  await ui.checkPage("run-stalled");
});

test("a cancelled run is resumed, but not once a later one has begun", async () => {
  const { id } = await loadRun(api.db);
  await ui.press("Cancel the run");
  await ui.shown("It was cancelled.");
  await ui.checkPage("run-cancelled");
  await ui.press("Resume");
  await ui.shown("It is waiting for the trainer");
  expect(await mainText()).not.toContain("No trainer");

  await ui.press("Cancel the run");
  await page.getByRole("button", { name: "Resume" }).waitFor();
  const later = await heldRun();
  await releaseRun(api.db, later.holder, { state: "failed", progress: later.run.progress });
  await page.getByRole("button", { name: "Resume" }).waitFor({ state: "detached" });
  expect((await ui.admin("POST", `runs/${id}/resume`)).body.detail).toContain("a later run has begun");
  await ui.open(`episodes/${id}`);
  await ui.shown("The run ended without making any attempts.");
});
