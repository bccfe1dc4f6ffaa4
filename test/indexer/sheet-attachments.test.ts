import { utils, write } from "@e965/xlsx";
import { describe, expect, test } from "vitest";
import { linesOf, readFile } from "../support/documents.ts";
import { workbookOf } from "../support/spreadsheets.ts";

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
    expect(await readFile(write(book, { type: "buffer" }))).toEqual({
      lines: ["Prices", "Item, Price", "Item: Kiln, Price: 9", "Comment by Ann: Until May. (on 9)"],
      hidden: expect.stringMatching(/thin.*Secret.*Workings/s),
    });
  });
});
