// The base model of a home that names none in POSTBAG_MODEL.
import { PostbagError } from "../core/errors.ts";
import { STARTER } from "./starter.ts";
import { type FindQuantizer, type ModelStore, obtainModel } from "./store.ts";

/**
 * The largest comes first. A GPU must hold three copies, because the base model, the live adapter and a run's checkpoint
 * each have a process. 3B is left out: its licence forbids commercial use.
 */
const ON_A_GPU = [
  { name: "Qwen/Qwen2.5-14B-Instruct-GGUF", gpuGb: 38 },
  { name: "Qwen/Qwen2.5-7B-Instruct-GGUF", gpuGb: 20 },
  { name: "Qwen/Qwen2.5-1.5B-Instruct-GGUF", gpuGb: 5 },
];

/** `gpuGb` is the memory of the largest GPU, or 0. */
export const defaultModelFor = (gpuGb: number): string =>
  ON_A_GPU.find((model) => gpuGb >= model.gpuGb)?.name ?? STARTER.baseModel;

/** Whether Postbag may have chosen this model by itself, in any release. */
export const isDefaultModel = (name: string): boolean =>
  name === STARTER.baseModel ||
  /^(Qwen\/Qwen2\.5-[\d.]+B-Instruct-GGUF|HuggingFaceTB\/SmolLM2-\d+M-Instruct)$/.test(name);

/** Only a first choice gives way to the CPU's model. One that a person chose, or that a home has run, is never replaced. */
export async function obtainDefaultModel(store: ModelStore, gpuGb: number, findQuantizer: FindQuantizer) {
  const name = defaultModelFor(gpuGb);
  try {
    return await obtainModel(store, name, findQuantizer);
  } catch (error) {
    if (!(error instanceof PostbagError) || name === STARTER.baseModel) throw error;
    const cure = "This home keeps it until you set POSTBAG_MODEL to another repository, folder or .gguf file.";
    store.hub.progress.note(`${error.message} Going on with ${STARTER.baseModel}, which is wrong more often. ${cure}`);
    return obtainModel(store, STARTER.baseModel, findQuantizer);
  }
}
