import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "@commander-js/extra-typings";
import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import { parse, parseJson } from "../../core/parse.ts";
import { Settings } from "../../core/settings.ts";
import { readTextFile } from "../../core/text-file.ts";
import { stopStack } from "../../deploy/local/stack.ts";
import { BASE } from "../../models/registry.ts";
import { evaluate } from "../../trainer/evaluation/evaluate.ts";
import { Prices, type Score, score } from "../../trainer/evaluation/metrics.ts";
import { scoreTable } from "../../trainer/evaluation/table.ts";
import { repeated } from "../command.ts";
import { type Context, withServices } from "../context.ts";
import type { Output } from "../output.ts";
import { judged, predictorOf, questionsIn } from "./evaluate.ts";

/** The settings that a row of a bench may change. */
const RowSettings = Settings.pick({
  POSTBAG_MODEL: true,
  POSTBAG_RERANKER: true,
  POSTBAG_EMBEDDER: true,
  POSTBAG_SHOWN_MAILS: true,
  POSTBAG_EVIDENCE_TOKENS: true,
  POSTBAG_MIN_CONFIDENCE: true,
  POSTBAG_MAX_TURNS: true,
  POSTBAG_DEADLINE_SECONDS: true,
  MODEL_URL: true,
  MODEL_API_KEY: true,
});

const Row = z.strictObject({
  name: z.string().min(1),
  settings: z.partialRecord(RowSettings.keyof(), z.union([z.string(), z.number()])).default({}),
  adapter: z.string().optional(),
  prices: Prices.optional(),
  searchOnly: z.boolean().optional(),
});
type Row = z.output<typeof Row>;

interface BenchOptions {
  rows?: string;
  model?: string[];
  pricePerHour?: string;
  out?: string;
  limit?: string;
}

function rowsOf({ rows: path, model = [], pricePerHour }: BenchOptions): Row[] {
  const listed = path ? parseJson(z.array(Row), readTextFile(path), path) : [];
  const rows: Row[] = [...listed, ...model.map((name) => ({ name, settings: { POSTBAG_MODEL: name } }))];
  if (!rows.length) rows.push({ name: "current settings", settings: {} });
  if (new Set(rows.map(fileNameOf)).size < rows.length)
    throw new PostbagError("invalid", "Give each row a name of its own.");
  const perHour = parse(z.coerce.number("must be a number").nonnegative().optional(), pricePerHour, "--price-per-hour");
  return rows.map((row) => ({ ...row, prices: row.prices ?? (perHour === undefined ? undefined : { perHour }) }));
}

const fileNameOf = ({ name }: Row): string => `${name.replace(/[^\p{L}\p{N}.]+/gu, "-")}.jsonl`;

/** A row that names no model or server is the live model. */
const modelOfRow = ({ adapter, settings }: Row): string | undefined =>
  adapter ?? (settings.POSTBAG_MODEL || settings.MODEL_URL ? BASE : undefined);

function settingsOf({ settings }: Context, row: Row): Settings {
  const changed = Object.entries(parse(RowSettings, row.settings, `The row "${row.name}"`)).filter(
    ([name]) => name in row.settings,
  );
  // One server's key and model name are not for another.
  const forgotten = row.settings.MODEL_URL
    ? { MODEL_API_KEY: undefined, POSTBAG_MODEL: undefined, MODEL_PRESETS: undefined }
    : {};
  return { ...settings, ...forgotten, ...Object.fromEntries(changed) };
}

/** Runs `work` with a context whose local model, if it has one of its own, leaves the live model server alone. */
async function withRowModel<Result>(context: Context, row: Row, work: (context: Context) => Promise<Result>) {
  if (context.settings.MODEL_URL || !row.settings.POSTBAG_MODEL || row.searchOnly) return work(context);
  const home = mkdtempSync(join(tmpdir(), "postbag-bench-"));
  const cleanUp = (): Promise<void> => stopStack(home).then(() => rmSync(home, { recursive: true }));
  const interrupt = (): void => void cleanUp().then(() => process.exit(130));
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  try {
    const elsewhere = { ...context, settings: { ...context.settings, POSTBAG_HOME: home } };
    const { settings } = await withServices(elsewhere, ["model"]);
    return await work({ ...context, settings: { ...settings, POSTBAG_HOME: context.settings.POSTBAG_HOME } });
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    await cleanUp();
  }
}

async function compare(context: Context, path: string, options: BenchOptions): Promise<Output> {
  const rows = rowsOf(options).map((row) => ({ row, settings: settingsOf(context, row) }));
  const questions = await questionsIn(context, path, options.limit);
  const folder = options.out ?? join(context.settings.POSTBAG_HOME, "bench", `${Date.now()}`);
  context.progress.note(`Predictions go to ${folder}. Give that as --out to resume.`);
  const scores: (Score & { name: string })[] = [];
  for (const { row, settings } of rows) {
    context.progress.note(row.name);
    const predictions = await withRowModel({ ...context, settings }, row, async (context) => {
      const predictor = await predictorOf(context, questions, { searchOnly: row.searchOnly, model: modelOfRow(row) });
      return evaluate(predictor, questions, join(folder, fileNameOf(row)), context.progress);
    });
    scores.push({ name: row.name, ...score(questions, await judged(context, questions, predictions), row.prices) });
  }
  return { value: { rows: scores }, text: scoreTable(scores) };
}

export const bench = (command: Command): void =>
  command
    .argument("<file>")
    .option("--model <name>", "add a model; may be repeated", repeated)
    .option("--rows <file>", "a JSON list of models and settings to compare")
    .option("--price-per-hour <dollars>", "what an hour of this machine costs")
    .option("--out <folder>", "where the predictions go; an earlier run there is resumed")
    .option("--limit <n>", "only the first N questions")
    .run(compare);
