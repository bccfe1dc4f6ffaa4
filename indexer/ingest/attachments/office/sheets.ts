// A workbook of Excel or OpenDocument, with each cell as its format shows it.
import { type CellObject, read, set_cptable, type WorkSheet } from "@e965/xlsx";
// Excel 95 keeps its text in a code page.
import * as codePages from "@e965/xlsx/dist/cpexcel.full.mjs";
import { commentBy } from "../marks.ts";
import { paragraphs, type Reading } from "../reading.ts";
import { type Cell, type Row, tableText } from "../tables.ts";

set_cptable(codePages);

/** Excel shows these two formats in each reader's own way. */
const LOCAL_DATE = /^m\/d\/yy( h:mm)?$/;
const DATE_IN_DIGITS = /^\d\d?([./-])\d\d?\1\d{2,4}\b/;

function shownText({ t: type, v: value, w: formatted, z: format = "General" }: CellObject): string {
  if (value instanceof Date && value.getUTCFullYear() > 1900) {
    const iso = value
      .toISOString()
      .replace(/(T00:00)?(:00)?\.\d+Z$/, "")
      .replace("T", " ");
    if (!formatted || LOCAL_DATE.test(`${format}`)) return iso;
    // 03/04/2025 is two different days.
    return DATE_IN_DIGITS.test(formatted) ? `${formatted} (${iso.slice(0, 10)})` : formatted;
  }
  // Without a format, Excel would round a long number to 1.23457E+11.
  if (type === "n" && format === "General" && /E\+/.test(formatted ?? "")) return `${value}`;
  return `${formatted ?? value ?? ""}`;
}

const cellOf = (cell: CellObject): Cell => ({
  text: shownText(cell),
  isNumber: cell.t === "n" && !/^(19|20)\d\d$/.test(cell.w ?? ""),
});

function readSheet({
  "!data": data = [],
  "!merges": merges = [],
  "!rows": lines = [],
  "!cols": columns = [],
}: WorkSheet): Reading {
  const rows: Row[] = Array.from(data, (row) => row?.map((cell) => cell && cellOf(cell)) ?? []);
  for (const { s: first, e: last } of merges) {
    const cell = rows[first.r]?.[first.c];
    if (!cell?.text) continue;
    cell.span = last.c - first.c + 1;
    // A row that has nothing of its own only makes the merged cell taller.
    for (const row of rows.slice(first.r + 1, last.r + 1)) if (row.some((own) => own?.text)) row[first.c] = cell;
  }
  const isHidden = (at: number, column: number): boolean => Boolean(lines[at]?.hidden || columns[column]?.hidden);
  const [hidden, comments]: [string[], string[]] = [[], []];
  const shown = rows.map((row, at) =>
    row.map((cell, column) => {
      const notes = data[at]?.[column]?.c?.map(
        ({ a: author, t: text }) => `${commentBy(author, text)} (on ${cell?.text})`,
      );
      (isHidden(at, column) ? hidden : comments).push(...(notes ?? []));
      if (!isHidden(at, column)) return cell;
      if (cell?.text) hidden.push(cell.text);
      return undefined;
    }),
  );
  return {
    text: paragraphs([tableText(shown.filter((_, at) => !lines[at]?.hidden)), ...comments]),
    hidden: hidden.join("\n"),
  };
}

export function readWorkbook(bytes: Buffer): Reading {
  const options = {
    dense: true,
    cellDates: true,
    cellNF: true,
    cellStyles: true,
    cellFormula: false,
    cellHTML: false,
    UTC: true,
  };
  const { SheetNames, Sheets, Workbook } = read(bytes, options);
  const sheets = SheetNames.map((name, at): Reading => {
    const { text, hidden } = readSheet(Sheets[name] ?? {});
    return Workbook?.Sheets?.[at]?.Hidden
      ? { text: "", hidden: paragraphs([name, text, hidden]) }
      : { text: paragraphs([name, text]), hidden };
  });
  return { text: paragraphs(sheets.map(({ text }) => text)), hidden: paragraphs(sheets.map(({ hidden }) => hidden)) };
}
