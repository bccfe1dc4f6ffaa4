import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import { parse, parseJson } from "../../core/parse.ts";
import { mapRows, type RowFile, refuseBadRows } from "../../core/rows.ts";
import { Question } from "../../core/schemas.ts";
import { type Asker, askerOf } from "../../core/scope.ts";
import { readTextFile, utf8Of } from "../../core/text-file.ts";
import { IsoDate, TimeZone } from "../../core/time.ts";

/** People leave the quotation marks off a figure. */
const Text = z.union([z.string(), z.number().transform(String).pipe(z.string())], "must be text");

/** docs/evaluation.md describes the fields. */
export const GoldenQuestion = z.object({
  id: z.union([z.string().min(1), z.number()]),
  mailbox: z.string(),
  kind: z.string().optional(),
  question: Question,
  query_date: IsoDate.nullish(),
  time_zone: TimeZone.nullish(),
  answer: Text.nullish(),
  must: z.array(z.array(Text)).nullish(),
  max_words: z.int().positive().nullish(),
  wrong: Text.nullish(),
  history: z.array(z.object({ question: z.string(), answer: Text })).nullish(),
  sources: z.array(z.array(z.string())).nullish(),
});
export type GoldenQuestion = z.output<typeof GoldenQuestion>;

export interface PosedQuestion extends GoldenQuestion {
  asker: Asker;
}

export const askerOfGolden = (mailboxIds: number[], golden: Pick<GoldenQuestion, "time_zone" | "query_date">): Asker =>
  askerOf(mailboxIds, golden.time_zone ?? "UTC", golden.query_date ?? undefined);

export function parseJsonLines<Schema extends z.ZodType>(
  schema: Schema,
  text: string,
  path: string,
): z.output<Schema>[] {
  return text
    .split(/\r\n?|\n/)
    .flatMap((line, index) => (line.trim() ? [parseJson(schema, line, `${path}, line ${index + 1}`)] : []));
}

export type QuestionFile = RowFile<GoldenQuestion>;

function linesOf(name: string, text: string): RowFile<unknown> {
  const lines = text.split(/\r\n?|\n/).map((value, index) => ({ place: `line ${index + 1}`, value }));
  const rows = lines.filter(({ value }) => value.trim());
  if (!rows.length) throw new PostbagError("invalid", `${name} holds no questions.`);
  return mapRows({ name, rows, faults: [] }, (line, place) => parseJson(z.unknown(), line, place));
}

function questionsIn(file: RowFile<unknown>): QuestionFile {
  const places = new Map<string, string>();
  return mapRows(file, (value, place) => {
    const question = parse(GoldenQuestion, value);
    const first = places.get(JSON.stringify(question.id));
    if (first) throw new PostbagError("invalid", `this and ${first} are two questions with the id "${question.id}"`);
    places.set(JSON.stringify(question.id), place);
    return question;
  });
}

/** The questions in a file of JSON lines. */
export function readQuestions(path: string): GoldenQuestion[] {
  const { rows, faults } = questionsIn(linesOf(path, readTextFile(path)));
  refuseBadRows(path, faults, "None of it was used.");
  return rows.map(({ value }) => value);
}

/** Looks past a byte order mark in any encoding, so that JSON in the wrong one is refused for that. */
const isJsonLines = (bytes: Buffer): boolean => /^[\s\0\ufffd]*(\{|$)/.test(bytes.toString("utf8", 0, 1024));

/** Takes JSON lines, CSV or a workbook, whatever the file's name says. */
export async function parseQuestionFile(name: string, bytes: Buffer): Promise<QuestionFile> {
  if (isJsonLines(bytes)) return questionsIn(linesOf(name, utf8Of(name, bytes)));
  // Loaded only now, because every command that evaluates imports this file.
  const { readQuestionTable } = await import("./question-table.ts");
  return questionsIn(await readQuestionTable(name, bytes));
}
