import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { confidenceOf, loadCalibration } from "../../agent/confidence.ts";
import { saveEpisode } from "../../agent/episodes.ts";
import { openDatabase } from "../../core/database.ts";
import { saveRunEpisode } from "../../trainer/runs/episodes.ts";
import { queueRun } from "../../trainer/runs/store.ts";
import { keepCheckpoint, summariseAsServed } from "../../trainer/runs/validation.ts";
import { episodeWith } from "../support/episodes.ts";
import { folderWith } from "../support/files.ts";

test("an adapter's confidence is calibrated on the validation answers of its own checkpoint", async () => {
  const [db, adapters] = [await openDatabase(folderWith()), folderWith()];
  const run = await queueRun(db, { preset: "smoke" }, "a test");
  mkdirSync(join(adapters, "run-1-step-2"));
  for (const file of ["adapter.gguf", "adapter_config.json", "adapter_model.safetensors"])
    writeFileSync(join(adapters, "run-1-step-2", file), "");
  // Step 2 is right whenever it is sure. Step 1 is never right.
  for (let at = 0; at < 80; at++) {
    const [step, isSure] = [1 + (at % 2), at < 40];
    const episode = episodeWith({ logprob: isSure ? -0.1 : -2 });
    await saveEpisode(db, episode, null);
    const metrics = { grade: step === 2 && isSure ? "right" : "wrong" };
    await saveRunEpisode(db, run.id, "validation", { episodeId: episode.id, exampleId: `${at}`, step, metrics });
  }
  run.progress.provenance = { promptVersion: "p" };
  await keepCheckpoint({ db, run, adapters }, 2, "run-1");
  const calibration = await loadCalibration(db, { model: "run-1", promptVersion: "p" });
  expect(confidenceOf(calibration, -0.1)).toBeGreaterThan(0.8);
  expect(confidenceOf(calibration, -2)).toBeLessThan(0.2);
});

/** Sums up as many sure and right answers as unsure and wrong ones. Of the latter, two have no answer. */
async function servedSummary(count, minConfidence) {
  const db = await openDatabase(folderWith());
  const measured = [];
  for (let at = 0; at < count; at++) {
    const isSure = at >= count / 2;
    const episode = episodeWith({ logprob: isSure ? -0.1 : -2 });
    await saveEpisode(db, episode, null);
    const metrics = { grade: isSure ? "right" : "wrong", answerable: at >= 2, terms: {} };
    measured.push({ episodeId: episode.id, exampleId: `${at}`, metrics });
  }
  return summariseAsServed({ db, parts: { agent: { limits: { minConfidence } } } }, measured);
}

test("on validation, a wrong answer that would be withheld counts as no answer", async () => {
  expect(await servedSummary(40, 0.5)).toMatchObject({ accuracy: 22 / 40, wrong: 0, rightMinusWrong: 22 / 40 });
});

test.each([
  ["the setting delivers every answer", 40, 0],
  ["there are too few answers to fit a confidence", 20, 0.5],
])("on validation, nothing is withheld where %s", async (_name, count, minConfidence) => {
  expect(await servedSummary(count, minConfidence)).toMatchObject({ accuracy: 0.5, wrong: 0.5, rightMinusWrong: 0 });
});
