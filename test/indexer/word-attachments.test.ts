import { describe, expect, test } from "vitest";
import { linesOf, readFile, zipOf } from "../support/documents.ts";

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
    expect(await readFile(wordOf(body.join(""), parts))).toEqual({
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
  expect(await readFile(odt)).toEqual({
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
