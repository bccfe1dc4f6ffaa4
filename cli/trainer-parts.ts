// Opens the models that teach, judge and learn.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { limitsOf } from "../agent/limits.ts";
import { PostbagError } from "../core/errors.ts";
import { createLogger } from "../core/log.ts";
import { ensureEnvironment, TRAINING } from "../deploy/local/programs.ts";
import { loadEntailment } from "../models/encoder/cross-encoder.ts";
import { originalOf } from "../models/registry.ts";
import type { Models } from "../models/serving.ts";
import { locate, modelStore } from "../models/store.ts";
import type { Teacher } from "../trainer/evaluation/golden/teacher.ts";
import type { Judge } from "../trainer/evaluation/judge/judge.ts";
import { chatJudgeModel, entailmentJudgeModel } from "../trainer/evaluation/judge/models.ts";
import { findChatJudge, requireTeacher } from "../trainer/evaluation/roles.ts";
import type { Launcher } from "../trainer/gradient-worker.ts";
import type { RunParts } from "../trainer/runs/context.ts";
import { archiveOf, type Context, modelsOf, presenceOf, withServices } from "./context.ts";

const startModels = async (context: Context): Promise<Models> =>
  modelsOf(context.settings.MODEL_URL ? context : await withServices(context, ["model"]));

export const teacherOf = (context: Context): Promise<Teacher> =>
  requireTeacher(context.settings, () => startModels(context));

export async function openJudge(context: Context): Promise<Judge> {
  const { db, settings, progress } = context;
  const log = createLogger("judge", settings.POSTBAG_LOG_LEVEL);
  const chat = await findChatJudge(settings, () => startModels(context));
  if (chat) return { db, log, reader: chatJudgeModel(chat) };
  const name = settings.JUDGE_ENTAILMENT_MODEL;
  const entailment = await loadEntailment(modelStore(settings, progress), name, settings.POSTBAG_THREADS);
  return { db, log, reader: entailmentJudgeModel(name, entailment) };
}

export async function launcherOf({ settings, progress }: Pick<Context, "settings" | "progress">): Promise<Launcher> {
  return {
    python:
      settings.TRAIN_PYTHON ?? join(await ensureEnvironment(settings.POSTBAG_CACHE, TRAINING, progress), "python"),
    threads: settings.POSTBAG_THREADS,
    processes: settings.TRAIN_PROCESSES,
    sharding: settings.TRAIN_SHARDING,
    stallSeconds: settings.TRAIN_STALL_SECONDS,
  };
}

async function weightsOf({ settings, progress }: Context, baseModel: string): Promise<string> {
  const name = settings.TRAIN_MODEL ?? originalOf(baseModel);
  const cure = "Set TRAIN_MODEL to the repository or folder with the base model's safetensors.";
  const folder = await locate(modelStore(settings, progress), name).catch((error) => {
    throw error instanceof PostbagError ? new PostbagError(error.code, `${error.message} ${cure}`) : error;
  });
  if (existsSync(join(folder, "config.json"))) return folder;
  throw new PostbagError("invalid", `${name} cannot be trained, because it is only a GGUF file. ${cure}`);
}

export async function runPartsOf(context: Context): Promise<RunParts> {
  const { settings } = context;
  const archive = await archiveOf(context);
  return {
    settings,
    agent: { archive, limits: limitsOf(settings) },
    models: modelsOf(context),
    judge: await openJudge(context),
    presence: await presenceOf(context),
    connectTeacher: () => teacherOf(context),
    launcher: () => launcherOf(context),
    weightsOf: (baseModel) => weightsOf(context, baseModel),
  };
}
