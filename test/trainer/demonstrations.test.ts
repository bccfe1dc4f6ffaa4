// Golden episodes, and what GRPO and the rewards make of them, with real searches.
import { afterAll, beforeAll, expect, test } from "vitest";
import { limitsOf } from "../../agent/limits.ts";
import { modelsOf } from "../../cli/context.ts";
import { PRESETS } from "../../trainer/config.ts";
import { setConsent } from "../../trainer/consent.ts";
import { importGolden } from "../../trainer/evaluation/golden/store.ts";
import { rightMinusWrong } from "../../trainer/evaluation/metrics.ts";
import { groupOf, grpo } from "../../trainer/methods/grpo.ts";
import { citeEachPoint } from "../../trainer/rollout/demonstrations.ts";
import { groupSampler } from "../../trainer/rollout/rollouts.ts";
import { RolloutRunner } from "../../trainer/rollout/runner.ts";
import { examplesOf } from "../../trainer/training-set.ts";
import { BASE_MODEL, END_TOKEN, startVllm } from "../stand-ins/vllm.ts";
import { archiveWith } from "../support/archive.ts";

const UNKNOWN = { answer: "I don't know", sources: [] };
const FILLER = Array.from({ length: 30 }, (_, at) => `Shelf ${at + 1} was swept, and its labels were renewed.`).join(
  " ",
);
const MAILS = {
  oven: { subject: "Oven deposit", text: "The oven deposit is $4,200. Priya Raman handles the kiln order." },
  phone: {
    from: "Priya Raman <priya@clay.example>",
    subject: "New desk",
    text: "You reach me on 555-0142 now. Priya Raman",
  },
  audit: {
    subject: "Storeroom audit",
    text: `The storeroom audit is done. ${FILLER} When the shelves at the back had all been counted twice, 17 crates of Zorblat turned out to be short. ${FILLER} So much for the storeroom audit. ${FILLER} The next storeroom audit is in May.`,
  },
  flour: { subject: "Monday delivery", text: "Haldane sends a delivery of flour on Monday." },
  sugar: { subject: "Delivery on Monday", text: "Okonkwo sends a delivery of sugar on Monday." },
  van: { subject: "Van repair", text: "The van repair is $1,200 for parts and $350.50 for labour." },
  hidden: {
    from: "Zed <zed@far.example>",
    date: "2020-01-06T10:00:00Z",
    subject: "Misc",
    text: "Quartz, vermilion, 88.",
  },
};
const QUESTIONS = {
  plain: ["How much is the oven deposit?", "$4,200 (due soon)", "oven"],
  hop: ["What is the phone number of whoever handles the kiln order?", "555-0142", "phone"],
  buried: ["What did the storeroom audit find?", "17 crates of Zorblat", "audit"],
  list: ["Who sends a delivery on Monday?", "Haldane and Okonkwo.", "flour", "sugar"],
  sum: ["What does the van repair cost in all?", "$1,550.50", "van"],
  unfindable: ["Which colour did we pick for the oven?", "vermilion", "hidden"],
  unanswerable: ["When is the oven inspected?", null],
  reworded: ["How much is the oven deposit, then?", "$9,999", "oven"],
  followup: ["And how much is it?", "$4,200", "oven"],
};
const HISTORY = [{ question: "Do we owe an oven deposit?", answer: "Yes." }];

let world;
let vllm;
let parts;
let runner;
const examples = {};

beforeAll(async () => {
  vllm = await startVllm(() => UNKNOWN);
  const mails = Object.entries(MAILS).map(([id, mail]) => ({ id: `<${id}@x>`, ...mail }));
  world = await archiveWith(
    { owen: mails },
    { ...vllm.settings, POSTBAG_EVIDENCE_TOKENS: "280", POSTBAG_SHOWN_MAILS: "3" },
  );
  const { archive, db, settings, ids } = world;
  await db.insertInto("training_mailboxes").values({ mailbox_id: ids.owen, opted_in: 0, split: "train" }).execute();
  await setConsent(db, "owen", true);
  const golden = Object.entries(QUESTIONS).map(([id, [question, answer, ...sources]]) => ({
    id,
    mailbox: "owen",
    question,
    answer,
    sources: sources.map((source) => [`<${source}@x>`]),
    history: id === "followup" ? HISTORY : undefined,
  }));
  await importGolden(db, golden);
  for (const example of await examplesOf(db, "train", 1)) examples[example.id] = example;
  const judge = { db, reader: { name: "scripted", agrees: async () => false } };
  parts = { agent: { archive, limits: limitsOf(settings) }, models: modelsOf(world), judge, settings };
  runner = new RolloutRunner(parts, new AbortController().signal);
});
afterAll(() => vllm.stop());

async function shown(id, usesTools = true) {
  const { episode, isWorthShowing } = await runner.demonstrate(examples[id], usesTools);
  return { tools: episode.turns.map(({ tool }) => tool), answer: episode.said.text, isWorthShowing };
}

test.each([
  ["plain", ["answer"], "$4,200 [1]"],
  ["followup", ["answer"], expect.stringMatching(/^\$4,200 \[\d\]$/)],
  ["hop", ["search", "answer"], expect.stringMatching(/^555-0142 \[\d\]$/)],
  ["buried", ["read", "answer"], "17 crates of Zorblat [1]"],
  ["list", ["answer"], expect.stringMatching(/^Haldane \[[12]\] and Okonkwo \[[12]\]$/)],
  ["sum", ["calculate", "answer"], "$1,550.50 [1]"],
  ["unfindable", ["search", "answer"], null],
  ["unanswerable", ["answer"], null],
])("the golden episode for the %s question calls %o", async (id, tools, answer) => {
  expect(await shown(id)).toEqual({ tools, answer, isWorthShowing: true });
});

test("a golden episode never says or searches for what it has not been shown", async () => {
  expect(await shown("hop", false)).toMatchObject({ tools: ["answer"], answer: null, isWorthShowing: true });
  expect(await shown("reworded")).toMatchObject({ answer: null, isWorthShowing: false });
  const { turns } = await runner.demonstrate(examples.unfindable, true);
  expect(turns.map(({ reply }) => reply).join()).not.toMatch(/quartz|vermilion|zed/i);
});

test.each([
  [2, 0.1, 0.4],
  [1.06, 1, 1],
])("with %d bytes a weight, between %d and %d of the groups ask for log-probabilities", async (bytes, least, most) => {
  const asked = [];
  const host = {
    parallel: 1,
    bytesPerWeight: async () => bytes,
    tokenize: async () => [1],
    sample: async (_, { logprobs }) => asked.push(logprobs) && [{ text: "No.", tokens: [2], logprobs: [] }],
  };
  const checkpoint = { host, name: "a", servedName: "a" };
  for (let seed = 0; seed < 40; seed++) await groupSampler({ runner, checkpoint, seed }, 1)(examples.plain);
  const share = asked.filter(Boolean).length / asked.length;
  expect(share).toBeGreaterThanOrEqual(least);
  expect(share).toBeLessThanOrEqual(most);
});

test("points from one mail share a citation", () => {
  const mails = ["Ann comes on April 18, 2001.", "Bo and Cy come later."].map((text, at) => ({
    handle: at + 1,
    headings: [],
    cautions: [],
    texts: [text],
  }));
  expect(citeEachPoint("Ann on April 18, 2001; Bo and Cy.", mails)).toBe("Ann on April 18, 2001 [1]; Bo and Cy [2]");
  expect(citeEachPoint("Bo and Cy.", mails.slice(1))).toBe("Bo and Cy [2]");
});

test('"I don\'t know" is right only where the mailbox holds no answer', async () => {
  const model = await modelsOf(world).base();
  const scored = async (id) => {
    const metrics = await runner.score(await runner.run(model, examples[id]), examples[id]);
    return [metrics.terms["honest-unknown"], rightMinusWrong(metrics)];
  };
  expect([await scored("unfindable"), await scored("unanswerable")]).toEqual([
    [0, 0],
    [1, 1],
  ]);
  expect([await scored("hop"), await scored("plain")]).toEqual([
    [0, 0],
    [0, 0],
  ]);
});

test("a group that is never right is trained on the golden episode, and one that is right is not", async () => {
  const checkpoint = { host: modelsOf(world).host, name: "base", servedName: BASE_MODEL };
  async function trainedText(id, set = {}) {
    const { batch } = await grpo.prepareStep({
      config: { ...PRESETS.smoke, maxTokens: 100_000, ...set },
      examples: [examples[id]],
      step: 1,
      steps: 1,
      stepSeed: 1,
      sampling: { runner, checkpoint, seed: "1" },
      endToken: END_TOKEN,
      history: [],
    });
    return batch.groups
      .flat()
      .map(({ tokens, mask, advantage }) => [`${Buffer.from(tokens.filter((_, at) => mask[at]))}`, advantage]);
  }
  expect(await trainedText("hop")).toEqual([[expect.stringMatching(/"search".*555-0142/s), 1]]);
  expect([await trainedText("hop", { goldenWeight: 0 }), await trainedText("unanswerable")]).toEqual([[], []]);
});

test("a right answer earns less, the more guesses it lists", async () => {
  const model = await modelsOf(world).base();
  const example = { ...examples.plain, must: [["4200"]] };
  const paddings = [];
  for (const guesses of [0, 2, 11, 27]) {
    vllm.policy = () => ({ answer: `${"oven ".repeat(guesses)}$4,200`, sources: [1] });
    const { terms } = await runner.score(await runner.run(model, example), example);
    paddings.push(terms.padding);
  }
  expect(paddings).toEqual([0, 0, -0.25, -0.5]);
});

test("after a bare 👎, the judge's ranking gives a group its advantages, and a judge that cannot rank gives none", async () => {
  vllm.policy = ({ seed }) => ({ answer: seed % 2 ? "The first" : "The second", sources: [1] });
  const example = { ...examples.plain, expected: undefined, vote: { follows: null, answer: "The third" } };
  const checkpoint = { host: modelsOf(world).host, name: "base", servedName: BASE_MODEL };
  async function advantagesWith(chat) {
    const judge = { db: world.db, reader: { name: "scripted", chat } };
    const sampling = { runner: new RolloutRunner({ ...parts, judge }, runner.signal), checkpoint, seed: "1" };
    const { rollouts } = groupOf(await groupSampler(sampling, 2)(example), { ...PRESETS["qwen-14b"], maxTokens: 1e5 });
    return Object.fromEntries(rollouts.map(({ episode, metrics }) => [episode.said.text, metrics.advantage]));
  }
  async function complete({ messages }) {
    const prefersA1 = messages.at(-1).content.includes("A1: The first");
    return { text: JSON.stringify(prefersA1 ? { A1: 10, A2: 0 } : { A1: 0, A2: 10 }) };
  }
  expect(await advantagesWith({ complete })).toEqual({ "The first [1]": 1, "The second [1]": -1 });
  expect(Object.values(await advantagesWith(undefined))).toEqual([undefined, undefined]);
});
