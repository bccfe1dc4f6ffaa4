import { describe, expect, test } from "vitest";
import { MAX_ZIP_ENTRIES } from "../../indexer/ingest/limits.ts";
import { docxOf, linesOf, mailWith, pdfOf, readFile, zipOf } from "../support/documents.ts";

describe("a PDF", () => {
  const field = (x, y, entries) => `/Subtype/Widget/Rect[${x} ${y} ${x + 12} ${y + 16}]${entries}`;

  test("shows what is filled into its form beside each label", async () => {
    const box = (y, name, state) =>
      field(30, y, `/FT/Btn/T(${name})/V/${state}/AS/${state}/AP<</N<</Yes 4 0 R/Off 4 0 R>>>>`);
    const annotations = [
      field(200, 656, "/FT/Ch/Ff 131072/T(terms)/V(n45)/Opt[[(n30)(30 days)][(n45)(45 days)]]"),
      field(200, 696, "/FT/Tx/T(name)/V(Kestrel Joinery)"),
      box(616, "insured", "Yes"),
      box(576, "exempt", "Off"),
      field(50, 518, "/FT/Tx/T(f5)/V(Ring first)"),
      field(50, 100, "/FT/Tx/T(f6)/TU(Reference)/V(K-17)"),
      field(50, 200, "/FT/Tx/T(f7)/F 2/V(Unseen)"),
      "/Subtype/Text/Rect[0 0 9 9]/Contents(Check this.)",
    ];
    expect(await linesOf(pdfOf("Company:\nTerms:\nInsured\nExempt\nRemarks:", { annotations }))).toEqual([
      expect.stringMatching(
        /^Company: Kestrel Joinery\nTerms: 45 days\n ?\[x\] Insured\n ?\[ \] Exempt\nRemarks: Ring first ?\nReference: K-17$/,
      ),
      "Comment: Check this.",
    ]);
  });

  test("joins a word that a line's end has broken, unless the hyphen is its own", async () => {
    const { lines, hidden } = await readFile(
      pdfOf("The indem-\nnity is long-\nterm, not Anglo-\nIrish, for 2024-\n2025. It is long-term."),
    );
    expect(lines).toEqual(["The indemnity\nis long-term,\nnot Anglo-Irish,\nfor 2024-\n2025. It is long-term."]);
    expect(hidden).toContain("indem-nity");
  });
});

describe("a zip", () => {
  test("gives each file's name and text, and says what it could not read", async () => {
    const inner = zipOf({ "in.eml": mailWith({ "deep.docx": docxOf("Deep down.") }, { subject: "Inner" }) });
    const { lines, unreadable } = await readFile(
      zipOf({ "Büro/a.pdf": pdfOf("The kiln costs $900."), "__MACOSX/._a.pdf": "x", "b.exe": "MZ", "c.zip": inner }),
    );
    expect(lines.join("|")).toMatch(
      /^Büro\/a.pdf\|The kiln costs \$900.\|b.exe \(a kind of file.*\)\|c.zip\|in.eml\|.*deep.docx\|Deep down.$/s,
    );
    expect(unreadable).toMatch(/^not all of its files were read/);
  });

  const zeros = Buffer.alloc(20_000_000, " ");
  const lying = zipOf({ "a.txt": zeros });
  lying.writeUInt32LE(10, lying.indexOf("PK\x01\x02") + 24);
  const locked = zipOf({ "a.txt": "Secret" });
  locked[locked.indexOf("PK\x01\x02") + 8] |= 1;
  const wide = zipOf({ "a.bin": zeros.subarray(0, 10_000_000) });
  const copies = (count, content) =>
    zipOf(Object.fromEntries(Array.from({ length: count }, (_, at) => [`${at}.txt`, content])));

  test.each([
    ["one file that unpacks to much", zipOf({ "a.txt": zeros }), /unpacks to more than the limit/],
    ["a size that is a lie", lying, /too many bytes/],
    ["zips inside zips", [1, 2, 3].reduce((inner) => zipOf({ "a.zip": inner }), copies(1, "x")), /limit of 3 zips/],
    ["too many files", copies(MAX_ZIP_ENTRIES + 1, "x"), /limit of 1000 files/],
    ["a password", locked, /protected by a password$/],
    ["a Word file that unpacks to much", docxOf(`${zeros}`), /100 times its size/],
    ["a Word file of countless paragraphs", docxOf("<w:p/>".repeat(1_000_000)), /1000000 XML elements/],
    ["a Word file that is nested deeply", docxOf("<w:r>".repeat(10_000)), /nested more deeply/],
  ])("is refused with %s", async (_, content, reason) => {
    expect((await readFile(content)).unreadable).toMatch(reason);
  });

  test("shares one limit with the zips inside it", async () => {
    const { lines } = await readFile(copies(50, wide));
    expect(lines.filter((line) => line.startsWith("a.bin (it unpacks"))).toHaveLength(49);
  });
});
