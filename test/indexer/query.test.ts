import fc from "fast-check";
import { expect, test } from "vitest";
import { PostbagError } from "../../core/errors.ts";
import { formatQuery, parseQuery, parseQuestion, searchedText } from "../../indexer/retrieval/search/syntax.ts";
import { foldText, phraseOf } from "../../indexer/text/phrases.ts";

const is = (field, value) => ({ field, value });
const not = (field, value) => ({ field, value, negated: true });

test.each([
  ["gas prices", "gas prices", []],
  ["log in: how, due before: lunch", "log in: how, due before: lunch", []],
  ["from:kay turbine", "turbine", [is("from", "kay")]],
  ['FROM: kay To:"Stone, Rick"', "", [is("from", "kay"), is("to", "Stone, Rick")]],
  ["Raptor -Kafus", "Raptor", [not("text", "Kafus")]],
  [
    '“gas deal” -"first draft" -to:x.example',
    "",
    [is("text", "gas deal"), not("text", "first draft"), not("to", "x.example")],
  ],
  ["has:Attachments filename:budget.xls", "", [is("has", "attachment"), is("filename", "budget.xls")]],
  ["after:2001/3/5 before:2002", "", [is("after", "2001-03-05"), is("before", "2002-01-01")]],
  ['in:"Sales team" subject:Q3 Lizenz*', "", [is("in", "Sales team"), is("subject", "Q3"), is("text", "Lizenz*")]],
  ['re: e-mail - at 10:30 http://x.example 27" screen', 're: e-mail - at 10:30 http://x.example 27" screen', []],
])("the search %s", (text, words, conditions) => {
  expect(parseQuery(text)).toEqual({ words, conditions });
});

test.each([
  ["before:01/02/2024", "YYYY-MM-DD"],
  ["after:2024-02-30", "YYYY-MM-DD"],
  ["has:wings", "has:attachment"],
  ['from:""', "needs a word"],
  ["gas from:", "needs a word"],
  ["word ".repeat(5000), "longer than 1000 characters"],
])("a search that cannot be meant is refused: %#", (text, reason) => {
  expect(() => parseQuery(text)).toThrow(reason);
});

test.each([
  'What did Kay mean by "the usual terms"?',
  "Who did I send it to: Bob or Kay?",
  "The deal -the big one- closed before:noon, at -5 degrees?",
  "Subject: budget. Who wrote it?",
])("the question %s stays words", (text) => {
  expect(parseQuestion(text)).toEqual({ words: text, conditions: [] });
});

test("an operator in a question binds", () => {
  const query = parseQuestion("What is the price from:kay subject:turbine?");
  expect(query.conditions).toEqual([is("from", "kay"), is("subject", "turbine")]);
  expect(searchedText(query)).toBe("What is the price turbine");
});

const PIECES = [
  ...'"“”«-:* \n\\([.?',
  "from:",
  "to:",
  "in:",
  "has:",
  "after:",
  "2024-01-01",
  "kay",
  "é",
  "税",
  "1,000",
  "\0",
];
const typed = fc.oneof(
  fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join("")),
  fc
    .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 3 })
    .map((pieces) => pieces.join("").repeat(1000).slice(0, 1000)),
  fc.string({ unit: "binary", maxLength: 200 }),
);

test("any text is read or refused, quickly, and its conditions print back as themselves", () => {
  const property = fc.property(typed, (text) => {
    parseQuestion(text);
    try {
      const { conditions } = parseQuery(text);
      for (const condition of conditions.slice(0, 20)) {
        phraseOf(condition.value).isIn(foldText(text));
        if (condition.alternatives || /["“”«»]/.test(condition.value) || condition.value.length > 900) continue;
        expect(parseQuery(formatQuery({ words: "", conditions: [condition] })).conditions).toEqual([condition]);
      }
    } catch (error) {
      if (!(error instanceof PostbagError)) throw error;
    }
  });
  fc.assert(property, { numRuns: 500, interruptAfterTimeLimit: 20_000, markInterruptAsFailure: true });
});
