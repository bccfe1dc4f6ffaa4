import fc from "fast-check";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { csvOf } from "../../web/csv.ts";
import { excerptOf, findProof, findWords, wordsIn } from "../../web/highlight.ts";

test.each(["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "=1\n+2", "＝1"])(
  "%j is text in a spreadsheet",
  (cell) => {
    expect(Papa.parse(csvOf([{ cell }]), { header: true }).data).toEqual([{ cell: `'${cell}` }]);
  },
);

const within = (text, spans) => spans.map((span) => text.slice(...span));

test("a passage is found across line breaks and quotation marks, and in parts", () => {
  const text = "Hi Bo,\n> The oven is\n> green. Lunch is late. It costs $4,200 (net).";
  expect(within(text, findProof([text], "The oven is green. … It costs $4,200 (net).", "")[0])).toEqual([
    "The oven is\n> green.",
    "It costs $4,200 (net).",
  ]);
  expect(findProof([text], "Nothing is like this.", "")).toEqual([[]]);
});

test("a query's words are marked, a short one only where it stands alone, and its operators are not", () => {
  const words = wordsIn('from:anna "deck oven" -lease -"old van" -to:bo PO OR subject:Größe NOT draft 42 合同');
  expect(words).toEqual(["deck", "oven", "PO", "Größe", "42", "合同"]);
  const text = "Two Ovens, proven by post in größe 142, po 42. 签合同吧";
  expect(within(text, findWords(text, words))).toEqual(["Ovens", "größe", "po", "42", "合同"]);
});

const LEASE = "Dear Bo,\nThe lease is signed. The rent is $3,850 a month. Regards";

test("where the passage is all of a mail, the sentence behind the answer is marked, and no quoted signature", () => {
  const signature = "\nAnn Lee\nSenior Broker at Lakeshore Realty, 14 Dock Street";
  const texts = [LEASE + signature, `We are still waiting for the landlord to make up his mind.${signature}`];
  const marks = findProof(texts, texts[0], "It is $3,850 a month");
  expect(texts.map((text, at) => within(text, marks[at]))).toEqual([["The rent is $3,850 a month."], []]);
});

test("an excerpt starts where the answer stands, and has no table's bars or link's address", () => {
  expect(excerptOf(LEASE, "It is $3,850 a month")).toBe("… The rent is $3,850 a month. Regards");
  expect(excerptOf("| Tape | $2 |\n| | $9 |\nPay (https://pay.example/1)", "")).toBe("Tape · $2 · $9 · Pay");
});

test("no word is taken for a pattern", () => {
  const isLiteral = (text, word) =>
    within(text, findWords(text, [word])).every((found) => found.toLowerCase().startsWith(word.toLowerCase()));
  fc.assert(fc.property(fc.string(), fc.string({ maxLength: 4 }), isLiteral));
});
