import { Option } from "commander";
import { type Declarer, repeated } from "./declarer.ts";

const load = {
  golden: () => import("../commands/golden.ts"),
  models: () => import("../commands/models.ts"),
  rewards: () => import("../commands/rewards.ts"),
  runs: () => import("../commands/runs.ts"),
};

export function declareTraining({ program, command, run, audited }: Declarer): void {
  const split = (): Option => new Option("--split <name>", "which questions").choices(["train", "validation", "test"]);
  const golden = program.command("golden").description("questions with known answers, to train and test on");
  command("generate", "have the teacher write questions from opted-in mailboxes, going on where it stopped", golden)
    .option("--questions <n>", "stop after this many (default: 100)")
    .option("--tokens <n>", "stop after this many of the teacher's tokens (default: 500000)")
    .action(audited(load.golden, "generate"));
  command("import <file>", "add the questions in a file of JSON lines, CSV or .xlsx", golden)
    .option("--dry-run", "check every row, and change nothing")
    .option("--overwrite", "also replace the wording of questions that a reviewer has edited")
    .action(audited(load.golden, "importCommand"));
  command("export [file]", "write the questions out", golden)
    .addOption(split())
    .action(run(load.golden, "exportCommand"));

  const judge = program.command("judge").description("what decides whether an answer is right");
  command("calibrate [file]", "measure the judge on labelled pairs (default: the sample ones)", judge)
    .option("--questions <file>", "the questions that the pairs name by id (default: the golden ones)")
    .action(run(load.rewards, "calibrateCommand"));

  const rewards = program.command("rewards").description("votes and verdicts, and what they become");
  command("tail", "show the reward stream as it happens", rewards)
    .option("--no-follow", "show the last events and end")
    .action(run(load.rewards, "tail"));
  command("status", "count golden questions, tasks and waiting events", rewards).action(run(load.rewards, "status"));
  command("score", "run the model on golden questions and tasks, and show its reward by term", rewards)
    .addOption(split().default("validation"))
    .option("--limit <n>", "only N questions")
    .action(run(load.rewards, "scoreCommand"));

  const preferences = program.command("preferences").description("the model of what people prefer");
  command("fit", "learn it from votes, choices and imported pairs", preferences).action(run(load.rewards, "fit"));
  command("choose <better> <worse>", "prefer one answer to another, by their ids", preferences).action(
    audited(load.rewards, "choose"),
  );
  command("import <file>", "add the pairs in a file", preferences).action(audited(load.rewards, "importPreferences"));

  command("train", "train an adapter, and make it live if it passes the gate")
    .option("--preset <name>", "smoke, cpu or qwen-14b (default: TRAIN_PRESET)")
    .option("--steps <n>", "how many GRPO steps")
    .option("--seed <n>", "for a run that can be repeated")
    .option("--from <adapter>", 'the adapter to go on from, or "base" (default: the live one)')
    .option("--set <name=value>", "replace a value of the preset; may be repeated", repeated)
    .action(audited(load.runs, "train"));
  const runs = program.command("runs").description("training runs");
  command("list", "list the latest runs", runs).action(run(load.runs, "list"));
  command("show [id]", "draw a run's curves, and list its best, worst and oddest episodes", runs)
    .option("--svg <file>", "also write the curves as a picture")
    .action(run(load.runs, "show"));
  command("cancel", "stop the run that is under way", runs).action(audited(load.runs, "cancel"));
  command("resume", "follow the newest run, going on from its last step if it has stopped", runs).action(
    run(load.runs, "resume"),
  );
  const models = program.command("models").description("trained adapters, and which is live");
  command("list", "list the adapters", models).action(run(load.models, "list"));
  command("promote <name>", 'make an adapter live, or "base"', models)
    .option("--force", "although it has not passed the gate")
    .action(audited(load.models, "promote"));
  command("rollback", "go back to the model that was live before", models).action(audited(load.models, "rollback"));
}
