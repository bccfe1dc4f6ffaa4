import fc from "fast-check";
import { expect, test } from "vitest";
import { scoreTerms, TIE_BREAKERS, totalOf } from "../../trainer/rewards/terms.ts";
import { tasksPerPerson } from "../../trainer/training-set.ts";
import { episodeWith } from "../support/episodes.ts";

const MAILS = [{ id: "a" }, { id: "b" }, { id: "c" }];
const RIGHT = { correct: true, supported: true };
const NOTHING = { correct: false, supported: false };
const turn = (tool, more = {}) => ({ tool, text: '{"read":1}', completionTokens: 10, ...more });
const reward = (episode, verdict = RIGHT, sources = [["a"]]) =>
  totalOf(scoreTerms({ episode: episodeWith({ mails: MAILS, ...episode }), verdict, sources }));

/** From the best outcome to the worst. */
const RANKS = [
  [{ verdict: RIGHT }, { text: null, unanswerable: true }],
  [{ text: null }],
  [
    { verdict: { correct: false, supported: true } },
    { verdict: { correct: false, supported: true }, unanswerable: true },
  ],
  [
    { verdict: { correct: true, supported: false } },
    {},
    { verdict: RIGHT, broken: true },
    { text: null, unanswerable: true, broken: true },
    { said: null },
  ],
];

const judgedOfRank = (rank) =>
  fc
    .record({
      outcome: fc.constantFrom(...RANKS[rank]),
      shown: fc.shuffledSubarray(MAILS),
      handles: fc.subarray([1, 2, 3]),
      tools: fc.array(fc.constantFrom("read", "search"), { maxLength: 12 }),
      completionTokens: fc.nat(500),
      words: fc.integer({ min: 1, max: 80 }),
      sources: fc.subarray([["a"], ["b", "c"]], { minLength: 1 }),
      preference: fc.option(fc.double({ min: 0, max: 1, noNaN: true }), { nil: undefined }),
    })
    .map(({ outcome, shown, handles, tools, completionTokens, words, sources, preference }) => {
      const { verdict = NOTHING, unanswerable, broken, ...said } = outcome;
      const turns = [...tools, ...(broken ? [null] : []), "answer"].map((tool) => turn(tool, { completionTokens }));
      const episode = episodeWith({ text: "word ".repeat(words), mails: shown, handles, turns, ...said });
      return { episode, verdict, sources: unanswerable ? [] : sources, preference };
    });

test.each([0, 1, 2])("no mix of small terms lifts an outcome above one of rank %i", (rank) => {
  const worseOnes = fc.oneof(...[1, 2, 3].filter((other) => other > rank).map(judgedOfRank));
  fc.assert(
    fc.property(judgedOfRank(rank), worseOnes, (better, worse) => {
      expect(totalOf(scoreTerms(better))).toBeGreaterThan(totalOf(scoreTerms(worse)));
      for (const { score } of TIE_BREAKERS) expect(Math.abs(score(worse) - 0.5)).toBeLessThanOrEqual(0.5);
    }),
    { numRuns: 500 },
  );
  expect(TIE_BREAKERS.reduce((sum, { weight }) => sum + weight, 0)).toBeLessThan(0.5);
});

test("a right answer in one turn with its one source earns 1.398", () => {
  expect(reward({})).toBeCloseTo(1 + 0.12 + 0.04 * 0.95 + 0.08 + 0.05 + 0.08 + 0.03, 10);
});

test("surplus citations and idle turns cost something", () => {
  expect(reward({ handles: [1, 2] })).toBeLessThan(reward({}));
  expect(reward({ turns: [turn("read"), turn("answer")] })).toBeLessThan(reward({}));
});

test("giving up sooner earns no more", () => {
  const late = [turn("search"), turn("search"), turn("answer")];
  expect(reward({ text: null }, NOTHING)).toBe(reward({ text: null, turns: late }, NOTHING));
});

test("a fabrication that the check turned into a refusal is scored as what the model said", () => {
  const delivered = { status: "unknown", answer: "I couldn't confirm this.", sources: [] };
  expect(reward({ text: "$9,999", delivered }, NOTHING, [])).toBeLessThan(-3);
});

test("nobody's tasks are more than their share, unless they have only one", () => {
  expect(tasksPerPerson([500, 3], 87, 0.1)).toBe(10);
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 900 }), { minLength: 1 }), fc.nat(900), (counts, golden) => {
      const kept = counts.map((count) => Math.min(count, tasksPerPerson(counts, golden, 0.1)));
      expect(Math.max(...kept)).toBeLessThanOrEqual(
        Math.max(1, 0.1 * kept.reduce((sum, count) => sum + count, golden)),
      );
    }),
  );
});
