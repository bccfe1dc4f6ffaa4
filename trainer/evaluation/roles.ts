// Which chat models judge and teach. Unless an admin names others, the base model does both if it is large enough.
import { limitsForWindow } from "../../agent/limits.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Settings } from "../../core/settings.ts";
import { type ChatModel, connectModel, isSmall } from "../../models/client.ts";
import type { Models } from "../../models/serving.ts";
import type { Teacher } from "./golden/teacher.ts";

/** Called only if the model server is needed, so that a command need not start it otherwise. */
type OpenModels = () => Promise<Models>;

/** Undefined where the entailment model judges. That is also so beside a base model whose size nothing tells. */
export async function findChatJudge(settings: Settings, openModels: OpenModels): Promise<ChatModel | undefined> {
  const { JUDGE_URL: url, JUDGE_API_KEY: key, JUDGE_MODEL: name } = settings;
  if (url) return connectModel({ url, key }, name);
  if (name) return (await openModels()).open(name);
  const base = await (await openModels()).bare();
  return base.parameters === undefined || isSmall(base) ? undefined : base;
}

export async function requireTeacher(settings: Settings, openModels: OpenModels): Promise<Teacher> {
  const { TEACHER_URL: url, TEACHER_API_KEY: key, TEACHER_MODEL: name, TEACHER_CONTEXT_TOKENS } = settings;
  const model = url
    ? await connectModel({ url, key }, name)
    : await openModels().then((models) => (name ? models.open(name) : models.bare()));
  if (url || name || !isSmall(model))
    return { model, contextTokens: limitsForWindow(TEACHER_CONTEXT_TOKENS ?? model.contextTokens).contextTokens };
  throw new PostbagError(
    "invalid",
    `${model.name} is too small to write golden questions. Write or import your own, or set TEACHER_URL to a model of 2.5 billion parameters or more.`,
  );
}
