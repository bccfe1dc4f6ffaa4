import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { defineTerm, GlossaryEntry, listGlossary, removeTerm } from "../../indexer/directory/glossary.ts";
import { searchPage } from "../../indexer/retrieval/search/page.ts";
import { search } from "../../indexer/retrieval/search/search.ts";
import { foldText, phraseOf } from "../../indexer/text/phrases.ts";
import { termsOf } from "../../indexer/text/terms.ts";
import { variantTermsOf } from "../../indexer/text/variants.ts";
import { archiveWith } from "../support/archive.ts";

const [BO, CY] = ["Bo Yang <bo@corp.example>", "Cy Lee <cy@corp.example>"];
let box;
beforeAll(async () => {
  box = await archiveWith({
    owen: [
      { subject: "A fruit", date: "2024-01-10", text: "Apples are in." },
      { subject: "B fruit", date: "2024-02-10", from: BO, text: "Pears are in." },
      { subject: "C apples", date: "2024-03-10", from: CY, cc: BO, text: "No pears, and no other fruit." },
      { subject: "D", date: "2024-04-10", text: "Pay to DE02 1234 5678 0000 4455 66 or NL91ABNA0417164300." },
      { subject: "E", date: "2024-05-10", text: "Call +1 (614) 555-0177 about the 123456.78 euros, or 15% of it." },
      { subject: "F", date: "2024-06-10", text: "She knows C++ and .NET, and uses Notepad++." },
      { subject: "G", date: "2024-07-10", text: "He knows C#, the net and 15 kinds of notepad." },
      { subject: "H", date: "2024-08-10", text: "Use car park C. Ring 0612345678, on the 401(k) plan." },
    ],
  });
});

const page = (text, options = {}, archive = box.archive) =>
  searchPage(archive, box.asker({ asOf: "2024-09-01" }), text, { limit: 20, offset: 0, exact: true, ...options });
const letters = ({ results }) => results.map(({ subject }) => subject[0]).join("");

const CASES = [
  ["apples OR pears", "CBA"],
  ["apples or pears", "CBA"],
  ["{apples pears}", "CBA"],
  ["fruit and pears", "CB"],
  ["apples or pears from:bo", "B"],
  ["(apples from:ann) OR (pears from:bo)", "BA"],
  ["from:cy or subject:A", "CA"],
  ["fruit NOT pears", "A"],
  ["fruit -(apples pears)", "BA"],
  ["fruit NOT (from:bo OR from:cy)", "A"],
  ["from:(bo cy)", "CB"],
  ["from:(cy lee)", "C"],
  ["from:(bo OR cy)", "CB"],
  ["from:{bo cy}", "CB"],
  ["from:bo,cy", "CB"],
  ['from:"Bo Yang","Cy Lee"', "CB"],
  ["from:bo@corp.example; cy@corp.example", "CB"],
  ["fruit -from:bo,cy", "A"],
  ["to:(owen bo)", "C"],
  ["participants:bo", "CB"],
  ["subject:(fruit OR apples)", "CBA"],
  ["subject:(fruit B)", "B"],
  ["body:apples", "A"],
  ["body:fruit", "C"],
  ["*pples", "CA"],
  ["*ear*", "CB"],
  ["fruit hasattachment:no", "CBA"],
  ["newer_than:2m", "HG"],
  ["older_than:7m", "A"],
  ["received:2024-02-10", "B"],
  ["received:2024-02..2024-03-10", "CB"],
  ["received>=2024-07-10", "HG"],
  ["sent:<2024-02-10", "A"],
  ["fruit -received:2024-02", "CA"],
  ["401(k)", "H"],
  ['fruit -"colour:red"', "CBA"],
  ["(pears", "CB"],
  ["DE02123456780000445566", "D"],
  ["de02 1234 5678 0000 4455 66", "D"],
  ["NL91 ABNA 0417 1643 00", "D"],
  ['"NL91 ABNA 0417 1643 00"', "D"],
  ["DE02123456780000445567", ""],
  ["6145550177", "E"],
  ["+16145550177", "E"],
  ["614.555.0177", "E"],
  ["ring 06 12 34 56 78", "H"],
  ["12345678 euros", ""],
  ["C++", "F"],
  ['"c++"', "F"],
  ["C#", "G"],
  ["C -apples", "H"],
  [".NET", "F"],
  ["net", "GF"],
  ["Notepad++", "F"],
  ["15%", "E"],
];

test.each(CASES)("%s matches %s", async (text, expected) => {
  const found = await page(text);
  expect(letters(found)).toBe(expected);
  expect(letters(await page(found.query)), `as understood: ${found.query}`).toBe(expected);
  const withoutIndex = { db: box.db, engine: { state: async () => "outdated" } };
  expect(letters(await page(text, {}, withoutIndex))).toBe(expected);
});

test.each([
  ["is:unread", "is:unread"],
  ["-is:starred apples", "is:starred"],
  ["has:drive", "has:drive"],
  ["label:fruit", "label:"],
  ["larger:5M", "larger:"],
  ["colour:red", "colour:"],
  ["apples -colour:red", "colour:"],
  ["received:yesterday", "received:"],
  ["apples AROUND 5 pears", "AROUND"],
  ["apples NEAR(5) pears", "NEAR"],
  ["ap*les", "ap*les"],
  ["app?es", "app?es"],
  ['"apples * in"', "apples * in"],
  ["aples~", "aples~"],
  [`${"(".repeat(500)}apples`, "deep"],
])("the exact search %s is refused by name", async (text, name) => {
  await expect(page(text)).rejects.toMatchObject({ code: "invalid", message: expect.stringContaining(name) });
});

test.each([
  ["DE02123456780000445566", "D"],
  ["whose is NL91 ABNA 0417 1643 00", "D"],
  ["0016145550177", "E"],
  ["+31 6 1234 5678", "H"],
  ["C++", "F"],
  ["C#", "G"],
])("ranked search for %s puts %s among its first", async (text, expected) => {
  expect(letters(await page(text, { exact: false })).slice(0, text.startsWith("+") ? 2 : 1)).toContain(expected);
});

test("in ranked search, alternatives among filters bind, and those among words only rank", async () => {
  expect([...letters(await page("fruit (from:bo OR from:cy)", { exact: false }))].sort()).toEqual(["B", "C"]);
  expect(letters(await page("car park quinces or plums", { exact: false }))).toBe("H");
});

test("the index has the terms that a phrase is narrowed by, for any text that holds the phrase", () => {
  const pieces = fc.constantFrom(
    ..."  -.,()/+#%*",
    "c",
    "de02",
    "net",
    "12",
    "345",
    "6789",
    "5550177",
    "é",
    "税",
    "\n",
  );
  const texts = fc.array(pieces, { minLength: 1, maxLength: 9 });
  const property = fc.property(texts, fc.nat(8), fc.boolean(), (parts, start, isCompact) => {
    const [text, tail] = [parts.join(""), parts.slice(start).join("").trim()];
    const { isIn, termLists } = phraseOf(isCompact ? tail.replaceAll(" ", "") : tail);
    const indexed = new Set([...termsOf(text), ...variantTermsOf(text)]);
    return !isIn(foldText(text)) || termLists.some((terms) => terms.every((term) => indexed.has(term)));
  });
  fc.assert(property, { numRuns: 3000, seed: 1 });
});

test("a glossary term keeps its case, and the cross-encoder is told what it means", async () => {
  await defineTerm(box.db, GlossaryEntry.parse({ term: "bluebird", meaning: "a bird" }));
  await defineTerm(box.db, GlossaryEntry.parse({ term: "BlueBird", meaning: "car park" }));
  expect(await listGlossary(box.db)).toEqual([{ term: "BlueBird", meaning: "car park" }]);
  const asked = new Set();
  const reranker = async (question) => asked.add(question).size;
  const { hits } = await search({ ...box.archive, reranker }, box.asker(), { text: "Where is bluebird?" });
  expect(hits[0].message.subject).toBe("H");
  expect([...asked]).toEqual(["Where is bluebird (car park)?"]);
  await removeTerm(box.db, "BLUEBIRD");
  expect(await listGlossary(box.db)).toEqual([]);
});
