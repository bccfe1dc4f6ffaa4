import { beforeAll, expect, test } from "vitest";
import { askerOf } from "../../core/scope.ts";
import { exactSearch } from "../../indexer/retrieval/search/exact.ts";
import { searchPage } from "../../indexer/retrieval/search/page.ts";
import { archiveWith } from "../support/archive.ts";
import { eml, folderWith } from "../support/files.ts";

const KAY = "Kay Mann <kay.mann@corp.example>";
const crowd = Array.from({ length: 30 }, (_, at) => `p${at}@corp.example`).join(", ");
const attached = (name, text) => ({
  "content-type": 'multipart/mixed; boundary="b"',
  text: `--b\n\nSee the file.\n--b\ncontent-type: text/plain\ncontent-disposition: attachment; filename="${name}"\n\n${text}\n--b--`,
});

let box;
beforeAll(async () => {
  box = await archiveWith({
    owen: [
      { subject: "A", date: "2024-01-10", from: KAY, text: "The Raptor deal with Kafus costs 12,500 euros." },
      {
        subject: "B",
        date: "2024-02-10",
        from: KAY,
        cc: "Pia Roth <pia@mail.fern.example>",
        text: "Raptor™ is\n> on hold.",
      },
      { subject: "C", date: "2024-03-10", text: "Raptors deal in gas. Hold on." },
      { subject: "D budget", date: "2024-04-10", ...attached("plan_2024.txt", "Kiln repairs") },
      {
        subject: "E",
        date: "2024-05-10",
        from: "Owen Hart <owen@corp.example>",
        bcc: "Ida Quast <iq@corp.example>",
        to: `${crowd}, Uwe Zielke <uz@corp.example>`,
      },
      {
        subject: "F",
        date: "2024-06-10",
        text: "Herr Köhnlein hat die Softwarelizenznummer. Lie\u00adfer\u200bung folgt.",
      },
      { subject: "G", date: "2024-07-10", text: "Koehnlein: 今年的税已经交了" },
      { subject: "H", date: null, from: "Kay Mann <km@home.example>", text: "A raptor." },
    ],
    zoe: [{ subject: "Z", date: "2024-08-10", from: "Zoe Pak <zoe@corp.example>", text: "Raptor" }],
  });
});

const both = () => askerOf(Object.values(box.ids), "UTC");
async function found(text, { asker = box.asker(), archive = box.archive, ...options } = {}) {
  const { total, messages } = await exactSearch(archive, asker, text, { limit: 100, ...options });
  expect(total).toBe(messages.length);
  return messages.map(({ subject }) => subject[0]).join("");
}

const CASES = [
  ["raptor", "BAH"],
  ["raptor*", "CBAH"],
  ["Raptor -Kafus", "BH"],
  ['"on hold"', "B"],
  ['"raptor deal"', "A"],
  ["deal AND raptor", "A"],
  ['raptor -"is on"', "AH"],
  ["12500", "A"],
  ["from:kay", "BAH"],
  ['from:"Mann, Kay" -from:home.example', "BA"],
  ["from:kay.mann@corp.example", "BA"],
  ["from:kay.mann", "BA"],
  ["from:ka", ""],
  ["from:me from:home.example", "EH"],
  ["to:fern.example", "B"],
  ["to:@mail.fern.example", "B"],
  ["to:ern.example", ""],
  ["cc:pia to:owen", "B"],
  ["cc:owen", ""],
  ["to:zielke", "E"],
  ["to:quast bcc:iq@corp.example", "E"],
  ["zielke hello", "E"],
  ["subject:budget", "D"],
  ["subject:raptor", ""],
  ["has:attachment", "D"],
  ["filename:plan filename:.txt", "D"],
  ["kiln", "D"],
  ["after:2024-02-10 before:2024-04-10", "CB"],
  ["Köhnlein", "GF"],
  ["koehnlein", "GF"],
  ["kohnlein", "F"],
  ["Lieferung", "F"],
  ["税", "G"],
  ['"的税已"', "G"],
  ["税的", ""],
];

test.each(CASES)("%s matches %s", async (text, expected) => {
  expect(await found(text)).toBe(expected);
});

test("an index that another release made is not believed", async () => {
  const archive = { db: box.db, engine: { state: async () => "outdated" } };
  for (const [text, expected] of CASES) expect(await found(text, { archive }), text).toBe(expected);
});

test("stemmed matching takes other forms of a word, parts of compounds, and a person's other addresses", async () => {
  expect(await found("the raptors", { matching: "stemmed" })).toBe("CBAH");
  expect(await found('from:"Owe Hart"', { matching: "stemmed" })).toBe("E");
  expect(await found("from:Owe", { matching: "stemmed" })).toBe("");
  expect(await found("Lizenz", { matching: "stemmed" })).toBe("F");
  expect(await found("from:kay.mann@corp.example", { matching: "stemmed" })).toBe("BAH");
});

test("pages hold every match once, in either order", async () => {
  const page = (offset) => exactSearch(box.archive, box.asker(), "-nothing", { limit: 3, offset, sort: "oldest" });
  const pages = await Promise.all([0, 3, 6].map(page));
  expect(pages.map(({ total }) => total)).toEqual([8, 8, 8]);
  expect(pages.flatMap(({ messages }) => messages.map(({ subject }) => subject[0])).join("")).toBe("ABCDEFGH");
});

test("in: narrows the scope, and never widens it", async () => {
  expect(await found("raptor in:Zoe", { asker: both() })).toBe("Z");
  expect(await found("raptor -in:owen", { asker: both() })).toBe("Z");
  expect(await found("raptor", { asker: box.asker({ asOf: "2024-02-01" }) })).toBe("A");
  await expect(found("raptor in:zoe")).rejects.toThrow('none is named "zoe"');
});

test("me is the asker, not the owner of each mailbox that they may read", async () => {
  expect(await found("from:me", { asker: { ...both(), address: "zoe@corp.example" } })).toBe("Z");
  expect(await found("from:me", { asker: { ...both(), address: "kay.mann@corp.example" } })).toBe("BAH");
  expect(await found("from:me", { asker: { ...both(), address: "counsel@corp.example" } })).toBe("");
});

const page = (text, options = {}, asker = box.asker()) =>
  searchPage(box.archive, asker, text, { limit: 10, offset: 0, ...options });
const letters = ({ results }) => results.map(({ subject }) => subject[0]).join("");

test.each([
  ["Raptor -Kafus", {}, "BCH"],
  ["raptor from:kay before:2024-02-01", {}, "A"],
  ['"raptor deal"', {}, "A"],
  ["file has:attachment", {}, "D"],
  ["raptor", { to: "fern.example" }, "B"],
  ["raptor", { to: "@fern.example" }, "B"],
  ["Lizenz", {}, "F"],
  ["Koehnlein", {}, "FG"],
  ["Köhnlein", {}, "FG"],
  ["Lieferung", {}, "F"],
  ["税", {}, "G"],
  ["Softwareliz*", {}, "F"],
  ["to:Quast", {}, "E"],
  ["to:Zielke", {}, "E"],
  ["from:me", {}, "E"],
])("ranked search for %s %o finds %s", async (text, options, expected) => {
  expect([...letters(await page(text, options))].sort().join("")).toBe(expected);
});

test("filters alone, and sorting by date, list and count every match", async () => {
  expect(await page("from:kay", { limit: 2 })).toMatchObject({ total: 3, cut: false, nextOffset: 2 });
  expect(letters(await page("", { from: "kay" }))).toBe("BAH");
  expect(letters(await page("raptors", { sort: "oldest" }))).toBe("ABCH");
  expect(letters(await page("deal", { exact: true }))).toBe("CA");
  expect(await page("raptor", { exact: true, sort: "relevance" })).toMatchObject({ total: 3, results: { length: 3 } });
});

test("a result names its mailbox, recipients and thread", async () => {
  const [result] = (await page("zielke", { exact: true }, both())).results;
  expect(result).toMatchObject({ mailbox: "owen", to: { length: 20 }, recipients: 32, thread: result.id });
});

test("a passage says whose words it quotes", async () => {
  const text = "Agreed, go ahead.\n\nOn 4 March 2024, Pia Roth wrote:\n> The glaze costs 90 euros.";
  const { archive, asker } = await archiveWith({ box: [{ text }] });
  const first = async (text) => (await searchPage(archive, asker(), text, { limit: 1, offset: 0 })).results[0];
  expect((await first("glaze")).quoted).toEqual({ author: "Pia Roth", date: "4 March 2024" });
  expect((await first("agreed")).quoted).toBeUndefined();
});

test("a name that the contacts do not know for an address is still found", async () => {
  const mails = ["Desk", "Desk", "Ida Quast"].map((name, at) => ({
    subject: `${at}`,
    from: `${name} <desk@corp.example>`,
  }));
  const { archive, asker } = await archiveWith({ box: [...mails, { subject: "3", bcc: "Bo Yang <b@corp.example>" }] });
  expect(await found("from:quast", { archive, asker: asker(), matching: "stemmed" })).toBe("2");
  expect(letters(await searchPage(archive, asker(), "Yang", { limit: 5, offset: 0 }))).toBe("3");
});

test.each(["", "???", "kiln OR"])("the exact search %j is refused", async (text) => {
  await expect(page(text, { exact: true })).rejects.toMatchObject({ code: "invalid" });
});

test("ranked results say when they are cut, and exact ones go on", async () => {
  const mails = Array.from({ length: 120 }, (_, at) => ({
    subject: `Report ${at}`,
    text: `Weekly kiln report ${at < 3 ? "late" : ""}`,
  }));
  const { archive, asker } = await archiveWith({ box: mails });
  const last = (text, options = {}) => searchPage(archive, asker(), text, { limit: 30, offset: 90, ...options });
  for (const text of ["kiln", "weekly kiln report", "kiln -late"])
    expect(await last(text), text).toMatchObject({ cut: true, total: null, nextOffset: null, results: { length: 10 } });
  expect((await last("late")).cut).toBe(false);
  expect(await last("kiln -late", { exact: true })).toMatchObject({ cut: false, total: 117, results: { length: 27 } });
});

test("words are found anywhere in a very long mail, also where it is stored in pieces", async () => {
  const filler = (characters) => "pad\n".repeat(characters / 4);
  const text = `first ${filler(999_988)}boundary crossing ${filler(1_100_000)}last`;
  const { archive, asker } = await archiveWith({ box: [{ subject: "L", text }] });
  const search = (text) => found(text, { archive, asker: asker() });
  for (const text of ["first last", '"boundary crossing"']) expect(await search(text), text).toBe("L");
  for (const text of ["first -last", "bounda", "ry"]) expect(await search(text), text).toBe("");
});

test("mail that is stored but not yet indexed is counted", async () => {
  await box.store(folderWith({ "new.eml": eml({ subject: "N", text: "Quince" }) }), "zoe");
  expect(await found("quince", { asker: both() })).toBe("N");
});
