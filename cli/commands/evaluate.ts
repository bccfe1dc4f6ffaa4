import { z } from "zod";
import { limitsOf } from "../../agent/limits.ts";
import { promptFor } from "../../agent/prompt.ts";
import type { AgentShape } from "../../agent/request.ts";
import { assistedWindow } from "../../agent/small-model/assist.ts";
import { PostbagError } from "../../core/errors.ts";
import { parse } from "../../core/parse.ts";
import { CONTEXT_TOKENS } from "../../deploy/local/llama-cpp.ts";
import { withLocalAddresses } from "../../deploy/local/stack.ts";
import { parametersInName } from "../../models/client.ts";
import { FALLBACK_MODEL } from "../../models/default-model.ts";
import { loadPrompt } from "../../models/prompts.ts";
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
import { type Context, modelOf, openModel } from "../context.ts";
import { print } from "../output.ts";
import { openJudge } from "../trainer-parts.ts";
import { registryOf } from "./models.ts";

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

/** What a model is shown depends on its window or its own prompt. No model server is started to learn those. */
async function shapeOfModel(context: Context, name: string | undefined): Promise<AgentShape["model"]> {
  const settings = withLocalAddresses(context.settings);
  if (settings.MODEL_URL) return modelOf({ ...context, settings }, name);
  const adapter = await context.db
    .selectFrom("adapters")
    .select(["base_model", "prompt_version"])
    .where("name", "=", name ?? (await registryOf(context)).live)
    .executeTakeFirst();
  const parameters = parametersInName(settings.POSTBAG_MODEL ?? adapter?.base_model ?? FALLBACK_MODEL);
  const prompt = await loadPrompt(context.db, adapter?.prompt_version);
  return prompt
    ? { prompt }
    : { contextTokens: assistedWindow({ parameters, contextTokens: CONTEXT_TOKENS }, settings) ?? CONTEXT_TOKENS };
}

export async function predictorOf(context: Context, questions: PosedQuestion[], mode: Mode): Promise<Predictor> {
  const [archive, limits] = [await openArchive(context), limitsOf(context.settings)];
  if (mode.checkOnly) return checkPredictor(archive);
  const model = mode.searchOnly || mode.evidenceOnly ? undefined : await openModel(context, mode.model);
  await finishEmbedding(
    context,
    archive,
    questions.flatMap(({ asker }) => asker.scope.mailboxIds),
  );
  if (model) return agentPredictor({ model, archive, limits });
  if (mode.searchOnly) return searchPredictor({ model: {}, archive, limits });
  return evidencePredictor({ model: await shapeOfModel(context, mode.model), archive, limits });
}

/** Has the judge grade the answers to questions that have no `must`. It is loaded only if there are any. */
export async function judged(
  context: Context,
  questions: PosedQuestion[],
  predictions: Prediction[],
): Promise<Prediction[]> {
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
    const need = `${MIN_CALIBRATION_ANSWERS} graded answers with log-probabilities`;
    throw new PostbagError(
      "invalid",
      `Calibrating takes ${need}, and there are ${answers.length}. Use more questions.`,
    );
  }
  context.progress.note(`The confidence of ${model.name} is now calibrated on ${answers.length} answers.`);
}

interface EvalOptions extends Mode {
  out: string;
  calibrate?: boolean;
  limit?: string;
  json?: boolean;
}

export async function evalCommand(context: Context, path: string, options: EvalOptions): Promise<void> {
  const questions = await questionsIn(context, path, options.limit);
  const predictor = await predictorOf(context, questions, options);
  const predictions = await judged(
    context,
    questions,
    await evaluate(predictor, questions, options.out, context.progress),
  );
  if (options.calibrate) await calibrate(context, options.model, questions, predictions);
  print(options, { name: predictor.run, ...score(questions, predictions) }, (summary) => scoreTable([summary]));
}
