// Prints one table of accuracy. Without --enron it asks about the modern mailboxes, and with it about the corpus's
// maildir. POSTBAG_MODEL or MODEL_URL chooses the model. With --keep, the mail and predictions stay there for the next run.
// Usage: npm run bench -- accuracy search|evidence|verification|answers [--enron MAILDIR] [--only SET]… [--limit N] [--keep FOLDER]
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { packagePath } from "../../core/package.ts";
import { readLines, report } from "./grading.ts";
import { inHome, MODERN_OWNERS, modernMail } from "./home.ts";

const TABLES = {
  search: { flags: ["--search-only"], figures: ["recallAt5", "recallAt10", "medianMs", "p95Ms"] },
  evidence: { flags: ["--evidence-only"], figures: ["evidenceShown", "evidenceWords"] },
  verification: { flags: ["--check-only"], figures: ["rightPassed", "wrongPassed"] },
  answers: { flags: [], figures: ["accuracy", "accuracy95", "wrong", "unknown", "meanTurns", "medianMs"] },
};
/** The sets that nothing was tuned on. */
const ENRON_SETS = ["dev", "dev-2", "work-dev"];

const option = { type: "string" } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { enron: option, only: { ...option, multiple: true }, limit: option, keep: option },
});
const { enron, only = enron ? ENRON_SETS : Object.keys(MODERN_OWNERS), limit, keep } = values;
const [name] = positionals;
const table = TABLES[name];
if (!table) throw new Error(`Name a table: ${Object.keys(TABLES).join(", ")}.`);

const sourceOf = (mailbox) => (enron ? [resolve(enron, mailbox)] : modernMail(mailbox));

async function measure(home, postbag) {
  const rows = {};
  const imported = new Set();
  for (const set of only) {
    const path = packagePath(`bench/${enron ? "enron" : "modern"}/${set}.jsonl`);
    const questions = readLines(path).slice(0, limit && Number(limit));
    for (const { mailbox } of questions) {
      if (!imported.has(mailbox)) await postbag("import", ...sourceOf(mailbox), "--mailbox", mailbox);
      imported.add(mailbox);
    }
    const out = join(home, `${name}-${set}.jsonl`);
    await postbag("eval", path, "--out", out, ...table.flags, ...(limit ? ["--limit", limit] : []));
    const figures = report(questions, readLines(out));
    rows[set] = Object.fromEntries(["questions", ...table.figures].map((figure) => [figure, figures[figure]]));
  }
  console.table(rows);
}

if (keep) mkdirSync(keep, { recursive: true });
await inHome(measure, { kept: keep && resolve(keep) });
