// The local model server: which llama.cpp runs, with which model and options.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { type Database, openDatabase } from "../../core/database.ts";
import type { Progress } from "../../core/log.ts";
import { MAX_DEADLINE_SECONDS } from "../../core/settings/answers.ts";
import type { Settings } from "../../core/settings.ts";
import { isSmall, parametersInName } from "../../models/client.ts";
import { isDefaultModel, obtainDefaultModel } from "../../models/default-model.ts";
import { presetBase } from "../../models/hosts/llama-cpp.ts";
import { adoptStarter } from "../../models/registry.ts";
import { STARTER } from "../../models/starter.ts";
import { type LocalModel, modelStore, obtainModel } from "../../models/store.ts";
import { ensureKernels, kernelVariables, supportedSets } from "./kernels.ts";
import type { Command } from "./processes.ts";
import { findProgram, isOnPath } from "./programs.ts";
import { PRESETS_FILE, readState } from "./state.ts";

export const CONTEXT_TOKENS = 8192;
const MAX_LOADED_MODELS = 6;

/** A thread that waits for the others sleeps after this long, so that it does not take a core from search or training. */
const OPENMP_WAITING = { KMP_BLOCKTIME: "200us", GOMP_SPINCOUNT: "10000" };

/** Reads `llama-server --list-devices`. Vulkan devices are left out, because one may be a slow GPU that shares main memory. */
export function gpuGbIn(devices: string): number {
  const sizes = [...devices.matchAll(/^\s*(?:CUDA|ROCm|MTL|Metal)\d*: .*\((\d+) MiB,/gm)];
  return Math.max(0, ...sizes.map(([, mebibytes]) => Number(mebibytes) / 1024));
}

async function findGpuGb(server: string): Promise<number> {
  const { stdout } = await promisify(execFile)(server, ["--list-devices"]).catch(() => ({ stdout: "" }));
  return gpuGbIn(stdout);
}

/**
 * The model that a home runs while POSTBAG_MODEL is not set, once it has run one. Its adapters come first, so that a
 * restored backup finds its base model. Without an adapter, a home on a small model chooses anew.
 */
export async function rememberedModel(db: Database, home: string): Promise<string | undefined> {
  const adapters = await db.selectFrom("adapters").select("base_model").orderBy("created_at", "desc").execute();
  const { defaultModel: chosen } = readState(home);
  const isKept = chosen === STARTER.baseModel || !isSmall({ parameters: parametersInName(chosen ?? "") });
  return adapters.map(({ base_model }) => base_model).find(isDefaultModel) ?? (isKept ? chosen : undefined);
}

/** The base model of this home, which is downloaded and converted if need be. */
export async function obtainBaseModel(settings: Settings, progress: Progress): Promise<LocalModel> {
  const { POSTBAG_MODEL, POSTBAG_CACHE, POSTBAG_HOME, DATABASE_URL } = settings;
  const store = { ...modelStore(settings, progress), prefersBfloat16: supportedSets()[0]?.prefersBfloat16 };
  const quantizer = () => findProgram(POSTBAG_CACHE, "llama-quantize", progress);
  if (POSTBAG_MODEL) return obtainModel(store, POSTBAG_MODEL, quantizer);
  const db = await openDatabase(POSTBAG_HOME, DATABASE_URL);
  const remembered = await rememberedModel(db, POSTBAG_HOME).finally(() => db.destroy());
  if (remembered) return obtainModel(store, remembered, quantizer);
  const gpuGb = await findGpuGb(await findProgram(POSTBAG_CACHE, "llama-server", progress));
  return obtainDefaultModel(store, gpuGb, quantizer);
}

/** The command of the router, less its address and key. It runs in the home. */
export async function llamaCppCommand(settings: Settings, progress: Progress): Promise<Command & { model: string }> {
  const { POSTBAG_HOME, POSTBAG_CACHE, POSTBAG_THREADS } = settings;
  const program = await findProgram(POSTBAG_CACHE, "llama-server", progress);
  // A server from PATH has another version of ggml, and is taken as it is.
  const kernels = isOnPath("llama-server") ? undefined : await ensureKernels(POSTBAG_CACHE, progress);
  const { name, path } = await obtainBaseModel(settings, progress);
  const db = await openDatabase(POSTBAG_HOME, settings.DATABASE_URL);
  await adoptStarter(db, name).finally(() => db.destroy());
  // Through a link, because the presets file cannot quote the characters that a folder's name may have.
  const link = `model-${createHash("sha256").update(path).digest("hex").slice(0, 8)}`;
  if (!existsSync(join(POSTBAG_HOME, link))) symlinkSync(dirname(path), join(POSTBAG_HOME, link));
  await presetBase(join(POSTBAG_HOME, PRESETS_FILE), `${link}/${basename(path)}`);

  const args = ["--models-preset", PRESETS_FILE, "--models-max", `${MAX_LOADED_MODELS}`, "--no-webui", "--no-slots"];
  args.push("--ctx-size", `${CONTEXT_TOKENS}`, "--cache-ram", "0", "--flash-attn", "on");
  // Speculative decoding stays off: llama.cpp gives no log-probabilities for drafted tokens, and training needs them.
  args.push("--threads", `${POSTBAG_THREADS}`, "--poll", "0", "--timeout", `${MAX_DEADLINE_SECONDS}`);
  const env = {
    ...(kernels && kernelVariables(POSTBAG_CACHE, kernels)),
    ...OPENMP_WAITING,
    // The router would otherwise offer whatever llama.cpp has downloaded for this user.
    LLAMA_CACHE: join(POSTBAG_HOME, "logs"),
    // The server ignores this one. It makes the command differ, and so the server restart, when the model does.
    POSTBAG_MODEL: `${name} ${path}`,
  };
  return { program, args, env, model: name };
}
