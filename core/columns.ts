/** Pads each cell to the width of its column. */
export function padCells(rows: string[][]): string[][] {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) => row.map((cell, column) => cell.padEnd(width(column))));
}

/** A table for a fixed-width font. */
export const columns = (rows: string[][]): string =>
  padCells(rows)
    .map((cells) => cells.join("  ").trimEnd())
    .join("\n");
