// What a run settles before it trains: a judge that may be trusted, its questions, and the model that it starts from.
import { createHash } from "node:crypto";
import { promptFor } from "../../agent/prompt.ts";
import { PostbagError } from "../../core/errors.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import type { Split } from "../../core/tables.ts";
import type { Registry } from "../../core/training-schemas.ts";
import { loadPrompt, savePrompt } from "../../models/prompts.ts";
import { BASE, servableAdapter } from "../../models/registry.ts";
import { type GenerationReport, generateGolden, optedInMailboxes } from "../evaluation/golden/generate.ts";
import { calibrate, isCalibrated, readPairs, requireCalibrated } from "../evaluation/judge/calibration.ts";
import { labelledPairs } from "../evaluation/judge/labels.ts";
import type { TrainingExample } from "../example.ts";
import { drawExamples } from "../methods/curriculum.ts";
import { examplesOf, type Questions } from "../training-set.ts";
import type { RunContext } from "./context.ts";
import type { RunProvenance } from "./store.ts";
import { inheritTrainedOn, noteTrainedOn } from "./trained-on.ts";

/** Not every question that the teacher writes falls in the training split, and most of its drafts are dropped. */
const WRITTEN_PER_WANTED = 1.5;
const TEACHER_TOKENS_PER_QUESTION = 2000;

async function readyJudge(context: RunContext): Promise<void> {
  const { judge, settings } = context.parts;
  if (!(await isCalibrated(judge))) {
    await context.record({ doing: "calibrating the judge" });
    const pairs = [...readPairs(packagePath("sample/judge-pairs.jsonl"), []), ...(await labelledPairs(context.db))];
    await calibrate(judge, pairs, noProgress);
  }
  await requireCalibrated(judge, settings);
}

/** Has the teacher write what the training split lacks. A run that is resumed keeps the questions that it began with. */
async function writeQuestions(context: RunContext, missing: number): Promise<GenerationReport | undefined> {
  const { parts, run } = context;
  if (missing <= 0 || run.progress.provenance) return undefined;
  const wanted = Math.ceil(WRITTEN_PER_WANTED * missing);
  const budget = { questions: wanted, tokens: wanted * TEACHER_TOKENS_PER_QUESTION };
  const report = (kept: number) => context.record({ doing: `writing golden questions, ${kept} of ${wanted}` });
  await report(0);
  return generateGolden(parts.agent.archive, await parts.connectTeacher(), budget, report);
}

async function gatherQuestions(context: RunContext): Promise<Questions> {
  const { db, parts, run } = context;
  const { minQuestions, validationQuestions, gateQuestions } = run.plan.config;
  const inSplit = (split: Split) => examplesOf(db, split, parts.settings.POSTBAG_MAX_PERSON_SHARE);
  await optedInMailboxes(db);

  const written = await writeQuestions(context, minQuestions - (await inSplit("train")).length);
  const gradable = async (split: Split, limit: number): Promise<TrainingExample[]> =>
    (await inSplit(split)).filter(({ expected }) => expected).slice(0, limit);
  const questions = {
    train: await inSplit("train"),
    validation: await gradable("validation", validationQuestions),
    test: await gradable("test", gateQuestions),
  };
  const empty = Object.entries(questions).flatMap(([split, { length }]) => (length ? [] : [split]));
  if (!empty.length) return questions;
  const cure =
    written?.stoppedBy === "tokens"
      ? `The filters kept ${written.kept} of the teacher's ${written.drafted} drafts. Name a stronger teacher in TEACHER_URL, or use \`postbag golden import\`.`
      : "Add some with `postbag golden generate` or `postbag golden import`.";
  throw new PostbagError("invalid", `The opted-in mailboxes have no ${empty.join(" or ")} questions. ${cure}`);
}

/** The adapter that the run goes on from, or "base". */
function startingModel({ run }: RunContext, registry: Registry): string {
  if (run.plan.from === undefined) {
    // Going on from an adapter would keep what it has learned from deleted mail.
    const mustForget = registry.adapters.some(({ state, needsRetraining }) => state === "live" && needsRetraining);
    return mustForget ? BASE : registry.live;
  }
  const { from } = run.plan;
  return from === BASE ? from : servableAdapter(registry, from).name;
}

async function settleProvenance(context: RunContext, { train, validation, test }: Questions): Promise<RunProvenance> {
  const { parts, run } = context;
  const [base, registry] = [await parts.models.bare(), await parts.models.registry()];
  const settled = run.progress.provenance;
  if (settled?.baseModel === base.name && (await loadPrompt(context.db, settled.promptVersion))) return settled;
  if (settled) throw new PostbagError("conflict", "The base model or the prompt has changed since this run began.");

  const from = startingModel(context, registry);
  const parent = from === BASE ? undefined : servableAdapter(registry, from).run;
  const digest = createHash("sha256")
    .update(JSON.stringify(train.map(({ id, question, expected }) => [id, question, expected])))
    .digest("hex");
  const data = { train: train.length, validation: validation.length, test: test.length, digest };
  // An episode must fit one training sequence.
  const contextTokens = Math.min(base.contextTokens ?? Infinity, run.plan.config.maxTokens);
  const prompt = promptFor({ contextTokens }, parts.agent.limits);
  await savePrompt(context.db, prompt);
  const provenance = { baseModel: base.name, promptVersion: prompt.version, live: registry.live, from, data };
  await context.record({ provenance }, async (db) => (parent ? inheritTrainedOn(db, run.id, parent) : undefined));
  return provenance;
}

export async function prepare(context: RunContext): Promise<{ questions: Questions; provenance: RunProvenance }> {
  const questions = await gatherQuestions(context);
  const mailboxIds = [...new Set(questions.train.flatMap(({ asker }) => asker.scope.mailboxIds))];
  await context.record({}, async (db) => {
    // From here on, opting out stops the run. This catches one that came while the questions were read.
    const optedIn = await optedInMailboxes(db);
    if (!mailboxIds.every((wanted) => optedIn.some(({ id }) => id === wanted)))
      throw new PostbagError("conflict", "A mailbox opted out just as the run began. Start it again.");
    await noteTrainedOn(db, context.run.id, { mailboxIds, messageIds: [] });
  });
  await readyJudge(context);
  const provenance = await context.withRetry(() => settleProvenance(context, questions));
  // SFT takes the first questions, so without a new order every retrain would repeat those of the run before it.
  const train = provenance.from === BASE ? questions.train : drawExamples(questions.train, [], provenance.from);
  return { questions: { ...questions, train }, provenance };
}
