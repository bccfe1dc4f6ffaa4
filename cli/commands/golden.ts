import { writeFileSync } from "node:fs";
import type { Command } from "@commander-js/extra-typings";
import * as z from "zod";
import { columns } from "../../core/columns.ts";
import { parse } from "../../core/parse.ts";
import { readBytes } from "../../core/text-file.ts";
import { GENERATION, optedInMailboxes } from "../../trainer/evaluation/golden/generate.ts";
import { importQuestionFile } from "../../trainer/evaluation/golden/import.ts";
import { listGolden } from "../../trainer/evaluation/golden/store.ts";
import { parseQuestionFile } from "../../trainer/evaluation/questions.ts";
import { openArchive } from "../archive.ts";
import { type Context, withServices } from "../context.ts";
import { DRY_RUN, splitOption } from "../options.ts";
import type { Output } from "../output.ts";
import { teacherOf } from "../trainer-parts.ts";
import { queueWorkedBy } from "../workers.ts";

const count = (standard: number) => z.coerce.number("must be a number").int().positive().default(standard);
const Budget = z.object({ questions: count(100), tokens: count(500_000) });

async function generate(given: Context, options: { questions?: string; tokens?: string }): Promise<Output> {
  const budget = parse(Budget, options);
  await optedInMailboxes(given.db);
  await openArchive({ ...given, settings: { ...given.settings, POSTBAG_RERANKER: "off" } });
  const context = await withServices(given, given.settings.TEACHER_URL ? ["queue"] : ["queue", "model"]);
  given.progress.note(`The teacher is ${(await teacherOf(context)).model.name}.`);
  // Restarted if need be, because mail must go to the teacher that is set now and not to an earlier one.
  const queue = await queueWorkedBy(given, "trainer", GENERATION, true);

  const bar = given.progress.start("Golden questions", budget.questions);
  const report = await queue.run(budget, bar.update).finally(bar.stop);
  const text = columns([
    ["Mails shown", `${report.mails}`],
    ["Tokens", `${report.tokens}`],
    ["Unreadable replies", `${report.unreadableReplies}`],
    ["Questions drafted", `${report.drafted}`],
    ...Object.entries(report.dropped).map(([filter, dropped]) => [`  dropped: ${filter}`, `${dropped}`]),
    ["Kept", `${report.kept}`],
    ["Made from headers", `${report.fromHeaders}`],
    ["Unanswerable ones added", `${report.unanswerable}`],
    ["Stopped by", report.stoppedBy],
  ]);
  return { value: report, text };
}

export function golden(command: Command): void {
  command
    .subcommand("generate", "have the teacher write questions from opted-in mailboxes, going on where it stopped")
    .option("--questions <n>", "stop after this many (default: 100)")
    .option("--tokens <n>", "stop after this many of the teacher's tokens (default: 500000)")
    .audited(generate);
  command
    .subcommand("import <file>", "add the questions in a file of JSON lines, CSV or .xlsx")
    .addOption(DRY_RUN)
    .option("--overwrite", "also replace the wording of questions that a reviewer has edited")
    .audited(async ({ db }, path, options) => {
      const value = await importQuestionFile(db, await parseQuestionFile(path, readBytes(path)), options);
      const { imported, updated, kept, unsupported } = value;
      const lines = [
        `New golden questions: ${imported}. Already there: ${updated}.`,
        kept && `Kept as a reviewer edited or rejected them: ${kept.join(", ")}. --overwrite replaces the edits.`,
        unsupported.length && `Their mail does not seem to support the answer: ${unsupported.join(", ")}.`,
        options.dryRun && "This was a dry run, and nothing was imported.",
      ];
      return { value, text: lines.filter(Boolean).join("\n") };
    });
  command
    .subcommand("export [file]", "write the questions out")
    .addOption(splitOption())
    .run(async ({ db }, path, { split }) => {
      const questions = await listGolden(db, { split });
      const lines = questions.map((question) => `${JSON.stringify(question)}\n`).join("");
      if (!path) return { value: { questions }, text: lines.trimEnd() };
      writeFileSync(path, lines, { mode: 0o600 });
      const exported = questions.length;
      return { value: { exported }, text: `Golden questions written to ${path}: ${exported}.` };
    });
}
