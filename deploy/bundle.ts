// A folder with all that Postbag needs, for a machine of the same system that has no network.
import { existsSync, readFileSync } from "node:fs";
import { cp, mkdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { PostbagError } from "../core/errors.ts";
import type { Progress } from "../core/log.ts";
import { packagePath } from "../core/package.ts";
import type { Settings } from "../core/settings.ts";
import { makeOnce } from "../models/download.ts";
import { originalOf } from "../models/registry.ts";
import { locate, modelStore } from "../models/store.ts";
import { ensureKernels, supportedSets } from "./local/kernels.ts";
import { obtainBaseModel } from "./local/llama-cpp.ts";
import { ensureEnvironment, STACK, TRAINING } from "./local/programs.ts";
import { OCR } from "./ocr.ts";

const MODULES = "node_modules";
const ENCODER_SETTINGS = ["POSTBAG_RERANKER", "POSTBAG_EMBEDDER", "JUDGE_ENTAILMENT_MODEL"] as const;
const WHOLE = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };

const manifestOf = (folder: string) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

function installedFrom(folder: string, name: string): string | undefined {
  if (existsSync(join(folder, MODULES, name))) return join(folder, MODULES, name);
  return dirname(folder) === folder ? undefined : installedFrom(dirname(folder), name);
}

/** The packages are copied as they are installed, because some were compiled here. Returns the folder of Postbag's own copy. */
async function copyPackage(target: string): Promise<string> {
  const own = resolve(packagePath("."));
  const packages = new Set([own]);
  for (const folder of packages) {
    const { dependencies, optionalDependencies, peerDependencies } = manifestOf(folder);
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }))
      packages.add(installedFrom(folder, name) ?? own);
  }
  const [top = own] = own.split(`${sep}${MODULES}${sep}`);
  const placeOf = (path: string): string => join(target, relative(top, path));
  packages.delete(own);
  for (const folder of packages)
    await cp(folder, placeOf(folder), { ...WHOLE, filter: (path) => path !== join(folder, MODULES) });
  const files: string[] = manifestOf(own).files.filter((pattern: string) => !pattern.startsWith("!"));
  for (const name of new Set(["package.json", "README.md", ...files.map((pattern) => pattern.replace(/\/\*.*/, ""))]))
    await cp(join(own, name), placeOf(join(own, name)), WHOLE);
  return placeOf(own);
}

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Copies the models that the settings name, and returns the launcher's lines that set those settings. */
async function copyModels(settings: Settings, progress: Progress, cache: string): Promise<string[]> {
  const store = modelStore(settings, progress);
  const POSTBAG_MODEL = settings.POSTBAG_MODEL ?? (await obtainBaseModel(settings, progress)).name;
  const encoders = ENCODER_SETTINGS.map((setting) => [setting, settings[setting]] as const);
  const TRAIN_MODEL = settings.TRAIN_MODEL ?? originalOf(POSTBAG_MODEL);
  const lines: string[] = [];
  for (const [setting, name] of [...Object.entries({ POSTBAG_MODEL, TRAIN_MODEL }), ...encoders]) {
    const place = join("models", existsSync(name) ? join(setting, basename(name)) : name);
    if (name !== "off" && !existsSync(join(cache, place)))
      await cp(await locate(store, name), join(cache, place), { recursive: true, dereference: true });
    const value = existsSync(name) ? `"$here/cache/"${quoted(place)}` : quoted(name);
    lines.push(`[ -n "$${setting}" ] || export ${setting}=${value}`);
  }
  return lines;
}

export async function writeBundle(settings: Settings, progress: Progress, target: string): Promise<void> {
  if (existsSync(target)) throw new PostbagError("conflict", `${target} exists. Name a new folder.`);
  await makeOnce(target, async (folder) => {
    const cache = join(folder, "cache");
    await mkdir(cache, { recursive: true });
    const models = await copyModels(settings, progress, cache);
    await ensureEnvironment(settings.POSTBAG_CACHE, STACK, progress);
    // The other machine may have an older processor, so it also gets the kernels that ask the least.
    for (const sets of [supportedSets(), supportedSets().slice(-1)])
      await ensureKernels(settings.POSTBAG_CACHE, progress, sets);
    for (const environment of [STACK, TRAINING, ...(settings.POSTBAG_OCR === "off" ? [] : [OCR])]) {
      const installed = dirname(await ensureEnvironment(settings.POSTBAG_CACHE, environment, progress));
      progress.note(`Copying ${environment.holds}.`);
      await cp(installed, join(cache, basename(installed)), WHOLE);
    }
    await cp(process.execPath, join(folder, "node"), { dereference: true });
    const main = join(relative(folder, await copyPackage(join(folder, "app"))), "dist/cli/main.js");
    const launcher = [
      "#!/bin/sh",
      'here=$(dirname "$(readlink -f "$0")")',
      'export POSTBAG_CACHE="$here/cache"',
      ...models,
      `exec "$here/node" "$here/"${quoted(main)} "$@"\n`,
    ];
    await writeFile(join(folder, "postbag"), launcher.join("\n"), { mode: 0o755 });
  });
}
