// The cells of a workbook or a CSV file, as the text that a spreadsheet program shows.
import { buffer } from "node:stream/consumers";
import type { CellObject, WorkSheet } from "@e965/xlsx";
import Papa from "papaparse";
import { PostbagError, rootCause } from "../../core/errors.ts";
import { decodeText } from "../ingest/parsing/charsets.ts";
import { membersOfZip, zip } from "../ingest/sources/members.ts";

const MAX_UNPACKED_BYTES = 100 * 2 ** 20;
const DELIMITERS = [",", ";", "\t", "|"];
/** An .xls file starts with these bytes, and so does an .xlsx with a password. */
const COMPOUND_FILE = "\xd0\xcf\x11\xe0";

export interface Grid {
  /** The name of a workbook's sheet. */
  sheet?: string;
  cells: string[][];
  /** The indices of the rows and columns that a sheet does not show, whether by a filter or by hand. */
  hidden?: { rows: Set<number>; columns: Set<number> };
  /** The index of a row with a quotation mark out of place. The cells from there on are not what was meant. */
  brokenRow?: number | undefined;
}

/** Leaves out invisible characters that come with pasted text, and the apostrophe that keeps a cell from being a formula. */
const cleaned = (text: string): string =>
  text
    .replace(/[\u200b\ufeff]/g, "")
    .replace(/\r\n?/g, "\n")
    .trim()
    .normalize()
    .replace(/^'(?=[=+@-])/, "");

function textOf(cell: CellObject | undefined): string {
  if (cell?.v instanceof Date && cell.v.getUTCFullYear() > 1900)
    return cell.v.toISOString().replace(/(T00:00:00)?\.\d+Z$/, "");
  // A number's format is part of it, as in 15%. Without a format, Excel would round a long number to 1.23457E+11.
  return `${(cell?.t === "n" && cell.z === "General" ? cell.v : (cell?.w ?? cell?.v)) ?? ""}`;
}

function cellsOf({ "!data": data = [], "!merges": merges = [] }: WorkSheet): string[][] {
  const cells = Array.from(data, (row) => Array.from(row ?? [], (cell) => cleaned(textOf(cell))));
  // A cell that is merged over several rows holds for each of them.
  for (const { s: first, e: last } of merges)
    for (const row of cells.slice(first.r + 1, last.r + 1)) row[first.c] = cells[first.r]?.[first.c] ?? "";
  return cells;
}

function hiddenIn({ "!rows": rows = [], "!cols": columns = [] }: WorkSheet): NonNullable<Grid["hidden"]> {
  return {
    rows: new Set(rows.flatMap((row, at) => (row?.hidden || row?.hpt === 0 ? [at] : []))),
    columns: new Set(columns.flatMap((column, at) => (column?.hidden || column?.width === 0 ? [at] : []))),
  };
}

/** Unpacks the file once first, because the library would trust the sizes that it states. */
async function checkMembers(bytes: Buffer): Promise<void> {
  let left = MAX_UNPACKED_BYTES;
  for await (const { size = 0, open } of membersOfZip(bytes)) {
    left -= size;
    if (left < 0) throw new Error(`it unpacks to more than ${MAX_UNPACKED_BYTES / 2 ** 20} MB`);
    // The library does not report what an OpenDocument sheet hides.
    if (/table:visibility="(collapse|filter)"/.test((await buffer(await open())).toString("latin1")))
      throw new Error("it hides rows or columns, which can be told only in .xlsx");
  }
}

async function visibleSheets(bytes: Buffer, isZip: boolean): Promise<Grid[]> {
  if (isZip) await checkMembers(bytes);
  const { read } = await import("@e965/xlsx");
  const { SheetNames, Sheets, Workbook } = read(bytes, {
    dense: true,
    cellDates: true,
    cellNF: true,
    cellStyles: true,
    UTC: true,
  });
  return SheetNames.flatMap((sheet, at) =>
    Workbook?.Sheets?.[at]?.Hidden
      ? []
      : [{ sheet, cells: cellsOf(Sheets[sheet] ?? {}), hidden: hiddenIn(Sheets[sheet] ?? {}) }],
  );
}

/** The grids that may hold a file's table: each visible sheet of a workbook, or a text cut at each usual delimiter. */
export async function gridsOf(name: string, bytes: Buffer): Promise<Grid[]> {
  const head = bytes.toString("latin1", 0, 1024);
  if (zip.recognises(head) || head.startsWith(COMPOUND_FILE))
    return visibleSheets(bytes, zip.recognises(head)).catch((error) => {
      throw new PostbagError("invalid", `${name} cannot be read as a workbook: ${rootCause(error)}. Save it as CSV.`);
    });
  const text = decodeText(bytes).replace(/\r\n?/g, "\n");
  return DELIMITERS.map((delimiter) => {
    const { data, errors } = Papa.parse<string[]>(text, { delimiter });
    return { cells: data.map((row) => row.map(cleaned)), brokenRow: errors[0]?.row };
  });
}
