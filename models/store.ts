// Turns a model's name into files on this machine.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, statSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { PostbagError } from "../core/errors.ts";
import { withLock } from "../core/lock.ts";
import type { Progress } from "../core/log.ts";
import type { Settings } from "../core/settings.ts";
import { readCheckpoint } from "./checkpoint/checkpoint.ts";
import { readTensors } from "./checkpoint/safetensors.ts";
import { download, type Hub, listRepository, makeOnce } from "./download.ts";
import { ggufShards, missingFiles, modelFiles } from "./files.ts";
import { decoderToGguf } from "./gguf/decoder.ts";
import { elementCount, type GgufModel, writeGguf } from "./gguf/write.ts";

/** Four-bit weights ruin the smallest models, and are what makes the larger ones quick enough. */
const FOUR_BIT_FROM_PARAMETERS = 1e9;

/** Raised when the conversion changes, so that earlier conversions are made again. */
const GGUF_FORMAT = 2;

export interface ModelStore {
  folder: string;
  hub: Hub;
  /** This processor reads a prompt faster with bfloat16 weights than with 8-bit ones. */
  prefersBfloat16?: boolean | undefined;
}

export interface LocalModel {
  name: string;
  /** A GGUF file, or the first shard of a split one. */
  path: string;
}

/** Gives the path of llama-quantize, which only a model in safetensors needs. */
export type FindQuantizer = () => Promise<string>;

export const modelStore = (settings: Settings, progress: Progress): ModelStore => ({
  folder: join(settings.POSTBAG_CACHE, "models"),
  hub: { url: settings.HF_ENDPOINT, token: settings.HF_TOKEN, progress },
});

const isComplete = (folder: string): boolean => existsSync(folder) && !missingFiles(readdirSync(folder)).length;

/** Downloads the files that the folder lacks, so an interrupted download goes on from its last whole file. */
async function downloadMissing(hub: Hub, repo: string, folder: string): Promise<void> {
  const listed = await listRepository(hub, repo);
  const wanted = modelFiles(listed.map(({ path }) => path));
  await mkdir(folder, { recursive: true });
  // These are files that a killed download left, and shards of a quantisation that is not the wanted one.
  const leftovers = readdirSync(folder).filter((name) => /\.(partial|gguf)$/.test(name) && !wanted.includes(name));
  for (const name of leftovers) await rm(join(folder, name), { force: true });
  for (const name of wanted) {
    const file = listed.find(({ path }) => path === name);
    if (!file) throw new PostbagError("unavailable", `The repository ${repo} lacks its shard ${name}.`);
    await makeOnce(join(folder, name), (partial) => download(hub, file, partial));
  }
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
  const target = join(folder, name);
  if (isComplete(target)) return target;
  await mkdir(dirname(target), { recursive: true });
  await withLock(target, async () => (isComplete(target) ? undefined : downloadMissing(hub, name, target)));
  return target;
}

/** Where a conversion of a checkpoint is kept. Its name changes with the checkpoint's files. */
export function conversionPath({ folder }: ModelStore, checkpoint: string, extension: string): string {
  const stamps = readdirSync(checkpoint).map((file) => statSync(join(checkpoint, file)).mtimeMs);
  const digest = createHash("sha256").update(`${checkpoint} ${stamps}`).digest("hex").slice(0, 8);
  return join(folder, "converted", `${basename(checkpoint)}-${digest}.${extension}`);
}

async function convert(model: GgufModel, type: string, target: string, findQuantizer: FindQuantizer): Promise<void> {
  const unquantised = `${target}.unquantised`;
  try {
    await writeGguf(model, unquantised);
    await promisify(execFile)(await findQuantizer(), [unquantised, target, type]);
  } finally {
    await rm(unquantised, { force: true });
  }
}

async function weightTypeOf({ prefersBfloat16 }: ModelStore, checkpoint: string): Promise<string> {
  const tensors = [...(await readTensors(checkpoint)).values()];
  const parameters = tensors.reduce((sum, { shape }) => sum + elementCount(shape), 0);
  return parameters >= FOUR_BIT_FROM_PARAMETERS ? "Q4_0" : prefersBfloat16 ? "BF16" : "Q8_0";
}

export async function obtainModel(store: ModelStore, name: string, findQuantizer: FindQuantizer): Promise<LocalModel> {
  const source = await locate(store, name);
  if (statSync(source).isFile()) return { name, path: source };
  const names = readdirSync(source);
  const shard = missingFiles(names).find((file) => file.includes("-of-"));
  if (shard) throw new PostbagError("invalid", `${source} lacks ${shard}. Copy the whole model there.`);
  const [gguf] = ggufShards(names);
  if (gguf) return { name, path: join(source, gguf) };
  const type = await weightTypeOf(store, source);
  const extension = `${GGUF_FORMAT}${type === "BF16" ? ".bf16" : ""}.gguf`;
  const path = await makeOnce(conversionPath(store, source, extension), async (partial) => {
    store.hub.progress.note(`Converting ${name} for llama.cpp. This happens once.`);
    await convert(decoderToGguf(await readCheckpoint(source)), type, partial, findQuantizer);
  });
  return { name, path };
}
