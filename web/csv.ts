import Papa from "papaparse";

/** What a spreadsheet takes for a formula, also after blanks and in full-width forms, or looks like one escaped. */
const FORMULA = /^[\t\r\n]|^'*\s*[=+\-@＝＋－＠]/;

/** The file starts with a byte order mark, without which Excel does not read UTF-8. */
export const csvOf = (rows: object[]): string =>
  `\ufeff${Papa.unparse(rows, { escapeFormulae: FORMULA, quotes: true })}`;
