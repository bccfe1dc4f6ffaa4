// Golden questions in a spreadsheet: one a row, with the lists written as people type them.
import { createHash } from "node:crypto";
import { DateTime } from "luxon";
import * as z from "zod";
import { parseJson } from "../../core/parse.ts";
import { mapRows, type RowFile } from "../../core/rows.ts";
import { readTable } from "../../indexer/spreadsheets/table.ts";

const HEADINGS = {
  id: [],
  mailbox: [],
  question: [],
  answer: ["golden answer", "expected answer"],
  sources: ["source", "message ids", "message id"],
  query_date: ["as of"],
  time_zone: [],
  kind: [],
  must: [],
  max_words: [],
  wrong: [],
  history: [],
};

/** The ways in which spreadsheets write a day that leave no doubt. 01/02/2024 is not among them. */
const DAY_FORMATS = [
  "y-M-d",
  "y-M-d H:mm:ss",
  "y-M-d H:mm",
  "yyyy/M/d",
  "d.M.yyyy",
  "d MMM yyyy",
  "d MMMM yyyy",
  "d-MMM-yyyy",
  "MMM d, yyyy",
  "MMMM d, yyyy",
];

function dayOf(text: string): string {
  const readings = DAY_FORMATS.map((format) => DateTime.fromFormat(text, format, { locale: "en-US" }));
  return readings.find(({ year }) => year > 999)?.toISODate() ?? text;
}

/** JSON, or items between separators, each with its alternatives between bars. */
function listsIn(field: string, text: string, separator: RegExp): unknown {
  if (text.startsWith("[")) return parseJson(z.unknown(), text, field);
  const items = text.replace(/\s*\|\s*/g, "|").split(separator);
  return items.flatMap((item) => (item.trim() ? [item.trim().split("|")] : []));
}

/** The same for the same question, so that importing a file without ids again adds nothing twice. */
const idOf = (...parts: string[]): string =>
  `q-${createHash("sha256").update(parts.join("\n")).digest("hex").slice(0, 12)}`;

/** An export puts an apostrophe before a cell that a spreadsheet would take for a formula. */
const unescaped = <Row extends Record<string, string | undefined>>(row: Row): Row =>
  Object.fromEntries(
    Object.entries(row).map(([field, cell]) => [field, cell?.replace(/^'(?='*\s*[=+\-@＝＋－＠])/, "")]),
  ) as Row;

/** Each row in the shape of a line of JSON. */
export async function readQuestionTable(name: string, bytes: Buffer): Promise<RowFile<unknown>> {
  const table = await readTable(name, bytes, { headings: HEADINGS, required: ["mailbox", "question"] });
  return mapRows(table, (row) => {
    const { mailbox = "", question = "", answer, ...cells } = unescaped(row);
    const { id, sources, must, query_date, max_words, history } = cells;
    return {
      ...Object.fromEntries(Object.entries(cells).filter(([, text]) => text)),
      id: id || idOf(mailbox, question, query_date ? dayOf(query_date) : ""),
      mailbox: mailbox || undefined,
      question,
      ...(answer !== undefined && { answer: answer || null }),
      ...(sources && { sources: listsIn("sources", sources, /[\s,;]+/) }),
      ...(must && { must: listsIn("must", must, /[;\n]/) }),
      ...(query_date && { query_date: dayOf(query_date) }),
      ...(max_words && { max_words: Number(max_words) }),
      ...(history && { history: parseJson(z.unknown(), history, "history") }),
    };
  });
}
