import fc from "fast-check";
import { Meilisearch } from "meilisearch";
import { beforeAll, describe, expect, test } from "vitest";
import { installName } from "../../core/database.ts";
import { definitionsFor, mineDefinitions } from "../../indexer/directory/definitions.ts";
import { defineTerm } from "../../indexer/directory/glossary.ts";
import { peopleNamed } from "../../indexer/directory/people.ts";
import { search } from "../../indexer/retrieval/search/search.ts";
import { parseQuestion, withFilters } from "../../indexer/retrieval/search/syntax.ts";
import { archiveWith } from "../support/archive.ts";

const OWEN = "Owen Hart <owen@corp.example>";
const filler = (count, word) => Array.from({ length: count }, (_, at) => `Line ${word}${at} says nothing.`).join(" ");
const QUOTE = "The harbour crane lease costs 900 a week and includes the operator and the fuel.";

let box;
beforeAll(async () => {
  box = await archiveWith({
    owen: [
      { subject: "Boiler", text: `${filler(60, "a")} The boiler warranty expires in 2031. ${filler(60, "b")}` },
      { subject: "Report January", date: "2024-01-10", text: "The sales report is attached." },
      { subject: "Report February", date: "2024-02-14", text: "The sales report is attached!" },
      { subject: "Report March", date: "2024-03-12", text: "The sales report is attached, again." },
      { subject: "Undated", date: null, text: "A sales report of no date." },
      { subject: "From Bay", from: '"Bay, Rick" <rick.bay@corp.example>', text: "The picnic is on." },
      { subject: "From Bay at home", from: "Rick Bay <rb77@home.example>", text: "Bring a kite." },
      { subject: "From Stone", from: "Rick Stone <stone@corp.example>", text: "The picnic is off." },
      { subject: "To Stone", from: OWEN, to: "Rick Stone <stone@corp.example>", text: "Why no picnic?" },
      { subject: "Defined", date: "2024-02-01", text: "We need a Power Purchase Agreement (PPA) soon." },
      { subject: "Acronym only", text: "The PPA was countersigned." },
      { subject: "Skylark", text: "Skylark is delayed." },
      { subject: "German", text: "Die Änderung der Straßenführung ist genehmigt." },
      { subject: "Japanese", text: "来週の会議は東京で行われます。" },
      { subject: "Arabic", text: "تمت الموافقة على الميزانية" },
      { subject: "Vast", text: `${filler(9000, "w")} Finally, a zeppelin.` },
      ...[1, 2, 3, 4, 5, 6].map((copy) => ({
        subject: "Re: Crane",
        date: `2024-03-0${copy}`,
        text: `Ok.\n\n> ${QUOTE}`,
      })),
      { subject: "Other crane", text: "A smaller crane can be leased too." },
    ],
    zoe: [
      {
        subject: "Secret",
        to: "Zoe Quill <zoe@corp.example>",
        text: "The boiler warranty is void. Ask the Night Owl Desk (NOD) about xylophones.",
      },
    ],
  });
});

test("a long mail that answers is ranked by all its text, among digests that use up the time for long mails", async () => {
  const padding = "Nothing of note happened in the market today. ".repeat(4000);
  const digests = ["kiln", "glaze", "cobalt", "batch", "firing"].map((word) => ({
    subject: "Digest",
    text: `${word}. ${padding}`,
  }));
  const report = {
    subject: "Report",
    date: "2024-03-01",
    text: `${padding}The cobalt glaze batch needs a kiln firing of nine hours.`,
  };
  const { subjects } = await archiveWith({ box: [...digests, report] });
  expect(await subjects("kiln firing for the cobalt glaze batch")).toEqual(["Report", ...digests.map(() => "Digest")]);
});

test("a whole question finds its mail, at the passage that answers it", async () => {
  const { hits } = await search(box.archive, box.asker(), { text: "When does the warranty on our boilers expire?" });
  expect(hits[0].message.subject).toBe("Boiler");
  expect(hits[0].passages[0].text).toContain("The boiler warranty expires in 2031.");
  expect(hits[0].passages[0].text.split(" ").length).toBeLessThanOrEqual(70);
});

test.each([
  ["waranty boilre", "Boiler"],
  ["strassenfuhrung", "German"],
  ["ÄNDERUNG", "German"],
  ["東京の会議", "Japanese"],
  ["ميزانية", "Arabic"],
  ["zeppelin", "Vast"],
])("%s finds %s", async (text, subject) => {
  expect((await box.subjects(text))[0]).toBe(subject);
});

test("of many copies of a passage, only the best match and the original come before other mail", async () => {
  const { hits } = await search(box.archive, box.asker(), { text: "harbour crane lease" });
  expect(hits.slice(0, 3).map(({ message }) => `${message.subject} ${new Date(message.date).getUTCDate()}`)).toEqual([
    "Re: Crane 6",
    "Re: Crane 1",
    "Other crane 5",
  ]);
  expect(hits).toHaveLength(7);
});

test("a reranker has the last word", async () => {
  const reranker = async (_, passage) => (passage.includes("smaller") ? 10 : -10);
  const { hits } = await search({ ...box.archive, reranker }, box.asker(), { text: "harbour crane lease" });
  expect(hits[0].message.subject).toBe("Other crane");
});

describe("scope", () => {
  test("no text in a query or a filter reaches another mailbox, or breaks the search", async () => {
    const piece = fc.constantFrom(
      "boiler",
      "xylophones",
      "xylophons",
      '"',
      "\\",
      " OR mailbox = 2",
      "]",
      "%",
      "Zoe",
      "NOD",
      "\0",
      "*",
    );
    const text = fc.oneof(
      fc.array(piece).map((pieces) => pieces.join(" ")),
      fc.string({ unit: "binary" }),
    );
    await fc.assert(
      fc.asyncProperty(text, fc.option(text, { nil: undefined, freq: 2 }), async (text, from) => {
        expect(await box.subjects(withFilters(parseQuestion(text), { from }))).not.toContain("Secret");
      }),
    );
    expect(await box.subjects("xylophones", { mailbox: "zoe" })).toEqual(["Secret"]);
  });

  test("mail from the as-of day on is hidden, and so is undated mail", async () => {
    expect((await box.subjects("sales report", { asOf: "2024-02-14" })).sort()).toEqual(["Report January"]);
    expect(await box.subjects("sales report")).toContain("Undated");
  });

  test("people and terms come only from mail in the scope", async () => {
    const scope = (options) => box.asker(options).scope;
    expect(await peopleNamed(box.db, scope(), "Zoe")).toEqual([]);
    expect(await peopleNamed(box.db, scope({ asOf: "2024-01-01" }), "Rick")).toEqual([]);
    expect(await definitionsFor(box.db, scope(), "What is NOD?")).toEqual([]);
    expect(await definitionsFor(box.db, scope({ asOf: "2024-02-01" }), "What is a PPA?")).toEqual([]);
    expect(await definitionsFor(box.db, scope({ mailbox: "zoe" }), "What is NOD?")).toEqual([
      { term: "nod", meaning: "Night Owl Desk" },
    ]);
  });
});

test.each([
  ["the sales report from last month", "Report February"],
  ["the sales report two months ago", "Report January"],
  ["the latest sales report", "Report March"],
])("%s is %s", async (text, subject) => {
  expect((await box.subjects(text, { asOf: "2024-03-20" }))[0]).toBe(subject);
});

describe("people", () => {
  test("names in any order and several addresses are one person, and whom the owner writes to comes first", async () => {
    const named = async (text) =>
      (await peopleNamed(box.db, box.asker().scope, text)).map(({ addresses }) => addresses.sort());
    const bay = ["rb77@home.example", "rick.bay@corp.example"];
    expect(await named("Rick")).toEqual([["stone@corp.example"], bay]);
    expect(await named("Bay, Rick")).toEqual([bay]);
    expect(await named("rb77@home.example")).toEqual([bay]);
    expect(await named("me")).toEqual([["owen@corp.example"]]);
  });

  test("filters take names", async () => {
    expect((await box.subjects('from:"Rick Bay"')).sort()).toEqual(["From Bay", "From Bay at home"]);
    expect(await box.subjects("picnic from:me to:stone")).toEqual(["To Stone"]);
    expect(await box.subjects("picnic from:Nobody")).toEqual([]);
  });

  test('"Rick" and "I" steer the ranking', async () => {
    expect((await box.subjects("What did Rick say about the picnic?"))[0]).toBe("From Stone");
    expect((await box.subjects("What did I say about the picnic?"))[0]).toBe("To Stone");
  });
});

describe("terms", () => {
  test("are mined where the initials or the wording fit", () => {
    const text =
      'The Bank of New York ("BNY"), our SLA (service level agreement), Project Heron (the office move), and Monday (FYI).';
    expect(mineDefinitions(text)).toEqual([
      { term: "bny", meaning: "Bank of New York" },
      { term: "sla", meaning: "service level agreement" },
      { term: "heron", meaning: "the office move" },
    ]);
  });

  test("a spelled-out name finds mail with only its acronym", async () => {
    expect(await box.subjects("power purchase agreement")).toContain("Acronym only");
  });

  test("the glossary is used in search", async () => {
    expect(await box.subjects("warehouse relocation")).toEqual([]);
    await defineTerm(box.db, { term: "skylark", meaning: "warehouse relocation" });
    expect(await box.subjects("warehouse relocation")).toEqual(["Skylark"]);
  });
});

test("a single word lists all its exact matches", async () => {
  const mails = Array.from({ length: 45 }, (_, at) => ({ subject: `Lease ${at}` }));
  const { subjects } = await archiveWith({ box: [...mails, { subject: "At least" }] });
  expect((await subjects("lease")).sort()).toEqual(mails.map(({ subject }) => subject).sort());
});

test("a lost index is rebuilt from the database", async () => {
  const { db, settings, index, subjects } = await archiveWith({ box: [{ subject: "Kept", text: "marmalade" }] });
  const meilisearch = new Meilisearch({ host: settings.MEILI_URL, apiKey: settings.MEILI_KEY });
  await meilisearch.deleteIndex(await installName(db)).waitTask({ timeout: 30_000 });
  await expect(subjects("marmalade")).rejects.toThrow(/postbag up/);
  await index();
  expect(await subjects("marmalade")).toEqual(["Kept"]);
});
