import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import which from "which";
import { PostbagError } from "../../core/errors.ts";
import type { Progress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { withLock } from "./lock.ts";

/** Each program, and the names that it goes by on PATH. */
export const PROGRAMS = {
  meilisearch: ["meilisearch"],
  "valkey-server": ["valkey-server", "redis-server"],
  "llama-server": ["llama-server"],
  "llama-quantize": ["llama-quantize"],
};
export type Program = keyof typeof PROGRAMS;

const ENVIRONMENT_FILE = packagePath("deploy/environment.yml");
const INSTALLED_MARK = ".installed";

const onPath = (names: string[]): string | undefined =>
  names.map((name) => which.sync(name, { nothrow: true })).find(Boolean) ?? undefined;

export const findInstaller = (): string | undefined => onPath(["micromamba", "mamba", "conda"]);

/** Named after its pins, so that new pins make a new environment. */
const environmentIn = (cache: string): string =>
  join(cache, `programs-${createHash("sha256").update(readFileSync(ENVIRONMENT_FILE)).digest("hex").slice(0, 8)}`);

export function installedProgram(cache: string, program: Program): string | undefined {
  const environment = environmentIn(cache);
  return (
    onPath(PROGRAMS[program]) ??
    (existsSync(join(environment, INSTALLED_MARK)) ? join(environment, "bin", program) : undefined)
  );
}

export const missingProgram = (program: Program): string =>
  `${program} is not on PATH. Put it there, or install micromamba, mamba or conda so that Postbag can fetch it.`;

/** The path of a program, from PATH or else from the pinned conda-forge environment, which is installed if need be. */
export async function findProgram(cache: string, program: Program, progress: Progress): Promise<string> {
  const installed = installedProgram(cache, program);
  if (installed) return installed;
  const installer = findInstaller();
  if (!installer) throw new PostbagError("unavailable", missingProgram(program));

  const environment = environmentIn(cache);
  mkdirSync(cache, { recursive: true });
  await withLock(environment, async () => {
    if (existsSync(join(environment, INSTALLED_MARK))) return;
    progress.note("Installing Meilisearch, Valkey and llama.cpp from conda-forge. This happens once.");
    rmSync(environment, { recursive: true, force: true });
    const command = ["env", "create", "--yes", "--quiet", "--prefix", environment, "--file", ENVIRONMENT_FILE];
    await promisify(execFile)(installer, command).catch(({ stderr, message }) => {
      const cause = String(stderr || message)
        .trim()
        .split("\n")
        .slice(-5)
        .join("\n");
      throw new PostbagError(
        "unavailable",
        `${installer} could not install ${program}. Try again, or put it on PATH.\n${cause}`,
      );
    });
    writeFileSync(join(environment, INSTALLED_MARK), "");
  });
  return join(environment, "bin", program);
}
