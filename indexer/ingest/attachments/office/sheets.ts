// An attached workbook as text.
import type { CellObject } from "@e965/xlsx";
import { type Sheet, sheetsOf, shownText } from "../../../spreadsheets/workbook.ts";
import { commentBy } from "../marks.ts";
import { paragraphs, type Reading } from "../reading.ts";
import { type Cell, type Row, tableText } from "../tables.ts";

const cellOf = (cell: CellObject): Cell => ({
  text: shownText(cell),
  isNumber: cell.t === "n" && !/^(19|20)\d\d$/.test(cell.w ?? ""),
});

function readSheet({ rows: data, merges, hidden: { rows: hiddenRows, columns } }: Sheet): Reading {
  const rows: Row[] = data.map((row) => row.map((cell) => cell && cellOf(cell)));
  for (const { s: first, e: last } of merges) {
    const cell = rows[first.r]?.[first.c];
    if (!cell?.text) continue;
    cell.span = last.c - first.c + 1;
    // A row that has nothing of its own only makes the merged cell taller.
    for (const row of rows.slice(first.r + 1, last.r + 1)) if (row.some((own) => own?.text)) row[first.c] = cell;
  }
  const isHidden = (at: number, column: number): boolean => hiddenRows.has(at) || columns.has(column);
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
    text: paragraphs([tableText(shown.filter((_, at) => !hiddenRows.has(at))), ...comments]),
    hidden: hidden.join("\n"),
  };
}

export function readWorkbook(bytes: Buffer): Reading {
  const sheets = sheetsOf(bytes).map((sheet): Reading => {
    const { text, hidden } = readSheet(sheet);
    return sheet.isHidden
      ? { text: "", hidden: paragraphs([sheet.name, text, hidden]) }
      : { text: paragraphs([sheet.name, text]), hidden };
  });
  return { text: paragraphs(sheets.map(({ text }) => text)), hidden: paragraphs(sheets.map(({ hidden }) => hidden)) };
}
