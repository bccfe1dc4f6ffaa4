// A table as text. A row is a paragraph on one line, and each cell follows its column's heading, so that it makes sense alone.
import { MAX_ATTACHMENT_CHARACTERS } from "../limits.ts";

/** A cell that is merged over several rows is in each of them. */
export interface Cell {
  text: string;
  /** The number of columns that it is merged over. Those after the first are empty. */
  span?: number;
  /** A sheet knows this. Elsewhere it is told from the text. */
  isNumber?: boolean;
}
export type Row = (Cell | undefined)[];

const MAX_HEADING_ROWS = 3;
const MAX_HEADING_CHARACTERS = 120;
const FIGURE = /^[(+-]?(?:[\p{Sc}\s]|[A-Z]{3} )*\d[\d\s.,:'/+-]*(?:[%\p{Sc})]| ?[A-Z]{3})?$/u;
const PERIOD = /^(19|20)\d\d([-/](\d\d|\d{4})(-\d\d)?)?$/;

const columnsOf = (row: Row = []): number[] => row.flatMap((cell, column) => (cell?.text ? [column] : []));
const textsOf = (row: Row): string[] => row.flatMap((cell) => cell?.text || []);
const isFigure = (cell: Cell | undefined): boolean => !!cell?.text && (cell.isNumber || FIGURE.test(cell.text));
const hasSpans = (row: Row): boolean => row.some((cell) => (cell?.span ?? 1) > 1);
const hasRepeats = (row: Row): boolean => new Set(textsOf(row)).size < textsOf(row).length;

/** Years head columns, and so do several months or days. */
function couldHead(row: Row | undefined): row is Row {
  const figures = row?.filter(isFigure).map((cell) => cell?.text ?? "") ?? [];
  const arePeriods = figures.every((text) => PERIOD.test(text) && (text.length === 4 || figures.length > 1));
  return columnsOf(row).length > 0 && arePeriods;
}

/** What stands over each column. Where nothing is merged, a heading holds for the empty cells to its right. */
function spread(row: Row, width: number): string[] {
  const isMerged = hasSpans(row);
  let [text, end] = ["", 0];
  return Array.from({ length: width }, (_, column) => {
    const cell = row[column];
    if (cell?.text) [text, end] = [cell.text, isMerged ? column + (cell.span ?? 1) : width];
    return column < end ? text : "";
  });
}

/** Whether two rows are one heading, as years over Budget and Actual, or names over their units. */
function areOneHeading(upper: Row | undefined, lower: Row | undefined, next: Row | undefined): boolean {
  if (!couldHead(upper) || !couldHead(lower)) return false;
  const [above, below] = [columnsOf(upper), columnsOf(lower)];
  const isTitle = above.length === 1 && (above[0] ?? 0) <= Math.min(below[0] ?? 0, ...columnsOf(next).slice(0, 1));
  if (isTitle) return false;
  const groups = hasRepeats(upper) || below.some((column) => !upper[column]?.text);
  const hasFiguresBelow = below.some((column) => isFigure(next?.[column]) && !isFigure(lower[column]));
  const hasCorner = above[0] !== below[0] || upper[above[0] ?? 0]?.text === lower[below[0] ?? 0]?.text;
  if (hasSpans(upper)) return hasSpans(lower) || hasRepeats(lower) || hasCorner || hasFiguresBelow;
  return (
    (groups && hasRepeats(lower) && (hasCorner || hasFiguresBelow)) ||
    ((above[0] ?? 0) < (below[0] ?? 0) && hasFiguresBelow)
  );
}

/** The headings that start at this row, and the number of their rows. */
function headingsAt(rows: Row[], start: number): { headings: string[]; height: number } {
  let height = 1;
  while (
    height < MAX_HEADING_ROWS &&
    areOneHeading(rows[start + height - 1], rows[start + height], rows[start + height + 1])
  )
    height++;
  const band = rows.slice(start, start + height);
  const width = Math.max(...band.map(({ length }) => length));
  const layers = band.map((row, at) =>
    at < height - 1 || hasSpans(row) ? spread(row, width) : Array.from(row, (cell) => cell?.text ?? ""),
  );
  const headingOf = (column: number): string =>
    [...new Set(layers.flatMap((layer) => layer[column] || []))].join(" ").slice(0, MAX_HEADING_CHARACTERS);
  return { headings: Array.from({ length: width }, (_, column) => headingOf(column)), height };
}

/** The rows at which headings start: below a title, and again where another table follows a gap or a title. */
function headingRows(rows: Row[]): Set<number> {
  const counts = rows.map((row) => columnsOf(row).length);
  const widest = counts.reduce((most, count) => Math.max(most, count), 0);
  const first = counts.findIndex((count) => count > widest / 2);
  const startsTable = (at: number): boolean =>
    (counts[at] ?? 0) > 1 &&
    (at < first || !counts[at - 1] || (counts[at - 1] === 1 && !counts[at - 2])) &&
    couldHead(rows[at]) &&
    columnsOf(rows[at]).every((column) => rows[at + 1]?.[column]?.text) &&
    columnsOf(rows[at]).some((column) => isFigure(rows[at + 1]?.[column]));
  const starts = [...rows.keys()].filter((at) => (at === first ? couldHead(rows[at]) : startsTable(at)));
  return new Set(
    starts.map((start) => {
      let top = start;
      while (start - top < MAX_HEADING_ROWS - 1 && areOneHeading(rows[top - 1], rows[top], rows[top + 1])) top--;
      return top;
    }),
  );
}

export function tableText(given: Row[]): string {
  const rows = Array.from(given, (row = []) =>
    row.map((cell) => cell && { ...cell, text: cell.text.replace(/\s+/g, " ").trim() }),
  );
  const starts = headingRows(rows);
  let [text, headings, bodyAt] = ["", [] as string[], 0];
  for (const [at, row] of rows.entries()) {
    if (text.length > MAX_ATTACHMENT_CHARACTERS) break;
    if (starts.has(at) && at >= bodyAt) {
      const found = headingsAt(rows, at);
      [headings, bodyAt] = [found.headings, at + found.height];
      text += `${[...new Set(headings)].filter(Boolean).join(", ")}\n\n`;
    }
    const columns = columnsOf(row);
    if (at < bodyAt || !columns.length) continue;
    // A lone cell across the table, or above the next, names a section.
    const isTitle = columns.length === 1 && ((row[columns[0] ?? 0]?.span ?? 1) > 1 || starts.has(at + 1));
    const labelled = (column: number): string =>
      [isTitle ? "" : headings[column], row[column]?.text].filter(Boolean).join(": ");
    text += `${columns.map(labelled).join(", ")}\n\n`;
  }
  return text.trimEnd();
}

/** A document also uses tables for layout, and for labels beside their values. Those have no headings. */
export function documentTableText(rows: Row[], hasHeadingRow: boolean): string {
  const widest = rows.reduce((most, row) => Math.max(most, columnsOf(row).length), 0);
  const isProse = rows[0]?.some(
    (cell) => cell && (cell.text.length > MAX_HEADING_CHARACTERS || cell.text.endsWith(":")),
  );
  if (hasHeadingRow || (widest > 2 && rows.length > 1 && !isProse)) return tableText(rows);
  const lineOf = (texts: string[]): string =>
    texts.length > 1 ? `| ${texts.join(" | ").replace(/\s+/g, " ")} |` : texts.join("");
  return rows
    .map((row) => lineOf(textsOf(row)))
    .filter(Boolean)
    .join("\n\n");
}
