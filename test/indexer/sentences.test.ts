import { expect, test } from "vitest";
import { sentencesOf, textOf } from "../../indexer/text/sentences.ts";

test.each([
  ["list items", "Bring:\n- two ladders\n- the blue tarpaulin\n1. then call\n2. then drive"],
  ["table rows", "| Item | Cost |\n| Glaze | 40 |\n| Clay | |"],
  ["a signature", "Ann Lee\nHead of Kilns\nann@pottery.example\n+44 20 7946 0000"],
  ["a short list in lower case", "apples\npears"],
])("%s keep their lines", (_, text) => {
  expect(textOf(sentencesOf(text))).toBe(text);
});

test("hard-wrapped lines are joined, also where quoting wrapped them again", () => {
  const text = [
    "The kiln will be delivered to the side entrance of the workshop on",
    "Tuesday. Please have someone there who can sign for it and who knows",
    "where",
    "the three-phase socket is, because the driver will not wait.",
    "",
    "Thanks",
  ].join("\n");
  expect(sentencesOf(text).map(({ text, startsLine }) => [text.slice(0, 11), startsLine])).toEqual([
    ["The kiln wi", true],
    ["Please have", false],
    ["Thanks", true],
  ]);
});

test("the rule under a table's heading is left out", () => {
  expect(textOf(sentencesOf("| a | b |\n| --- | :---: |\n| 1 | 2 |"))).toBe("| a | b |\n| 1 | 2 |");
});
