// Finds a table by its headings, in a file as people save it: under a title, in any order and letter case.
import { PostbagError } from "../../core/errors.ts";
import { MAX_FILE_BYTES, mapRows, type RowFile } from "../../core/rows.ts";
import { type Grid, gridsOf } from "./grids.ts";

const MAX_ROWS = 50_000;
/** How far down the headings may be. */
const TITLE_ROWS = 20;

export interface Columns<Field extends string> {
  /** For each field, the headings that it may have besides its own name, the best first. */
  headings: Record<Field, string[]>;
  required: NoInfer<Field>[];
}

/** A field is missing from the rows if the file has no column for it. */
export interface Table<Field extends string> extends RowFile<Partial<Record<Field, string>>> {
  /** Columns that are hidden, or that are no field's. */
  ignoredColumns: string[];
  /** How many rows were left out because the sheet hides them. */
  hiddenRows: number;
}

/** "E-Mail Address [Required]" and "email_address" are the same heading. */
const keyOf = (heading: string): string =>
  heading.toLowerCase().replace(/\[[^[\]]*\]$|\([^()]*\)$|[^\p{L}\p{N}]/gu, "");

function findHeadings<Field extends string>(grid: Grid, { headings, required }: Columns<Field>) {
  const candidates = grid.cells.slice(0, TITLE_ROWS).map((row, top) => {
    const keys = Array.from(row, (cell = "", at) => (grid.hidden?.columns.has(at) ? "" : keyOf(cell)));
    const columns = (Object.entries(headings) as [Field, string[]][]).flatMap(([field, others]) => {
      const key = [field, ...others].map(keyOf).find((key) => keys.includes(key));
      return key ? [{ field, at: keys.indexOf(key), isRepeated: keys.indexOf(key) !== keys.lastIndexOf(key) }] : [];
    });
    return { ...grid, top, columns };
  });
  const complete = candidates.filter(({ columns }) =>
    required.every((name) => columns.some(({ field }) => field === name)),
  );
  return complete.sort((a, b) => b.columns.length - a.columns.length).slice(0, 1);
}

export async function readTable<Field extends string>(
  name: string,
  bytes: Buffer,
  wanted: Columns<Field>,
): Promise<Table<Field>> {
  const refuse = (fault: string) => new PostbagError("invalid", `${name} ${fault}`);
  if (bytes.length > MAX_FILE_BYTES) throw refuse(`is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MB. Split it.`);
  const found = (await gridsOf(name, bytes)).flatMap((grid) => findHeadings(grid, wanted));
  const sheets = found.flatMap(({ sheet }) => sheet ?? []);
  if (sheets.length > 1)
    throw refuse(`has a table on each of the sheets ${sheets.join(", ")}. Keep one, or hide the others.`);
  const [table] = found.sort((a, b) => b.columns.length - a.columns.length);
  if (!table) {
    const names = wanted.required.map((field) => `"${field}"`).join(" and ");
    throw refuse(`has no row of headings with ${names}. It must be CSV or .xlsx, with such a row above the others.`);
  }
  const { cells, top, columns, brokenRow, sheet } = table;
  if (brokenRow !== undefined) throw refuse(`has a quotation mark out of place in row ${brokenRow + 1}.`);
  const repeated = columns.find(({ isRepeated }) => isRepeated);
  if (repeated) throw refuse(`has two columns for "${repeated.field}". Keep one.`);

  const headings = cells[top] ?? [];
  const filled = cells.flatMap((value, at) =>
    at > top && value.some(Boolean) && value.join() !== headings.join() ? [{ at, value }] : [],
  );
  const rows = filled.flatMap(({ at, value }) =>
    table.hidden?.rows.has(at) ? [] : [{ place: `row ${at + 1}`, value }],
  );
  if (!rows.length) throw refuse(`has no ${filled.length ? "visible " : ""}rows under its headings.`);
  if (rows.length > MAX_ROWS) throw refuse(`has more than ${MAX_ROWS.toLocaleString("en")} rows. Split it.`);
  const file = mapRows({ name, rows, faults: [] }, (row) => {
    if (!sheet && row.slice(headings.length).some(Boolean))
      throw new PostbagError(
        "invalid",
        "has more cells than headings; put a cell that holds the separator in quotation marks",
      );
    return Object.fromEntries(columns.map(({ field, at }) => [field, row[at] ?? ""])) as Record<Field, string>;
  });
  const ignoredColumns = headings.filter((heading, column) => heading && !columns.some(({ at }) => at === column));
  return { ...file, ignoredColumns, hiddenRows: filled.length - rows.length };
}
