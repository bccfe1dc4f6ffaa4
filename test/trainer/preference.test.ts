import { expect, test } from "vitest";
import { openDatabase } from "../../core/database.ts";
import {
  fitPreferences,
  fitWeights,
  preferenceFor,
  savePreferenceModel,
} from "../../trainer/feedback/preference/model.ts";
import { rewardFor } from "../../trainer/rewards/store.ts";
import { hashToUnit } from "../../trainer/statistics.ts";
import { episodeWith } from "../support/episodes.ts";
import { folderWith } from "../support/files.ts";

const pairOf = (number) => {
  const passages = [`Crate c${number}x weighs ${500 + number} kilos.`];
  const better = { answer: `${500 + number} kilos`, passages };
  const worse = number % 2 ? { answer: "12 kilos", passages } : { ...better, passages: ["Lunch is at noon."] };
  return { question: `How much does crate c${number}x weigh?`, better, worse };
};
const PAIRS = Array.from({ length: 120 }, (_, number) => pairOf(number));
const NOISE = PAIRS.map((pair) =>
  hashToUnit(pair.question) < 0.5 ? pair : { ...pair, better: pair.worse, worse: pair.better },
);

test("the fit finds the Bradley-Terry optimum: three wins in four are log-odds of ln 3", () => {
  expect(fitWeights([{ a: 1 }], 1)).toEqual({ a: 0.5 });
  expect(fitWeights([{ a: 1 }, { a: 1 }, { a: 1 }, { a: -1 }]).a).toBeCloseTo(Math.log(3), 1);
});

test("it learns to weigh both the answer and the mail that it cites", () => {
  const model = fitPreferences(PAIRS);
  expect(model).toMatchObject({ accuracy: 1, beatsChance: true });
  expect(model.trainedOn + model.heldOut).toBe(120);
  for (const { question, better, worse } of [pairOf(1000), pairOf(1001)]) {
    expect(preferenceFor(model, question, better)).toBeGreaterThan(preferenceFor(model, question, worse));
  }
});

test("noise, or a few lucky pairs, do not beat chance", () => {
  expect(fitPreferences(NOISE).beatsChance).toBe(false);
  expect(fitPreferences(PAIRS.slice(0, 8))).toMatchObject({ accuracy: 1, beatsChance: false });
  expect(() => fitPreferences([])).toThrow(/too few/);
});

test("it joins the reward only while it beats chance", async () => {
  const db = await openDatabase(folderWith());
  async function preferenceAfter(pairs) {
    await savePreferenceModel(db, fitPreferences(pairs));
    const terms = await rewardFor(db, {
      episode: episodeWith({}),
      verdict: { correct: true, supported: true },
      sources: [],
    });
    return terms.find(({ term }) => term === "preference").value;
  }
  expect(await preferenceAfter(PAIRS)).toBeGreaterThan(0);
  expect(await preferenceAfter(NOISE)).toBe(0);
});
