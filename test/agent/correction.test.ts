import { beforeAll, expect, test } from "vitest";
import { findSupport } from "../../agent/correction.ts";
import { archiveWith } from "../support/archive.ts";

let box;
beforeAll(async () => {
  box = await archiveWith({
    ours: [
      { id: "<brandt>", subject: "Roof bid", text: "Brandt has bid $18,400 for the roof." },
      { id: "<kessler>", subject: "Another bid for the roof", text: "Kessler would do the roof for $17,000." },
    ],
    theirs: [{ subject: "Roof bid", text: "Voss has bid $9,100 for the roof." }],
  });
});

test.each([
  ["Kessler", ["<kessler>"]],
  ["Brandt $18,400 and Kessler $17,000", ["<brandt>", "<kessler>"]],
  ["Brandt $18,400 and Kessler $16,000", [undefined]],
  ["Brandt, Kessler and Voss", [undefined]],
  ["That is plain wrong", [undefined]],
  ["?", [undefined]],
])("beside a small model or its adapter, the correction %j is supported by one of %j", async (correction, sources) => {
  for (const model of [{ parameters: 3.5e8 }, { parameters: 3.5e8, trained: true }]) {
    const agent = { archive: box.archive, model, limits: { deadlineSeconds: 30 } };
    const source = await findSupport(
      agent,
      box.asker(),
      { question: "Who has bid for the roof?", follows: null },
      correction,
    );
    expect(sources).toContain(source?.messageId);
  }
});
