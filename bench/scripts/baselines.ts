// Runs a baseline on the mail in POSTBAG_HOME, with the model that the settings name.
// Usage: npm run bench -- baselines fts5|art-e QUESTIONS PREDICTIONS
import { openContext, openModel } from "../../cli/context.ts";
import { terminalProgress } from "../../cli/output.ts";
import { readSettings } from "../../core/settings.ts";
import { evaluate, pose } from "../../trainer/evaluation/evaluate.ts";
import { score } from "../../trainer/evaluation/metrics.ts";
import { readQuestions } from "../../trainer/evaluation/questions.ts";
import { scoreTable } from "../../trainer/evaluation/table.ts";
import { artEPredictor } from "./art-e.ts";
import { fts5Index, fts5Predictor } from "./fts5.ts";

const [baseline, path, out] = process.argv.slice(2);
if (!["fts5", "art-e"].includes(baseline) || !out) throw new Error("Usage: fts5|art-e QUESTIONS PREDICTIONS");

const context = await openContext(readSettings(process.env, process.cwd()), terminalProgress);
const { db } = context;
const questions = await pose(db, readQuestions(path));
const index = await fts5Index(db, [...new Set(questions.flatMap(({ asker }) => asker.scope.mailboxIds))]);
const predictor =
  baseline === "fts5" ? fts5Predictor(index) : artEPredictor({ db, index, model: await openModel(context) });
console.log(
  scoreTable([
    { name: predictor.run, ...score(questions, await evaluate(predictor, questions, out, terminalProgress)) },
  ]),
);
