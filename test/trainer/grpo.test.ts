import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { configOf, PRESETS } from "../../trainer/config.ts";
import { advantagesOf } from "../../trainer/methods/advantages.ts";
import { drawExamples, learningRateAt, passesOver } from "../../trainer/methods/curriculum.ts";
import { groupOf, grpo } from "../../trainer/methods/grpo.ts";
import { sft } from "../../trainer/methods/sft.ts";
import { sequencesOf } from "../../trainer/rollout/sequences.ts";
import { alertsFor, hasRegressed, mismatchTolerance } from "../../trainer/runs/alerts.ts";
import { gateOf, rejectionReasonOf } from "../../trainer/runs/gate.ts";
import { examplesFor, scheduleFor } from "../../trainer/runs/schedule.ts";
import { bestStep, phaseResults, phaseSentence } from "../../trainer/runs/selection.ts";
import { signTest } from "../../trainer/statistics.ts";

describe("advantages", () => {
  const plain = { penaltyScale: 1, minSpread: 1e-6 };

  test("are centred and not scaled, and a flat group has none", () => {
    expect(advantagesOf([1, 1, -1, 0], plain)).toEqual([0.75, 0.75, -1.25, -0.25]);
    expect(advantagesOf([1.25, 1.125], plain)).toEqual([0.0625, -0.0625]);
    expect([[1, 1], [1], []].map((rewards) => advantagesOf(rewards, plain))).toEqual(Array(3).fill(undefined));
  });

  test("keep the order of the rewards in every preset", () => {
    const rewards = fc.array(fc.integer({ min: -70, max: 15 }).map((tenths) => tenths / 10));
    fc.assert(
      fc.property(rewards, fc.constantFrom(...Object.values(PRESETS)), (given, config) => {
        const sorted = given.toSorted((a, b) => a - b);
        const advantages = advantagesOf(sorted, config) ?? [];
        expect(advantages).toEqual(advantages.toSorted((a, b) => a - b));
        expect(advantages.reduce((sum, each) => sum + each, 0)).toBeCloseTo(0);
      }),
    );
  });
});

describe("a group", () => {
  const rollout = (reward, length = 3) => ({
    episode: { reward },
    metrics: { reward },
    turns: [{ prompt: Array(length).fill(1), tokens: [2], logprobs: [-1] }],
  });
  const advantages = (...rollouts) =>
    groupOf(rollouts, { ...PRESETS.cpu, maxTokens: 10 }).sequences.map(({ advantage }) => advantage);

  test("is centred without the rollouts that are too long or have no verdict", () => {
    expect(advantages(rollout(1), rollout(0), rollout(-2, 10), rollout(null))).toEqual([0.5, -0.5]);
    expect(advantages(rollout(-1), rollout(1, 10))).toEqual([]);
  });

  test("teaches giving up over a wrong answer, at half the penalty on a CPU", () => {
    expect(advantages(rollout(0), rollout(-1))).toEqual([0.25, -0.25]);
  });
});

describe("the schedule", () => {
  const train = Array.from({ length: 100 }, (_, at) => ({ id: `${at}`, expected: at < 80 ? {} : undefined }));
  function questionsOf(start, set = {}) {
    const config = configOf("cpu", { set: { steps: 16, ...set } });
    const schedule = scheduleFor(config, train, start);
    return [sft, grpo].map((method) =>
      schedule.stepsByMethod[method.name] ? examplesFor(method, schedule, config, train) : [],
    );
  }
  const sizes = (...args) => questionsOf(...args).map(({ length }) => length);
  const weak = { name: "base", accuracy: 0.3 };

  test("keeps GRPO's questions apart from SFT's, and leaves none unused", () => {
    expect(sizes(weak)).toEqual([56, 44]);
    expect(new Set(questionsOf(weak).flat()).size).toBe(100);
    expect(sizes(weak, { sftMaxSteps: 2 })).toEqual([16, 84]);
  });

  test("gives a method that runs alone every question that it can use", () => {
    expect(sizes(weak, { steps: 0 })).toEqual([80, 0]);
    expect(sizes({ name: "base", accuracy: 0.9 })).toEqual([0, 100]);
    expect(sizes({ name: "run-1", accuracy: 0.3 })).toEqual([0, 100]);
  });

  test("of the cpu preset is GRPO, after SFT only for a weak base model", () => {
    const stepsFor = (start, request = {}) => scheduleFor(configOf("cpu", request), train, start).stepsByMethod;
    for (const start of [
      { name: "base", accuracy: 0.9 },
      { name: "run-1", accuracy: 0.3 },
    ])
      expect(stepsFor(start)).toEqual({ sft: 0, grpo: 40 });
    expect(stepsFor(weak)).toEqual({ sft: 7, grpo: 40 });
    expect(stepsFor(weak, { steps: 5, set: { sft: "never" } })).toEqual({ sft: 0, grpo: 5 });
  });

  test("gives SFT the corrections first where it cannot take every question", () => {
    const task = (id, isCorrection) => ({ id, expected: {}, vote: { isCorrection } });
    const available = [...train, task("upvoted", false), task("corrected", true)];
    const selected = sft.selectExamples({ ...PRESETS.cpu, sftMaxSteps: 1, sftBatch: 4 }, available);
    expect(selected.map(({ id }) => id)).toEqual(["corrected", "0", "1", "2"]);
  });
});

describe("the best checkpoint", () => {
  const validated = (step, method, accuracy, wrong) => ({
    step,
    method,
    validation: { accuracy, wrong, rightMinusWrong: accuracy - wrong },
  });
  const start = [validated(0, "baseline", 0.25, 0.5), validated(1, "sft", 0.5, 0.25)];

  test("is SFT's unless GRPO does better on right minus wrong", () => {
    const best = (accuracy, wrong) => bestStep([...start, validated(2, "grpo", accuracy, wrong)]).step;
    expect([best(0.55, 0.45), best(0.5, 0.25), best(0.45, 0.1)]).toEqual([1, 1, 2]);
  });

  test("comes with what each phase brought to the model that it started from", () => {
    const steps = [...start, validated(2, "grpo", 0.5, 0.375), validated(3, "grpo", 0.5, 0.5)];
    const schedule = { steps: 3, stepsByMethod: { sft: 1, grpo: 2 } };
    expect(phaseSentence(phaseResults(steps, schedule), 200)).toBe(
      "On 200 validation questions, right minus wrong changed by +0.50 with SFT and by -0.13 with GRPO.",
    );
    steps[0] = { ...steps[0], startingModel: { rightMinusWrong: 0 } };
    expect(phaseResults(steps, schedule)).toMatchObject([
      { step: 1, gain: 0.25 },
      { step: 2, gain: -0.125 },
    ]);
  });
});

describe("turns", () => {
  const first = { prompt: [1, 2], tokens: [3, 4], logprobs: [-1, -2] };

  test("are joined when one is a prefix of the next, with the tool's tokens masked", () => {
    expect(sequencesOf([first, { prompt: [1, 2, 3, 4, 5], tokens: [6], logprobs: [null] }], 0.5)).toEqual([
      { tokens: [1, 2, 3, 4, 5, 6], mask: [0, 0, 1, 1, 0, 1], sampled: [-1, -2, null], advantage: 0.5 },
    ]);
  });

  test("stay apart when the template has rewritten the first", () => {
    const sequences = sequencesOf([first, { prompt: [1, 2, 34, 5], tokens: [6], logprobs: [-3] }], 1);
    expect(sequences.map(({ mask }) => mask)).toEqual([
      [0, 0, 1, 1],
      [0, 0, 0, 0, 1],
    ]);
  });
});

describe("the curriculum", () => {
  const examples = ["mixed", "easy", "missed", "hopeless"].map((id) => ({ id }));

  test("draws mixed questions most, then those that the first search misses", () => {
    const group = (exampleId, step, rewards, sourceSeen = true) =>
      rewards.map((reward) => ({ exampleId, step, metrics: { reward, sourceSeen } }));
    const history = [
      ...group("easy", 1, [1.2, -1]),
      ...group("mixed", 1, [1.2, -1]),
      ...group("easy", 2, [1.2, 1.1]),
      ...group("missed", 2, [0, -1], false),
      ...group("hopeless", 2, [0, -1]),
    ];
    const firsts = Array.from({ length: 400 }, (_, seed) => drawExamples(examples, history, `${seed}`)[0].id);
    const [mixed, easy, missed, hopeless] = examples.map(({ id }) => firsts.filter((first) => first === id).length);
    expect(mixed).toBeGreaterThan(1.5 * missed);
    expect(missed).toBeGreaterThan(3 * Math.max(easy, hopeless));
  });

  test("shows every question once in each pass of SFT", () => {
    const shown = [0, 3, 6, 9].flatMap((start) => passesOver(examples, 1, start, start + 3));
    for (const start of [0, 4, 8]) expect(new Set(shown.slice(start, start + 4)).size).toBe(4);
  });

  test("ramps the learning rate up, and then down to a tenth", () => {
    expect([1, 10, 55, 100].map((step) => learningRateAt(step, 100, 1, 0.1).toFixed(2))).toEqual([
      "0.10",
      "1.00",
      "0.55",
      "0.10",
    ]);
    expect(learningRateAt(1, 1, 1, 0.1)).toBe(1);
  });
});

describe("the gate", () => {
  const GRADES = { r: "right", w: "wrong", u: "unknown", "?": null };
  const graded = (grades, more = {}) =>
    [...grades].map((letter, at) => ({
      exampleId: `${at}`,
      metrics: {
        grade: GRADES[letter],
        sourceSeen: true,
        fabricated: false,
        coherent: true,
        modelMs: 1000,
        terms: {},
        ...more,
      },
    }));
  const rejectionReason = (live, candidate, validation = { live: 0, candidate: 0 }) =>
    rejectionReasonOf(gateOf({ liveModel: "base", live, candidate, validation }, PRESETS.cpu));

  test("counts chance as a sign test does", () => {
    expect([signTest(5, 0), signTest(8, 2), signTest(0, 0)].map((pValue) => Math.round(1024 * pValue))).toEqual([
      32, 56, 1024,
    ]);
    expect(signTest(1001, 1000)).toBeCloseTo(0.5);
  });

  test("passes a real gain, and not one that luck would give", () => {
    expect(rejectionReason(graded("wwwwwr"), graded("rrrrrr"))).toBeNull();
    expect(rejectionReason(graded("wwwrrr"), graded("rrrrrr"))).toMatch(/no real gain \(3 of 6/);
    expect(rejectionReason(graded("wwww??"), graded("rrrrrr"))).toMatch(/no real gain \(4 of 4/);
  });

  test("counts a wrong answer that is no longer given as a gain, but not at the price of right ones", () => {
    expect(rejectionReason(graded("wwwwwr"), graded("uuuuur"))).toBeNull();
    expect(rejectionReason(graded("wwwwwwwwr"), graded("uuuuuuuuu"))).toBe('it does worse on "accuracy"');
  });

  test("keeps the live model if that did better on validation", () => {
    expect(rejectionReason(graded("wwwwwr"), graded("rrrrrr"), { live: 0.5, candidate: 0.4 })).toBe(
      'it does worse on "right minus wrong on validation"',
    );
  });

  test.each([
    ["wrong answers", "rrrrrrrrw", {}],
    ["sources seen", "rrrrrrrrr", { sourceSeen: false }],
    ["fabricated sources", "rrrrrrrrr", { fabricated: true }],
    ["coherent", "rrrrrrrrr", { coherent: false }],
    ["median seconds", "rrrrrrrrr", { modelMs: 1700 }],
  ])("refuses a gain that is worse on %s", (measure, grades, more) => {
    expect(rejectionReason(graded("uuuuuuuuu"), graded(grades, more))).toBe(`it does worse on "${measure}"`);
  });
});

describe("alerts", () => {
  const checked = (step, accuracy, more = {}) => ({
    step,
    validation: { episodes: 100, accuracy, rightMinusWrong: accuracy, gaveUp: 0.2, sameAnswer: 1, ...more },
  });
  const rewarded = (step, reward) => ({ step, rollouts: { reward } });
  const alerts = (...steps) => alertsFor({ steps: [checked(0, 0.3), ...steps], mismatchTolerance: 0.1 });

  test("is quiet while reward and accuracy move together", () => {
    expect(alerts(checked(1, 0.5), rewarded(2, 0), rewarded(3, 0.5), checked(4, 0.6))).toEqual([]);
    expect(alerts(checked(1, 0.5), rewarded(2, 0), rewarded(3, 0.5), checked(4, 0.45))).toEqual([]);
    expect(alerts(checked(1, 0.5), rewarded(2, 0.5), rewarded(3, 0), checked(4, 0.3))).toEqual([]);
  });

  test("sees reward rise while accuracy falls", () => {
    expect(alerts(checked(1, 0.5), rewarded(2, 0), rewarded(3, 0.5), checked(4, 0.3))).toEqual([
      "reward rose while accuracy fell from 50% to 30%",
    ]);
  });

  test("sees a collapse into giving up", () => {
    expect(alerts(checked(1, 0.3, { gaveUp: 0.9 }))).toEqual([expect.stringContaining("90% of the questions")]);
  });

  test("sees a sampler with other weights, but not one odd step", () => {
    const mismatches = (...given) =>
      given.map((logprobMismatch, at) => ({ step: at + 1, worker: { logprobMismatch } }));
    expect(alerts(...mismatches(0.5, 0.5, 0.5, 0.5, 0.5))).toEqual([
      expect.stringContaining("differ from the worker's by 0.50"),
    ]);
    expect(alerts(...mismatches(0.01, 0.01, 0.01, 0.01, 3))).toEqual([]);
    expect([0.6, 1.06, 2].map(mismatchTolerance)).toEqual([0.5, 0.2, 0.05]);
  });

  test("stops after two clear regressions, and keeps the best checkpoint", () => {
    const steps = [checked(0, 0.9), checked(1, 0.6), checked(2, 0.6), checked(3, 0.4)];
    expect([hasRegressed(steps, 2), hasRegressed([...steps, checked(4, 0.4)], 2)]).toEqual([false, true]);
    expect(bestStep(steps).step).toBe(2);
  });
});
