// Turns a model's name into files on this machine.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { promisify } from "node:util";
import { PostbagError } from "../core/errors.ts";
import type { Progress } from "../core/log.ts";
import type { Settings } from "../core/settings.ts";
import { isCheckpointFile, readCheckpoint } from "./checkpoint/checkpoint.ts";
import { download, type Hub, listRepository, makeOnce } from "./download.ts";
import { decoderToGguf } from "./gguf/decoder.ts";
import { writeGguf } from "./gguf/write.ts";

export const DEFAULT_MODEL = "Qwen/Qwen2.5-1.5B-Instruct-GGUF";
export const SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";

/** Four bits ruin the smallest models, and are what makes the larger ones quick enough. */
const FOUR_BIT_FROM_BYTES = 4e9;
const PREFERRED_GGUF = [/q4_k_m\.gguf$/i, /q8_0\.gguf$/i, /\.gguf$/i];

export interface ModelStore {
  folder: string;
  hub: Hub;
}

export interface LocalModel {
  name: string;
  /** A GGUF file. */
  path: string;
}

export const modelStore = (settings: Settings, progress: Progress): ModelStore => ({
  folder: join(settings.POSTBAG_CACHE, "models"),
  hub: { url: settings.HF_ENDPOINT, token: settings.HF_TOKEN, progress },
});

function pickGguf(names: string[]): string | undefined {
  return PREFERRED_GGUF.map((pattern) => names.find((name) => pattern.test(name))).find(Boolean);
}

/** The file or folder that `name` is, or else a folder with the download of the Hugging Face repository of that name. */
export async function locate({ folder, hub }: ModelStore, name: string): Promise<string> {
  if (existsSync(name)) return resolve(name);
  if (!/^\w[\w.-]*\/\w[\w.-]*$/.test(name)) {
    throw new PostbagError(
      "not_found",
      `The model "${name}" is no file, folder or Hugging Face repository (owner/name).`,
    );
  }
  return makeOnce(join(folder, name), async (partial) => {
    const files = await listRepository(hub, name);
    const gguf = pickGguf(files.map(({ path }) => path));
    await mkdir(partial);
    for (const file of files.filter(({ path }) => (gguf ? path === gguf : isCheckpointFile(path)))) {
      await download(hub, file, join(partial, basename(file.path)));
    }
  });
}

/** Where a conversion of a checkpoint is kept. Its name changes with the checkpoint's files. */
export function conversionPath({ folder }: ModelStore, checkpoint: string, extension: string): string {
  const stamps = readdirSync(checkpoint).map((file) => statSync(join(checkpoint, file)).mtimeMs);
  const digest = createHash("sha256").update(`${checkpoint} ${stamps}`).digest("hex").slice(0, 8);
  return join(folder, "converted", `${basename(checkpoint)}-${digest}.${extension}`);
}

async function convert(checkpoint: string, target: string, findQuantizer: () => Promise<string>): Promise<void> {
  const unquantised = `${target}.f32`;
  try {
    await writeGguf(decoderToGguf(await readCheckpoint(checkpoint)), unquantised);
    const type = statSync(unquantised).size < FOUR_BIT_FROM_BYTES ? "Q8_0" : "Q4_0";
    await promisify(execFile)(await findQuantizer(), [unquantised, target, type]);
  } finally {
    await rm(unquantised, { force: true });
  }
}

/** `findQuantizer` gives the path of llama-quantize, which only safetensors need. */
export async function obtainModel(
  store: ModelStore,
  name: string,
  findQuantizer: () => Promise<string>,
): Promise<LocalModel> {
  const source = await locate(store, name);
  if (statSync(source).isFile()) return { name, path: source };
  const gguf = pickGguf(readdirSync(source));
  if (gguf) return { name, path: join(source, gguf) };
  const path = await makeOnce(conversionPath(store, source, "gguf"), async (partial) => {
    store.hub.progress.note(`Converting ${name} for llama.cpp. This happens once.`);
    await convert(source, partial, findQuantizer);
  });
  return { name, path };
}

/** Only the default gives way to another model: one that someone chose is never silently replaced. */
export async function obtainDefaultModel(store: ModelStore, findQuantizer: () => Promise<string>): Promise<LocalModel> {
  try {
    return await obtainModel(store, DEFAULT_MODEL, findQuantizer);
  } catch (error) {
    if (!(error instanceof PostbagError)) throw error;
    const cure = "Set POSTBAG_MODEL to a larger model's repository, folder or .gguf file.";
    store.hub.progress.note(`${error.message} Going on with ${SMALLEST_MODEL}, which is often wrong. ${cure}`);
    return obtainModel(store, SMALLEST_MODEL, findQuantizer);
  }
}
