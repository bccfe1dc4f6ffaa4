import fc from "fast-check";
import { expect, test } from "vitest";
import { rightMinusWrong } from "../../trainer/evaluation/metrics.ts";
import { scoreTerms, TIE_BREAKERS, totalOf } from "../../trainer/rewards/terms.ts";
import { tasksPerPerson } from "../../trainer/training-set.ts";
import { episodeWith } from "../support/episodes.ts";

const MAILS = [{ id: "a" }, { id: "b" }, { id: "c" }];
const RIGHT = { correct: true, supported: true };
const NOTHING = { correct: false, supported: false };
const WITHHELD = { delivered: { status: "unknown", answer: "I don't know.", sources: [] } };
const turn = (tool, more = {}) => ({ tool, completionTokens: 10, ...more });
const reward = (episode, verdict = RIGHT, sources = [["a"]]) =>
  totalOf(scoreTerms({ episode: episodeWith({ mails: MAILS, ...episode }), verdict, sources }));

/** From the best outcome to the worst. */
const RANKS = [
  [
    { verdict: RIGHT },
    { verdict: RIGHT, ...WITHHELD },
    { verdict: RIGHT, ...WITHHELD, flaw: "unsupported", mails: MAILS },
    { verdict: RIGHT, handles: [1, 2, 3], mails: MAILS },
    { verdict: RIGHT, broken: true },
    { text: null, sources: [] },
  ],
  [{ text: null }, { said: null }, { ...WITHHELD, flaw: "unsupported", verdict: RIGHT, sources: [["never shown"]] }],
  [{}, { sources: [] }, WITHHELD],
  [
    { broken: true },
    { text: null, sources: [], broken: true },
    { ...WITHHELD, flaw: "unsupported" },
    { ...WITHHELD, flaw: "unsupported", sources: [] },
    { ...WITHHELD, flaw: "unshown-source", verdict: RIGHT },
  ],
];

const judgedOfRank = (rank) =>
  fc
    .record({
      outcome: fc.constantFrom(...RANKS[rank]),
      mails: fc.shuffledSubarray(MAILS),
      handles: fc.subarray([1, 2, 3], { maxLength: 1 }),
      tools: fc.array(fc.constantFrom("read", "search"), { maxLength: 12 }),
      completionTokens: fc.nat(500),
      words: fc.integer({ min: 1, max: 80 }),
      sources: fc.subarray([["a"], ["b", "c"]], { minLength: 1 }),
      preference: fc.option(fc.double({ min: 0, max: 1, noNaN: true }), { nil: undefined }),
    })
    .map(({ outcome, mails, handles, tools, completionTokens, words, preference, ...drawn }) => {
      const { verdict = NOTHING, sources = drawn.sources, broken, ...ending } = outcome;
      const turns = [...tools, ...(broken ? [null] : []), "answer"].map((tool) => turn(tool, { completionTokens }));
      const episode = episodeWith({ text: "word ".repeat(words), mails, handles, turns, ...ending });
      return { episode, verdict, sources, preference };
    });

test.each([0, 1, 2])("no mix of small terms lifts an outcome above one of rank %i", (rank) => {
  const worseOnes = fc.oneof(...[...RANKS.keys()].filter((other) => other > rank).map(judgedOfRank));
  fc.assert(
    fc.property(judgedOfRank(rank), worseOnes, (better, worse) => {
      expect(totalOf(scoreTerms(better))).toBeGreaterThan(totalOf(scoreTerms(worse)));
      for (const { score } of TIE_BREAKERS) expect(Math.abs(score(worse) - 0.5)).toBeLessThanOrEqual(0.5);
    }),
    { numRuns: 500 },
  );
  expect(TIE_BREAKERS.reduce((sum, { weight }) => sum + weight, 0)).toBeLessThan(0.5);
});

test("a right answer in one turn with its one source earns 1.458", () => {
  expect(reward({})).toBeCloseTo(1 + 0.12 + 0.04 * 0.95 + 0.08 + 0.18 + 0.04, 10);
});

test("citing everything, a wrong citation and an idle turn each cost a little", () => {
  expect(reward({}) - reward({ handles: [1, 2, 3] })).toBeCloseTo(0.12);
  expect(reward({}) - reward({ handles: [2] })).toBeCloseTo(0.18);
  expect(reward({ turns: [turn("read"), turn("answer")] })).toBeLessThan(reward({}));
});

test("a list may cite a mail for each of its points", () => {
  expect(reward({ handles: [1, 2, 3] }, RIGHT, [["a"], ["b"], ["c"]])).toBeCloseTo(reward({}));
});

test("a second true source costs nothing", () => {
  expect(reward({ handles: [1, 2] }, RIGHT, [["a", "b"]])).toBeCloseTo(reward({}));
});

test("a search on the last turn scores as giving up", () => {
  const searching = { said: null, turns: [turn("search"), turn("search")] };
  expect(reward(searching, NOTHING)).toBeGreaterThan(reward({}, NOTHING));
});

test("a rank orders a group's answers, and a fabrication stays below the last of them", () => {
  const ranked = (rank, episode = {}) => reward(episode, { rank }, []);
  expect([ranked(1), ranked(0.5), ranked(0)].map((value) => Math.round(value))).toEqual([1, 0, -1]);
  expect(ranked(1, { flaw: "unshown-source" })).toBeLessThan(ranked(0));
});

test("checkpoints are scored as the reward scores right, unknown and wrong", () => {
  const metrics = [{ grade: "right" }, { grade: "unknown" }, { grade: "wrong" }];
  expect([...metrics, { grade: null }].map(rightMinusWrong)).toEqual([1, 0, -1, null]);
});

test("giving up sooner earns no more", () => {
  const late = [turn("search"), turn("search"), turn("answer")];
  expect(reward({ text: null }, NOTHING)).toBe(reward({ text: null, turns: late }, NOTHING));
});

test("a fabrication that the check turned into a refusal is scored as what the model said", () => {
  expect(reward({ text: "$9,999", ...WITHHELD, flaw: "unsupported" }, NOTHING, [])).toBeCloseTo(-1.5);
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
