import { expect, test } from "vitest";
import { confidenceOf } from "../../agent/confidence.ts";
import { fitConfidence } from "../../trainer/evaluation/confidence.ts";

const answers = (logprob, rightOf100) => Array.from({ length: 100 }, (_, at) => ({ logprob, right: at < rightOf100 }));

test("the fitted confidence is how often such answers were right", () => {
  const calibration = fitConfidence([...answers(-0.1, 70), ...answers(-2, 20)]);
  expect(confidenceOf(calibration, -0.1)).toBeCloseTo(0.7, 1);
  expect(confidenceOf(calibration, -2)).toBeCloseTo(0.2, 1);
});
