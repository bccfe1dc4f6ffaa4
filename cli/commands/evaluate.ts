import { type Command, Option } from "@commander-js/extra-typings";
import * as z from "zod";
import { limitsOf } from "../../agent/limits.ts";
import { promptFor } from "../../agent/prompt.ts";
import type { AgentShape } from "../../agent/request.ts";
import { columns } from "../../core/columns.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { CONTEXT_TOKENS } from "../../deploy/local/llama-cpp.ts";
import { withLocalAddresses } from "../../deploy/local/stack.ts";
import { parametersInName } from "../../models/client.ts";
import { loadPrompt } from "../../models/prompts.ts";
import { BASE, promptVersionOf } from "../../models/registry.ts";
import { STARTER } from "../../models/starter.ts";
import { runCheckup } from "../../trainer/evaluation/checkups/checkup.ts";
import { calibrateConfidence, MIN_CALIBRATION_ANSWERS } from "../../trainer/evaluation/confidence.ts";
import { evaluate, pose } from "../../trainer/evaluation/evaluate.ts";
import { isCorrect, type Judge } from "../../trainer/evaluation/judge/judge.ts";
import { asSaid, grade, score } from "../../trainer/evaluation/metrics.ts";
import {
  agentPredictor,
  checkPredictor,
  evidencePredictor,
  type Prediction,
  type Predictor,
  searchPredictor,
} from "../../trainer/evaluation/predictions.ts";
import { type PosedQuestion, readQuestions } from "../../trainer/evaluation/questions.ts";
import { scoreTable } from "../../trainer/evaluation/table.ts";
import { finishEmbedding, openArchive } from "../archive.ts";
import { type Context, modelOf, modelsOf, openModel, presenceOf, withServices } from "../context.ts";
import { openJudge } from "../trainer-parts.ts";
import { baseModelName, registryOf } from "./models.ts";

export const Limit = z.coerce.number("must be a number").int().positive().optional();

export async function questionsIn({ db }: Context, path: string, limit: string | undefined): Promise<PosedQuestion[]> {
  return pose(db, readQuestions(path).slice(0, parse(Limit, limit, "--limit")));
}

interface Mode {
  searchOnly?: boolean | undefined;
  evidenceOnly?: boolean;
  checkOnly?: boolean;
  model?: string | undefined;
}

/** What a model is shown depends on its size or its own prompt. No model server is started to learn those. */
async function shapeOfModel(context: Context, name: string | undefined): Promise<AgentShape["model"]> {
  const settings = withLocalAddresses(context.settings);
  if (settings.MODEL_URL) return modelOf({ ...context, settings }, name);
  const baseModel = (await baseModelName(context)) ?? STARTER.baseModel;
  const wanted = name ?? (await registryOf(context)).live;
  const prompt = await loadPrompt(context.db, await promptVersionOf(context.db, wanted));
  if (prompt || (baseModel === STARTER.baseModel && name !== BASE)) return { prompt: prompt ?? STARTER.prompt };
  return { parameters: parametersInName(baseModel), contextTokens: CONTEXT_TOKENS };
}

export async function predictorOf(context: Context, questions: PosedQuestion[], mode: Mode): Promise<Predictor> {
  const [archive, limits] = [await openArchive(context), limitsOf(context.settings)];
  if (mode.checkOnly) return checkPredictor(archive);
  const model = mode.searchOnly || mode.evidenceOnly ? undefined : await openModel(context, mode.model);
  const mailboxIds = questions.flatMap(({ asker }) => asker.scope.mailboxIds);
  await finishEmbedding(context, archive, mailboxIds);
  if (model) return agentPredictor({ model, archive, limits });
  if (mode.searchOnly) return searchPredictor({ model: {}, archive, limits });
  return evidencePredictor({ model: await shapeOfModel(context, mode.model), archive, limits });
}

/** Has the judge grade the answers to questions that have no `must`. It is loaded only if there are any. */
export async function judged(context: Context, questions: PosedQuestion[], predictions: Prediction[]) {
  let judge: Judge | undefined;
  const graded: Prediction[] = [];
  for (const [position, prediction] of predictions.entries()) {
    const { question, answer: golden, must } = questions[position] as PosedQuestion;
    const { status, answer = "" } = asSaid(prediction);
    let right: boolean | undefined;
    if (golden && !must && status === "answered") {
      judge ??= await openJudge(context);
      right = await isCorrect(judge, question, golden, answer);
    }
    const field = prediction.status === "answered" ? "judged" : "saidJudged";
    graded.push(right === undefined ? prediction : { ...prediction, [field]: right ? "right" : "wrong" });
  }
  return graded;
}

/** Grades what the model said, also where that was withheld, and fits its confidence to the grades. */
async function calibrate(
  context: Context,
  name: string | undefined,
  questions: PosedQuestion[],
  predictions: Prediction[],
): Promise<void> {
  const answers = predictions.flatMap((prediction, at) => {
    const [{ logprob }, given] = [prediction, grade(questions[at] as PosedQuestion, asSaid(prediction))];
    return logprob !== undefined && given ? [{ logprob, right: given === "right" }] : [];
  });
  const model = await openModel(context, name);
  const promptVersion = promptFor(model, limitsOf(context.settings)).version;
  if (!(await calibrateConfidence(context.db, { model: model.name, promptVersion }, answers))) {
    const need = `Calibrating takes ${MIN_CALIBRATION_ANSWERS} graded answers with log-probabilities`;
    throw new PostbagError("invalid", `${need}, and there are ${answers.length}. Use more questions.`);
  }
  context.progress.note(`The confidence of ${model.name} is now calibrated on ${answers.length} answers.`);
}

const MODES = ["searchOnly", "evidenceOnly", "checkOnly", "calibrate"];

function mode<Flag extends string>(flag: Flag, description: string): Option<Flag> {
  const option = new Option(flag, description);
  return option.conflicts(MODES.filter((name) => name !== option.attributeName()));
}

const evalCommand = (command: Command): void =>
  command
    .argument("<file>")
    .requiredOption("--out <file>", "where the predictions go")
    .addOption(mode("--search-only", "search without a model"))
    .addOption(mode("--evidence-only", "write what the model would be shown, without running it"))
    .addOption(mode("--check-only", "verify each question's right and wrong answer"))
    .addOption(mode("--calibrate", "then fit the model's confidence to its answers"))
    .option("--model <name>", 'an adapter, "base", or another model that the server has (default: the live one)')
    .option("--limit <n>", "only the first N questions")
    .run(async (context, path, options) => {
      const questions = await questionsIn(context, path, options.limit);
      const predictor = await predictorOf(context, questions, options);
      const written = await evaluate(predictor, questions, options.out, context.progress);
      const predictions = await judged(context, questions, written);
      if (options.calibrate) await calibrate(context, options.model, questions, predictions);
      const value = { name: predictor.run, ...score(questions, predictions) };
      return { value, text: scoreTable([value]) };
    });

export { evalCommand as eval };

export const checkup = (command: Command): void =>
  command.run(async (given) => {
    const context = await withServices(given, ["search", "model"]);
    const { settings } = context;
    const parts = {
      settings,
      agent: { archive: await openArchive(context), limits: limitsOf(settings) },
      models: modelsOf(context),
      judge: await openJudge(context),
      presence: await presenceOf(context),
    };
    const { live, reference, alerts } = await runCheckup(parts, Date.now(), new AbortController().signal);
    const results = [live, ...(reference ? [reference] : [])].map(({ right: _, ...figures }) => figures);
    const rows = results.map(({ model, questions, accuracy, medianMs }) => [
      model,
      `${questions}`,
      accuracy?.toFixed(2) ?? "–",
      `${medianMs}`,
    ]);
    const table = columns([["MODEL", "QUESTIONS", "ACCURACY", "MEDIAN MS"], ...rows]);
    return { value: { results, alerts }, text: [table, ...alerts].join("\n") };
  });
