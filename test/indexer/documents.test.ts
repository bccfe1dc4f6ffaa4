import { utils, write } from "@e965/xlsx";
import { describe, expect, test } from "vitest";
import { readAttachments } from "../../indexer/ingest/attachments/extract.ts";
import { MAX_ZIP_ENTRIES } from "../../indexer/ingest/limits.ts";
import { docxOf, mailWith, pdfOf, zipOf } from "../support/documents.ts";
import { workbookOf } from "../support/spreadsheets.ts";

/** `lines` are the file's paragraphs. */
async function read(content, name = "file") {
  const { attachments, texts, hiddenText } = await readAttachments({
    files: [{ name, type: "", content: Buffer.from(content) }],
  });
  return { lines: texts[0].split("\n\n"), hidden: hiddenText, unreadable: attachments[0].unreadable };
}
const linesOf = async (...given) => (await read(...given)).lines;

describe("a sheet", () => {
  const rowsOf = async (rows, options) => (await linesOf(workbookOf({ Costs: rows }, options))).slice(1);
  const number = (v, z) => ({ t: "n", v, z });

  test.each(["xlsx", "xls"])("in .%s shows each cell in its format", async (bookType) => {
    const cells = [
      [number(0.155, "0.0%"), "15.5%"],
      [number(-1234.5, '"$"#,##0.00;("$"#,##0.00)'), "($1,234.50)"],
      [number(417, "00000"), "00417"],
      [number(0.1 + 0.2), "0.3"],
      [number(4006381333931), "4006381333931"],
      [number(45720, "m/d/yy"), "2025-03-04"],
      [number(45720, "dd/mm/yyyy"), "04/03/2025 (2025-03-04)"],
      [number(45720, "mmm-yy"), "Mar-25"],
      [number(0.6041666667, "h:mm"), "14:30"],
      [number(1.5, "[h]:mm"), "36:00"],
      ["Two\nlines", "Two lines"],
    ];
    expect(await rowsOf([["Value"], ...cells.map(([cell]) => [cell])], { bookType })).toEqual([
      "Value",
      ...cells.map(([, shown]) => `Value: ${shown}`),
    ]);
  });

  test.each(["xlsx", "xls", "ods"])("in .%s repeats a merged cell in each of its rows", async (bookType) => {
    const rows = [["Region", "Depot"], ["North", "Alder"], [null, "Birch"], ["Closed"], ["South", "Elm"]];
    expect((await rowsOf(rows, { merges: ["A2:A3", "A4:B4"], bookType })).slice(1)).toEqual([
      "Region: North, Depot: Alder",
      "Region: North, Depot: Birch",
      "Closed",
      "Region: South, Depot: Elm",
    ]);
  });

  const LEAVES = ["Plan", "Real", "Plan", "Real"];
  test.each([
    ["merged, under a title", [["Costs"], [null, 2024, null, 2025], ["Depot", ...LEAVES]], ["A1:E1", "B2:C2", "D2:E2"]],
    [
      "merged both ways",
      [
        ["Depot", "2024", null, "2025"],
        [null, ...LEAVES],
      ],
      ["A1:A2", "B1:C1", "D1:E1"],
    ],
    [
      "not merged",
      [
        ["Depot", 2024, null, 2025],
        [null, ...LEAVES],
      ],
      [],
    ],
    [
      "repeated",
      [
        [null, 2024, 2024, 2025, 2025],
        ["Depot", ...LEAVES],
      ],
      [],
    ],
  ])("joins two heading rows that are %s", async (_, headings, merges) => {
    expect((await rowsOf([...headings, ["Birch", 1, 2, 3, 4]], { merges })).at(-1)).toBe(
      "Depot: Birch, 2024 Plan: 1, 2024 Real: 2, 2025 Plan: 3, 2025 Real: 4",
    );
  });

  test.each([
    [
      "three heading rows",
      [
        [null, "Costs"],
        [null, 2024, null, 2025],
        ["Depot", ...LEAVES],
        ["Elm", 1, null, null, 4],
      ],
      ["B1:E1", "B2:C2", "D2:E2"],
      "Depot: Elm, Costs 2024 Plan: 1, Costs 2025 Real: 4",
    ],
    [
      "a row of units",
      [
        ["Item", "Weight", "Price"],
        [null, "kg", "EUR"],
        ["Kiln", 90, 700],
      ],
      [],
      "Item: Kiln, Weight kg: 90, Price EUR: 700",
    ],
    [
      "words in its first row",
      [
        ["Name", "Born", "Lives"],
        ["Ann", "Oslo", "Oslo"],
        ["Bo", "Rome", "Bern"],
      ],
      [],
      "Name: Bo, Born: Rome, Lives: Bern",
    ],
    [
      "a gap in its first row",
      [
        ["Item", "Size", "Price"],
        ["Kiln", null, "none"],
        ["Rack", 2, 70],
      ],
      [],
      "Item: Rack, Size: 2, Price: 70",
    ],
    [
      "a second table",
      [["Item", "Price"], ["Kiln", 9], [], ["Staff"], ["Name", "Hours"], ["Ann", 38]],
      [],
      "Name: Ann, Hours: 38",
    ],
    [
      "a blank row in its table",
      [["Item", "Price"], ["Kiln", 9], [], ["Rack", 7], ["Tray", 2]],
      [],
      "Item: Tray, Price: 2",
    ],
    [
      "no headings",
      [
        ["Kiln", 9],
        ["Rack", 7],
      ],
      [],
      "Rack, 7",
    ],
  ])("with %s labels its last row rightly", async (_, rows, merges, last) => {
    expect((await rowsOf(rows, { merges })).at(-1)).toBe(last);
  });

  test("keeps what it hides apart, and shows its comments", async () => {
    const sheet = utils.aoa_to_sheet([
      ["Item", "Margin", "Price"],
      ["Kiln", "thin", 9],
      ["Secret", "fat", 1],
    ]);
    Object.assign(sheet, { "!rows": [{}, {}, { hidden: true }], "!cols": [{}, { hidden: true }] });
    sheet.C2.c = [{ a: "Ann", t: "Until May." }];
    const book = utils.book_new(sheet, "Prices");
    utils.book_append_sheet(book, utils.aoa_to_sheet([["Workings"]]), "Old");
    utils.book_set_sheet_visibility(book, "Old", 1);
    expect(await read(write(book, { type: "buffer" }))).toEqual({
      lines: ["Prices", "Item, Price", "Item: Kiln, Price: 9", "Comment by Ann: Until May. (on 9)"],
      hidden: expect.stringMatching(/thin.*Secret.*Workings/s),
    });
  });
});

describe("Word", () => {
  const run = (text, look = "") => `<w:r><w:rPr>${look}</w:rPr><w:t>${text}</w:t></w:r>`;
  const p = (content, settings = "") =>
    `<w:p><w:pPr>${settings}</w:pPr>${content.startsWith("<") ? content : run(content)}</w:p>`;
  const wordOf = (body, parts = {}) =>
    zipOf(
      Object.fromEntries(
        Object.entries({ document: body, ...parts }).map(([name, xml]) => [
          `word/${name}${name.endsWith(".rels") ? "" : ".xml"}`,
          `<root>${xml}</root>`,
        ]),
      ),
    );
  const set = (name, value) => `<w:${name} w:val="${value}"/>`;

  test("counts clauses through levels, styles and restarts", async () => {
    const level = (at, format, text, more = "") =>
      `<w:lvl w:ilvl="${at}">${set("start", 1)}${set("numFmt", format)}${set("lvlText", text)}${more}</w:lvl>`;
    const list = (id, definition, more = "") =>
      `<w:num w:numId="${id}">${set("abstractNumId", definition)}${more}</w:num>`;
    const numbering = `
      <w:abstractNum w:abstractNumId="0">${level(0, "upperRoman", "Article %1")}${level(1, "decimal", "%1.%2", `<w:isLgl/>${set("pStyle", "Clause")}`)}${level(2, "lowerLetter", "(%3)")}</w:abstractNum>
      <w:abstractNum w:abstractNumId="1">${level(0, "bullet", "o")}</w:abstractNum>
      ${list(1, 0)}${list(2, 1)}${list(3, 0, `<w:lvlOverride w:ilvl="0">${set("startOverride", 9)}</w:lvlOverride>`)}`;
    const styles = `<w:style w:styleId="Clause"><w:pPr><w:numPr>${set("numId", 1)}</w:numPr></w:pPr></w:style>
      <w:style w:styleId="Firm">${set("basedOn", "Clause")}</w:style>`;
    const at = (id, depth) => `<w:numPr>${set("ilvl", depth)}${set("numId", id)}</w:numPr>`;
    const clauses = [
      [at(1, 0), "Article I"],
      [set("pStyle", "Clause"), "1.1"],
      [at(1, 2), "(a)"],
      [at(2, 0), "-"],
      [at(1, 2), "(b)"],
      [set("pStyle", "Firm"), "1.2"],
      [set("pStyle", "Firm") + at(0, 0), ""],
      [at(1, 2), "(a)"],
      [at(1, 0), "Article II"],
      [at(1, 1), "2.1"],
      [at(3, 0), "Article IX"],
      [at(3, 0), "Article X"],
    ];
    expect(
      await linesOf(wordOf(clauses.map(([settings]) => p("Text", settings)).join(""), { numbering, styles })),
    ).toEqual(clauses.map(([, label]) => `${label} Text`.trim()));
  });

  test("shows headers, footers, notes, comments, links and marks, each once", async () => {
    const box = `<w:txbxContent>${p("In a box.")}</w:txbxContent>`;
    const body = [
      p(`${run("Capped.")}<w:r><w:commentReference w:id="1"/><w:footnoteReference w:id="1"/></w:r>`),
      p(
        `${run("Due ")}${run("Tues", "<w:strike/>")}${run("day", "<w:strike/>")}${run(" Friday", set("strike", 0))}${run("Pay us.", "<w:vanish/>")}`,
      ),
      p(
        `<w:del><w:r><w:delText>Ten</w:delText></w:r></w:del><w:ins>${run("Five")}</w:ins><w:r><w:instrText>PAGE</w:instrText></w:r>`,
      ),
      p(
        `<w:hyperlink r:id="a">${run("Terms")}</w:hyperlink><w:r><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></w:r>`,
      ),
    ];
    const parts = {
      header1: p("Contract 7"),
      header2: p("Contract 7"),
      footer1: p("VAT 123"),
      comments: `<w:comment w:id="1" w:author="Bo">${p("Too low.")}</w:comment>`,
      footnotes: `<w:footnote w:id="1">${p("Per year.")}</w:footnote>`,
      "_rels/document.xml.rels": '<Relationship Id="a" Target="https://x.example/t"/>',
    };
    expect(await read(wordOf(body.join(""), parts))).toEqual({
      lines: [
        "Contract 7",
        "Capped.",
        "Comment by Bo: Too low.",
        "Note: Per year.",
        "Due ~~Tuesday~~ Friday",
        "Five",
        "[Terms](https://x.example/t)",
        "In a box.",
        "VAT 123",
      ],
      hidden: "Pay us.\n\nTen",
    });
  });

  test("keeps a table's row on one line", async () => {
    const cell = (text) =>
      `<w:tc>${
        text
          ? text
              .split("\n")
              .map((line) => p(line))
              .join("")
          : "<w:tcPr><w:vMerge/></w:tcPr>"
      }</w:tc>`;
    const table = (...rows) => `<w:tbl>${rows.map((row) => `<w:tr>${row.map(cell).join("")}</w:tr>`).join("")}</w:tbl>`;
    const tables =
      table(["Region", "Depot", "Staff"], ["North", "Alder", "4"], ["", "Birch\nYard", "6"]) +
      table(["Client", "Acme"], ["Term", "2 years"]);
    expect((await linesOf(wordOf(tables))).slice(2)).toEqual([
      "Region: North, Depot: Birch Yard, Staff: 6",
      "| Client | Acme |",
      "| Term | 2 years |",
    ]);
  });
});

test("an .odt file has its headers, clause numbers, comments and tables", async () => {
  const p = (text) => `<text:p>${text}</text:p>`;
  const item = (content) => `<text:list-item>${content}</text:list-item>`;
  const row = (...cells) =>
    `<table:table-row>${cells.map((text) => `<table:table-cell>${p(text)}</table:table-cell>`).join("")}</table:table-row>`;
  const odt = zipOf({
    mimetype: "application/vnd.oasis.opendocument.text",
    "styles.xml": `<d><office:styles><text:outline-style><text:outline-level-style text:level="1" style:num-format="A" style:num-suffix="."/></text:outline-style></office:styles>
      <office:master-styles><style:master-page><style:header>${p("Minutes")}</style:header><style:footer>${p("Private")}</style:footer></style:master-page></office:master-styles></d>`,
    "content.xml": `<d><office:automatic-styles><text:list-style style:name="L">
        <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>
        <text:list-level-style-number text:level="2" style:num-format="1" text:display-levels="2"/></text:list-style></office:automatic-styles>
      <office:body><office:text><text:tracked-changes>${p("Thatch")}</text:tracked-changes><text:h text:outline-level="1">Roof</text:h>
        <text:list text:style-name="L">${item(`${p("Choice")}<text:list>${item(p("Slate,<text:s/>grey"))}</text:list>`)}</text:list>
        ${p(`Agreed.<office:annotation><dc:creator>Bo</dc:creator><dc:date>2025</dc:date>${p("Dear.")}</office:annotation>`)}
        <text:list text:style-name="L" text:continue-numbering="true">${item(p("Costs"))}</text:list>
        <table:table>${row("Item", "Count", "Price")}${row("Slate", "900", "4")}</table:table></office:text></office:body></d>`,
  });
  expect(await read(odt)).toEqual({
    lines: [
      "Minutes",
      "A. Roof",
      "1. Choice",
      "1.1 Slate, grey",
      "Agreed.",
      "Comment by Bo: Dear.",
      "2. Costs",
      "Item, Count, Price",
      "Item: Slate, Count: 900, Price: 4",
      "Private",
    ],
    hidden: "Thatch",
  });
});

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
    const { lines, hidden } = await read(
      pdfOf("The indem-\nnity is long-\nterm, not Anglo-\nIrish, for 2024-\n2025. It is long-term."),
    );
    expect(lines).toEqual(["The indemnity\nis long-term,\nnot Anglo-Irish,\nfor 2024-\n2025. It is long-term."]);
    expect(hidden).toContain("indem-nity");
  });
});

describe("a zip", () => {
  test("gives each file's name and text, and says what it could not read", async () => {
    const inner = zipOf({ "in.eml": mailWith({ "deep.docx": docxOf("Deep down.") }, { subject: "Inner" }) });
    const { lines, unreadable } = await read(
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
    expect((await read(content)).unreadable).toMatch(reason);
  });

  test("shares one limit with the zips inside it", async () => {
    const { lines } = await read(copies(50, wide));
    expect(lines.filter((line) => line.startsWith("a.bin (it unpacks"))).toHaveLength(49);
  });
});
