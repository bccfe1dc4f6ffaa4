import { promptFor } from "../../agent/prompt.ts";
import { savePrompt } from "../../models/prompts.ts";

/** What `registerAdapter` needs for an adapter that can be served: its base model, and a prompt that is stored. */
export async function fitFor(db, baseModel, prompt = promptFor({}, {})) {
  await savePrompt(db, prompt);
  return { baseModel, promptVersion: prompt.version };
}
