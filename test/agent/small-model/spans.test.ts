import { expect, test } from "vitest";
import { likeliestSpan } from "../../../agent/small-model/spans.ts";

const message = { subject: "Lease", from: { name: "Ivo Marsh", address: "ivo@example.com" }, to: [] };

test.each([
  ["Who told me that I signed my lease", "Who told Dana that Dana signed Dana's lease?"],
  ["Where did I say I'm staying?", "Where did Dana say Dana is staying?"],
  ["What i’ve paid, and what I'll owe?", "What Dana has paid, and what Dana will owe?"],
  ["What is Phase I's budget for the I-10 site?", "What is Phase I's budget for the I-10 site?"],
])("the extractive model reads %j as %j", async (question, expected) => {
  const read = [];
  async function extractor(text) {
    read.push(text);
    return [];
  }
  await likeliestSpan(extractor, question, [{ message, text: "Signed.", relevance: 0 }], { name: "Dana Holt" });
  expect(read).toEqual([expected]);
});
