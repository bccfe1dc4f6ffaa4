import { Option } from "commander";
import { type Declarer, repeated } from "./declarer.ts";

const load = {
  bench: () => import("../commands/bench.ts"),
  evaluate: () => import("../commands/evaluate.ts"),
};

const MODES = ["searchOnly", "evidenceOnly", "checkOnly", "calibrate"];

function mode(flag: string, description: string): Option {
  const option = new Option(flag, description);
  return option.conflicts(MODES.filter((name) => name !== option.attributeName()));
}

export function declareEvaluation({ command, run }: Declarer): void {
  command("eval <file>", "answer a file of questions, going on where an earlier run stopped")
    .requiredOption("--out <file>", "where the predictions go")
    .addOption(mode("--search-only", "search without a model"))
    .addOption(mode("--evidence-only", "write what the model would be shown, without running it"))
    .addOption(mode("--check-only", "verify each question's right and wrong answer"))
    .addOption(mode("--calibrate", "then fit the model's confidence to its answers"))
    .option(
      "--model <name>",
      'an adapter, "base" for the untrained model, or another that the server has (default: the live one)',
    )
    .option("--limit <n>", "only the first N questions")
    .action(run(load.evaluate, "evalCommand"));
  command("bench <file>", "compare models and settings on a file of questions")
    .option("--model <name>", "add a model; may be repeated", repeated)
    .option("--rows <file>", "a JSON list of models and settings to compare")
    .option("--price-per-hour <dollars>", "what an hour of this machine costs")
    .option("--out <folder>", "where the predictions go; an earlier run there is resumed")
    .option("--limit <n>", "only the first N questions")
    .action(run(load.bench, "bench"));
}
