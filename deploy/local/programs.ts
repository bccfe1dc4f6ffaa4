import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import which from "which";
import { PostbagError } from "../../core/errors.ts";
import { withLock } from "../../core/lock.ts";
import type { Progress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";

/** Each program, and the names that it goes by on PATH. */
export const PROGRAMS = {
  meilisearch: ["meilisearch"],
  "valkey-server": ["valkey-server", "redis-server"],
  "llama-server": ["llama-server"],
  "llama-quantize": ["llama-quantize"],
};
export type Program = keyof typeof PROGRAMS;

/** A pinned set of conda-forge packages. */
export interface Environment {
  name: string;
  file: string;
  holds: string;
  /** What a person can do where the packages cannot be installed. */
  instead: string;
}

export const STACK: Environment = {
  name: "programs",
  file: "deploy/environment.yml",
  holds: "Meilisearch, Valkey and llama.cpp",
  instead: "put them on PATH",
};

export const TRAINING: Environment = {
  name: "training",
  file: "deploy/training-environment.yml",
  holds: "PyTorch, transformers and peft",
  instead: "set TRAIN_PYTHON to a Python that has them",
};

export const COMPILER: Environment = {
  name: "compiler",
  file: "deploy/compiler-environment.yml",
  holds: "GCC and pip",
  instead: "put a llama-server of your own on PATH",
};

const INSTALLED_MARK = ".installed";

const onPath = (names: string[]): string | undefined =>
  names.map((name) => which.sync(name, { nothrow: true })).find(Boolean) ?? undefined;

export const isOnPath = (program: Program): boolean => onPath(PROGRAMS[program]) !== undefined;

export const findInstaller = (): string | undefined => onPath(["micromamba", "mamba", "conda"]);

/** The folder's name has a hash of the pins, so that new pins make a new environment. */
export function environmentFolder(cache: string, { name, file }: Environment): string {
  const pins = createHash("sha256").update(readFileSync(packagePath(file)));
  return join(cache, `${name}-${pins.digest("hex").slice(0, 8)}`);
}

export function installedProgram(cache: string, program: Program): string | undefined {
  const folder = environmentFolder(cache, STACK);
  return (
    onPath(PROGRAMS[program]) ?? (existsSync(join(folder, INSTALLED_MARK)) ? join(folder, "bin", program) : undefined)
  );
}

export const missingProgram = (program: Program): string =>
  `${program} is not on PATH. Put it there, or install micromamba, mamba or conda so that Postbag can fetch it.`;

/** The folder with an environment's programs, which is installed if need be. */
export async function ensureEnvironment(cache: string, environment: Environment, progress: Progress): Promise<string> {
  const { file, holds, instead } = environment;
  const folder = environmentFolder(cache, environment);
  mkdirSync(cache, { recursive: true });
  await withLock(folder, async () => {
    if (existsSync(join(folder, INSTALLED_MARK))) return;
    const installer = findInstaller();
    if (!installer)
      throw new PostbagError("unavailable", `${holds} are missing. Install micromamba, mamba or conda, or ${instead}.`);
    progress.note(`Installing ${holds} from conda-forge. This happens once.`);
    rmSync(folder, { recursive: true, force: true });
    const command = ["env", "create", "--yes", "--quiet", "--prefix", folder, "--file", packagePath(file)];
    await promisify(execFile)(installer, command).catch(({ stderr, message }) => {
      const lines = `${stderr || message}`.trim().split("\n");
      const failure = `${installer} could not install ${holds}. Try again, or ${instead}.`;
      throw new PostbagError("unavailable", [failure, ...lines.slice(-5)].join("\n"));
    });
    writeFileSync(join(folder, INSTALLED_MARK), "");
  });
  return join(folder, "bin");
}

/** The path of a program, from PATH or else from the pinned conda-forge environment. */
export async function findProgram(cache: string, program: Program, progress: Progress): Promise<string> {
  const installed = installedProgram(cache, program);
  if (installed) return installed;
  if (!findInstaller()) throw new PostbagError("unavailable", missingProgram(program));
  return join(await ensureEnvironment(cache, STACK, progress), program);
}
