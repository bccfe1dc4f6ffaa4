// What a run settles before it trains: a judge that may be trusted, its questions, and the model that it starts from.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { promptFor } from "../../agent/prompt.ts";
import { PostbagError } from "../../core/errors.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import type { Registry } from "../../core/training-schemas.ts";
import { loadPrompt, savePrompt } from "../../models/prompts.ts";
import { BASE, servableAdapter } from "../../models/registry.ts";
import { budgetFor, generateGolden, optedInMailboxes } from "../evaluation/golden/generate.ts";
import { undoOfGeneration } from "../evaluation/golden/store.ts";
import { calibrate, isCalibrated, readPairs, requireCalibrated } from "../evaluation/judge/calibration.ts";
import { labelledPairs } from "../evaluation/judge/labels.ts";
import { drawExamples } from "../methods/curriculum.ts";
import type { Questions } from "../training-set.ts";
import type { RunContext } from "./context.ts";
import { checkRun, NO_GPU, type RunCheck, refuseIfLacking, requireTrainable } from "./next-run.ts";
import type { RunProvenance } from "./store.ts";
import { inheritTrainedOn, noteTrainedOn } from "./trained-on.ts";

const GPU_PROBE = "import sys, torch; sys.exit(not torch.cuda.is_available())";

async function requireGpu({ parts, signal }: RunContext): Promise<void> {
  const { python } = await parts.launcher();
  await promisify(execFile)(python, ["-c", GPU_PROBE], { signal }).catch(() => {
    signal.throwIfAborted();
    throw new PostbagError("invalid", NO_GPU);
  });
}

async function readyJudge(context: RunContext): Promise<void> {
  const { judge, settings } = context.parts;
  if (!(await isCalibrated(context.db, judge.reader.name))) {
    await context.record({ doing: "calibrating the judge" });
    const pairs = [...readPairs(packagePath("sample/judge-pairs.jsonl"), []), ...(await labelledPairs(context.db))];
    await context.withRetry(() => calibrate(judge, pairs, noProgress));
  }
  await requireCalibrated(judge, settings);
}

/** If the teacher's questions do not make the run possible, they are taken back, and their mail is left for a better one. */
async function withWrittenQuestions(context: RunContext, wanted: number, check: () => Promise<RunCheck>) {
  const { db, parts } = context;
  // A base model that cannot be trained is refused now, and not after hours of writing.
  await requireTrainable(parts.models, context.run.plan.from);
  await parts.weightsOf(await parts.models.baseModel());
  const takeBack = await undoOfGeneration(db);
  const budget = budgetFor(wanted);
  const report = (kept: number) => context.record({ doing: `writing golden questions, ${kept} of ${wanted}` });
  await report(0);
  const { kept, drafted } = await generateGolden(parts.agent.archive, await parts.connectTeacher(), budget, report);
  const { questions, lacks } = await check();
  if (!lacks.length) return questions;
  await takeBack();
  const cause = `The filters kept ${kept} of the teacher's ${drafted} drafts, which is too few, so none is stored. Opt more mail in, or set TEACHER_URL to a stronger model.`;
  throw new PostbagError("invalid", [...lacks, cause].join(" "));
}

/** What is cheap to find out comes first, so that a run that cannot succeed has changed nothing. */
async function gatherQuestions(context: RunContext): Promise<Questions> {
  const { db, parts, run } = context;
  const { settings, models, judge, connectTeacher } = parts;
  const means = { db, settings, models, judge: judge.reader };
  const check = (teaching = {}) => checkRun({ ...means, ...teaching }, run.plan);
  // A run that is resumed keeps the questions that it began with.
  const first = await check(run.progress.provenance ? {} : { connectTeacher });
  refuseIfLacking(first);
  if (!run.progress.schedule) await context.record({ endsAt: Date.now() + 1000 * first.seconds });
  if (run.plan.config.needsGpu) await requireGpu(context);
  if (first.needsJudge) await readyJudge(context);
  return first.toWrite ? withWrittenQuestions(context, first.toWrite, check) : first.questions;
}

/** The adapter that the run goes on from, or "base". */
function startingModel({ run }: RunContext, registry: Registry): string {
  if (run.plan.from === undefined) {
    // Going on from an adapter would keep what it has learned from deleted mail.
    const mustForget = registry.adapters.some(({ state, needsRetraining }) => state === "live" && needsRetraining);
    const shipped = registry.adapters.find((adapter) => adapter.run === null);
    return mustForget ? (shipped?.name ?? BASE) : registry.live;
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
  // Only demonstrations can teach a small model its tools.
  const trained = from !== BASE || run.plan.config.sft !== "never";
  const prompt = promptFor({ parameters: base.parameters, trained, contextTokens }, parts.agent.limits);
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
  const provenance = await context.withRetry(() => settleProvenance(context, questions));
  // SFT takes the first questions, so without a new order every retrain would repeat those of the run before it.
  const train = provenance.from === BASE ? questions.train : drawExamples(questions.train, [], provenance.from);
  return { questions: { ...questions, train }, provenance };
}
