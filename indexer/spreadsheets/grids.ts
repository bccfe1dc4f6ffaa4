// The cells of a workbook or a CSV file, as the text that a spreadsheet program shows.
import { buffer } from "node:stream/consumers";
import Papa from "papaparse";
import { PostbagError, rootCause } from "../../core/errors.ts";
import { decodeText } from "../ingest/parsing/charsets.ts";
import { membersOfZip, zip } from "../ingest/sources/members.ts";
import type { Sheet } from "./workbook.ts";

const MAX_UNPACKED_BYTES = 100 * 2 ** 20;
const DELIMITERS = [",", ";", "\t", "|"];
/** An .xls file starts with these bytes, and so does an .xlsx with a password. */
const COMPOUND_FILE = "\xd0\xcf\x11\xe0";

export interface Grid {
  /** The name of a workbook's sheet. */
  sheet?: string;
  cells: string[][];
  hidden?: Sheet["hidden"];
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
  const { isoDateIn, sheetsOf, shownText } = await import("./workbook.ts");
  const visible = sheetsOf(bytes).filter(({ isHidden }) => !isHidden);
  return visible.map(({ name, rows, merges, hidden }) => {
    const cells = rows.map((row) =>
      Array.from(row, (cell) => (cell ? cleaned(isoDateIn(cell) ?? shownText(cell)) : "")),
    );
    // A cell that is merged over several rows holds for each of them.
    for (const { s: first, e: last } of merges)
      for (const row of cells.slice(first.r + 1, last.r + 1)) row[first.c] = cells[first.r]?.[first.c] ?? "";
    return { sheet: name, cells, hidden };
  });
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
