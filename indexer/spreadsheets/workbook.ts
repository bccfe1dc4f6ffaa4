// The sheets of a workbook of Excel or OpenDocument, with each cell as its format shows it.
import { type CellObject, type Range, read, set_cptable } from "@e965/xlsx";
// Excel 95 keeps its text in a code page.
import * as codePages from "@e965/xlsx/dist/cpexcel.full.mjs";

set_cptable(codePages);

/** Excel shows these two formats in each reader's own way. */
const LOCAL_DATE = /^m\/d\/yy( h:mm)?$/;
const DATE_IN_DIGITS = /^\d\d?([./-])\d\d?\1\d{2,4}\b/;
const OPTIONS = { dense: true, cellDates: true, cellNF: true, cellStyles: true, cellFormula: false, cellHTML: false };

export interface Sheet {
  name: string;
  isHidden: boolean;
  rows: (CellObject | undefined)[][];
  merges: Range[];
  /** The indices of the rows and columns that the sheet does not show, whether by a filter or by hand. */
  hidden: { rows: Set<number>; columns: Set<number> };
}

/** A cell's day or moment in ISO 8601. A time of day alone is none. */
export const isoDateIn = ({ v: value }: CellObject): string | undefined =>
  value instanceof Date && value.getUTCFullYear() > 1900
    ? value.toISOString().replace(/(T00:00:00)?\.\d+Z$/, "")
    : undefined;

export function shownText(cell: CellObject): string {
  const { t: type, v: value, w: formatted, z: format = "General" } = cell;
  const date = isoDateIn(cell);
  if (date && (!formatted || LOCAL_DATE.test(`${format}`))) return date.replace(/:00$/, "").replace("T", " ");
  // 03/04/2025 is two different days.
  if (date && DATE_IN_DIGITS.test(formatted ?? "")) return `${formatted} (${date.slice(0, 10)})`;
  // Without a format, Excel would round a long number to 1.23457E+11.
  if (type === "n" && format === "General" && /E\+/.test(formatted ?? "")) return `${value}`;
  return `${formatted ?? value ?? ""}`;
}

export function sheetsOf(bytes: Buffer): Sheet[] {
  const { SheetNames, Sheets, Workbook } = read(bytes, { ...OPTIONS, UTC: true });
  return SheetNames.map((name, at) => {
    const {
      "!data": data = [],
      "!merges": merges = [],
      "!rows": rows = [],
      "!cols": columns = [],
    } = Sheets[name] ?? {};
    const hidden = {
      rows: new Set(rows.flatMap((row, at) => (row?.hidden || row?.hpt === 0 ? [at] : []))),
      columns: new Set(columns.flatMap((column, at) => (column?.hidden || column?.width === 0 ? [at] : []))),
    };
    const isHidden = Boolean(Workbook?.Sheets?.[at]?.Hidden);
    return { name, isHidden, rows: Array.from(data, (row) => row ?? []), merges, hidden };
  });
}
