import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "@commander-js/extra-typings";
import { limitsOf } from "../../agent/limits.ts";
import { columns } from "../../core/columns.ts";
import { PostbagError } from "../../core/errors.ts";
import { packagePath } from "../../core/package.ts";
import { parse } from "../../core/parse.ts";
import { countRows } from "../../core/statements.ts";
import type { Split } from "../../core/tables.ts";
import { readTextFile } from "../../core/text-file.ts";
import { listGolden } from "../../trainer/evaluation/golden/store.ts";
import {
  calibrate,
  readPairs,
  rejectionReasons,
  requireCalibrated,
} from "../../trainer/evaluation/judge/calibration.ts";
import { labelledPairs } from "../../trainer/evaluation/judge/labels.ts";
import { type MeasuredEpisode, summarise } from "../../trainer/evaluation/metrics.ts";
import { parseJsonLines, readQuestions } from "../../trainer/evaluation/questions.ts";
import { eventsOf, streamKey } from "../../trainer/feedback/events.ts";
import { fitPreferences, savePreferenceModel } from "../../trainer/feedback/preference/model.ts";
import { allPairs, ImportedPair, importPairs, recordChoice } from "../../trainer/feedback/preference/pairs.ts";
import { CORRECTIONS } from "../../trainer/feedback/tasks.ts";
import { RolloutRunner } from "../../trainer/rollout/runner.ts";
import { examplesOf } from "../../trainer/training-set.ts";
import { openArchive } from "../archive.ts";
import { type Context, jobsOf, modelsOf, openModel, withServices } from "../context.ts";
import { splitOption } from "../options.ts";
import { type Output, print } from "../output.ts";
import { openJudge } from "../trainer-parts.ts";
import { queueWorkedBy } from "../workers.ts";
import { Limit } from "./evaluate.ts";

const TAIL_EVENTS = 20;
const TAIL_POLL_MS = 200;

const figure = (value: number | null): string => value?.toFixed(3) ?? "–";

async function withTrainer(context: Context): Promise<Context> {
  await queueWorkedBy(context, "trainer", CORRECTIONS);
  return withServices(context, ["queue"]);
}

export const judge = (command: Command): void =>
  command
    .subcommand("calibrate [file]", "measure the judge on labelled pairs (default: the sample ones)")
    .option("--questions <file>", "the questions that the pairs name by id (default: the golden ones)")
    .run(async (context, path, options) => {
      const { db, settings, progress } = context;
      const questions = options.questions ? readQuestions(options.questions) : await listGolden(db);
      const pairs = readPairs(path ?? packagePath("sample/judge-pairs.jsonl"), questions);
      const judge = await openJudge(context);
      const calibration = await calibrate(judge, [...pairs, ...(await labelledPairs(db))], progress);
      const reasons = await rejectionReasons(db, judge.reader.name, settings);
      const text = columns([
        ["Judge", calibration.judge],
        ["Pairs", `${calibration.right} right, ${calibration.wrong} wrong`],
        ["Decided", figure(calibration.decided)],
        ["Agreement", figure(calibration.agreement)],
        ["False accepts", figure(calibration.falseAccepts)],
        ["False rejects", figure(calibration.falseRejects)],
        ["May give rewards", reasons.length ? `no: ${reasons.join("; ")}` : "yes"],
      ]);
      return { value: { ...calibration, rejectionReasons: reasons }, text };
    });

/** With --json there is one value to print, so it does not follow the stream. */
async function tail(given: Context, options: { json?: true; follow: boolean }): Promise<Output | undefined> {
  const jobs = await jobsOf(await withTrainer(given));
  let events = eventsOf(await jobs.redis.xrevrange(streamKey(jobs), "+", "-", "COUNT", TAIL_EVENTS)).reverse();
  if (options.json) return { value: { events }, text: "" };
  for (let last = 0; ; await sleep(TAIL_POLL_MS)) {
    for (const { id, at, kind, episode } of events) {
      print(options, `${at}  ${kind.padEnd(10)}  answer ${episode}`);
      last = id;
    }
    if (!options.follow) return;
    events = eventsOf(await jobs.redis.xrange(streamKey(jobs), `(${last}-0`, "+"));
  }
}

/** Counts only: an admin sees figures, not people's questions. */
async function status({ db, settings }: Context): Promise<Output> {
  const count = db.fn.countAll<number>().as("count");
  const inUse = db.selectFrom("golden_questions").where("rejected", "=", 0);
  const golden = await inUse.select(["split", count]).groupBy("split").execute();
  const tasks = await db.selectFrom("tasks").select(["kind", "state", count]).groupBy(["kind", "state"]).execute();
  const waitingEvents = await countRows(db, "reward_events", { handled: 0 });
  const trainable = (await examplesOf(db, "train", settings.POSTBAG_MAX_PERSON_SHARE)).length;
  const text = columns([
    ...golden.map(({ split, count }) => [`Golden questions, ${split}`, `${count}`]),
    ...tasks.map(({ kind, state, count }) => [`Tasks, ${kind}, ${state}`, `${count}`]),
    ["Events not handled yet", `${waitingEvents}`],
    ["Questions to train on", `${trainable}`],
  ]);
  return { value: { golden, tasks, waitingEvents, trainable }, text };
}

/** Runs the model on a split, judges each episode, and prints the mean of each reward term. */
async function score(context: Context, options: { split: Split; limit?: string }): Promise<Output> {
  const { db, settings, progress } = context;
  const all = await examplesOf(db, options.split, settings.POSTBAG_MAX_PERSON_SHARE);
  const examples = all.filter(({ expected }) => expected).slice(0, parse(Limit, options.limit, "--limit"));
  if (!examples.length)
    throw new PostbagError(
      "invalid",
      `The ${options.split} split has no questions from opted-in mailboxes. See \`postbag rewards status\`.`,
    );
  const judge = await openJudge(context);
  await requireCalibrated(judge, settings);
  const model = await openModel(context);
  const models = modelsOf(await withServices(context, ["model"]));
  const agent = { archive: await openArchive(context), limits: limitsOf(settings) };
  await withTrainer(context);

  const runner = new RolloutRunner({ agent, models, judge, settings }, new AbortController().signal);
  const scored: MeasuredEpisode[] = [];
  const bar = progress.start("Episodes", examples.length);
  for (const example of examples) {
    const metrics = await runner.score(await runner.run(model, example), example);
    bar.update(scored.push({ exampleId: example.id, metrics }));
  }
  bar.stop();
  const { episodes, reward, terms } = summarise(scored.filter(({ metrics }) => metrics.reward !== null));
  const leftOut = examples.length - episodes;
  const text = columns([
    ["Episodes", `${episodes}, and ${leftOut} left out without a verdict`],
    ["Mean reward", figure(reward)],
    ...Object.entries(terms).map(([term, value]) => [`  ${term}`, figure(value)]),
  ]);
  return { value: { episodes, leftOut, reward, terms }, text };
}

export function rewards(command: Command): void {
  command
    .subcommand("tail", "show the reward stream as it happens")
    .option("--no-follow", "show the last events and end")
    .run(tail);
  command.subcommand("status", "count golden questions, tasks and waiting events").run(status);
  command
    .subcommand("score", "run the model on golden questions and tasks, and show its reward by term")
    .addOption(splitOption().default("validation"))
    .option("--limit <n>", "only N questions")
    .run(score);
}

export function preferences(command: Command): void {
  command.subcommand("fit", "learn it from votes, choices and imported pairs").run(async ({ db }) => {
    const value = fitPreferences(await allPairs(db));
    await savePreferenceModel(db, value);
    const { trainedOn, heldOut, accuracy, accuracy95, beatsChance } = value;
    const text = columns([
      ["Pairs", `${trainedOn} learned from, ${heldOut} held out`],
      ["Held-out accuracy", `${figure(accuracy)} (95% interval ${accuracy95.map(figure).join("–")})`],
      ["Part of the reward", beatsChance ? "yes" : "no: it may be no better than chance"],
    ]);
    return { value, text };
  });
  command
    .subcommand("choose <better> <worse>", "prefer one answer to another, by their ids")
    .audited(async ({ db }, better, worse) => {
      await recordChoice(db, better, worse);
      return "The choice is stored. `postbag preferences fit` learns from it.";
    });
  command.subcommand("import <file>", "add the pairs in a file").audited(async ({ db }, path) => {
    const imported = await importPairs(db, parseJsonLines(ImportedPair, readTextFile(path), path));
    return { value: { imported }, text: `New pairs: ${imported}.` };
  });
}
