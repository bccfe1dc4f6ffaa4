import { expect, test } from "vitest";
import { report } from "../bench/scripts/grading.ts";

const asked = (id, must, sources) => ({ id, kind: must ? "lookup" : "unanswerable", must: must ?? [], sources });
const QUESTIONS = [
  asked(1, [["4200"]], [["<a>", "<copy>"]]),
  asked(2, [["monday"], ["ann"]], [["<b>"], ["<c>"]]),
  asked(3, [["kiln"]], [["<d>"]]),
  asked(4, null, []),
  asked(5, [["glaze"]], [["<e>"]]),
];
const PREDICTIONS = [
  { id: 1, status: "answered", answer: "It is $4,200.", cited: ["copy"], retrieved: ["<copy>"] },
  { id: 2, status: "answered", answer: "On Monday, by Anna.", retrieved: ["<b>", 1, 2, 3, 4, "<c>"].map(String) },
  { id: 3, status: "unknown" },
  { id: 4, status: "unknown" },
];

test("an answer needs every phrase as whole words, a search every source, and a missing prediction is wrong", () => {
  expect(report(QUESTIONS, PREDICTIONS)).toMatchObject({
    missing: 1,
    recallAt5: 0.25,
    recallAt10: 0.5,
    accuracy: 0.4,
    wrong: 0.4,
    unknown: 0.2,
    accuracyByKind: { lookup: 0.25, unanswerable: 1 },
    rightAndCited: 1,
  });
});

test("against a baseline that never answers, wrong answers count against the gain in score", () => {
  const silent = QUESTIONS.map(({ id }) => ({ id, status: "unknown" }));
  expect(report(QUESTIONS, PREDICTIONS, silent)).toMatchObject({ gain: 0.2, scoreGain: -0.2, errorsCut: 0.25 });
});
