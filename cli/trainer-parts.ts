// Which models teach and judge. Unless an admin names another server, they are on the premises.
import { connectModel } from "../models/client.ts";
import { loadEntailment } from "../models/encoder/cross-encoder.ts";
import { modelStore } from "../models/store.ts";
import type { Teacher } from "../trainer/golden/teacher.ts";
import type { Judge } from "../trainer/judge/judge.ts";
import { chatReader, entailmentReader } from "../trainer/judge/readers.ts";
import { type Context, modelOf, openModel } from "./context.ts";

/** A small local model loses track of more than a few mails, long before its context is full. */
const LOCAL_TEACHER_TOKENS = 1500;
const REMOTE_TEACHER_TOKENS = 16_000;

export async function teacherOf(context: Context): Promise<Teacher> {
  const { TEACHER_URL: url, TEACHER_API_KEY: key, TEACHER_MODEL: name, TEACHER_CONTEXT_TOKENS } = context.settings;
  const model = await (url ? connectModel({ url, key }, name) : modelOf(context, name));
  return { model, contextTokens: TEACHER_CONTEXT_TOKENS ?? (url ? REMOTE_TEACHER_TOKENS : LOCAL_TEACHER_TOKENS) };
}

export async function openJudge(context: Context): Promise<Judge> {
  const { db, settings, progress } = context;
  const { JUDGE_URL: url, JUDGE_API_KEY: key, JUDGE_MODEL: name, JUDGE_ENTAILMENT_MODEL: entailment } = settings;
  // A chat model that is small enough for a CPU is too weak to judge, so it judges only when asked to.
  if (!url && !name) {
    return {
      db,
      reader: entailmentReader(
        entailment,
        await loadEntailment(modelStore(settings, progress), entailment, settings.POSTBAG_THREADS),
      ),
    };
  }
  const model = await (url ? connectModel({ url, key }, name) : openModel(context, name));
  return { db, reader: chatReader(model) };
}
