import fc from "fast-check";
import { expect, test } from "vitest";
import { sectionsOf } from "../../indexer/retrieval/reading/sections.ts";

const HEADER = "On 5 March 2024 at 09:30, Ann Lee <ann@corp.example> wrote:";
const FOOTER = "This mail is meant only for its addressee.";
const cut = (text, annotations) => sectionsOf({ text, annotations })?.map(({ kind, text }) => [kind, text]);

test("a reply is its writer's words, its footer and the mail that it quotes", () => {
  const text = `Yes, six.\n\nThis mail is meant only\nfor its addressee.\n\n${HEADER}\n> How many?\n>\n> ${FOOTER}`;
  expect(sectionsOf({ text, annotations: { boilerplate: [FOOTER] } })).toEqual([
    { kind: "own", text: "Yes, six." },
    { kind: "boilerplate", text: "This mail is meant only\nfor its addressee." },
    { kind: "quoted", text: `How many?\n\n${FOOTER}`, author: "Ann Lee", date: expect.stringContaining("2024") },
  ]);
});

test.each(["Yes, six.", FOOTER, `Yes, six. ${FOOTER}`, ""])("nothing is folded away in %j", (text) => {
  expect(cut(text, { boilerplate: [FOOTER] })).toBeUndefined();
});

test("answers that are typed into the quotation are the writer's own", () => {
  expect(cut(`See below.\n\n${HEADER}\n> How many?\n> Six of them.\n> When?`, { answers: ["Six of them."] })).toEqual([
    ["own", "See below."],
    ["quoted", "How many?"],
    ["own", "Six of them."],
    ["quoted", "When?"],
  ]);
});

test("a quotation without marks starts where the earlier mail does", () => {
  const quotation = { start: "How many doors need keys?", author: "Ann Lee", date: "" };
  expect(cut("Six.\n\nHow many doors\nneed keys?\nAnn", { quotation })).toEqual([
    ["own", "Six."],
    ["quoted", "How many doors\nneed keys?\nAnn"],
  ]);
});

test("no word is lost or moved", () => {
  const lines = fc.array(fc.constantFrom("", "Six doors.", "> How many?", ">> Keys", FOOTER, "| a | b |"));
  const words = (text) => text.match(/[^\s>]+/g);
  const annotations = { boilerplate: [FOOTER], answers: ["Keys"] };
  fc.assert(
    fc.property(lines, (lines) => {
      const text = lines.join("\n");
      expect(
        words(
          cut(text, annotations)
            ?.map(([, text]) => text)
            .join("\n") ?? text,
        ),
      ).toEqual(words(text));
    }),
  );
});
