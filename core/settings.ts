import { join, resolve } from "node:path";
import { distance } from "fastest-levenshtein";
import * as z from "zod";
import { type Environment, readEnvFile } from "./env-file.ts";
import { packagePath } from "./package.ts";
import { parse } from "./parse.ts";
import { ANSWER_SETTINGS } from "./settings/answers.ts";
import { CHAT_SETTINGS } from "./settings/chat.ts";
import { MODEL_SETTINGS } from "./settings/models.ts";
import { SERVICE_SETTINGS } from "./settings/service.ts";
import { folders, STORAGE_SETTINGS } from "./settings/storage.ts";
import { TRAINING_SETTINGS } from "./settings/training.ts";
import { readTextFile } from "./text-file.ts";

/** Every setting, under the name that people type. docs/settings.md describes them. */
export const Settings = z.object({
  ...STORAGE_SETTINGS,
  ...SERVICE_SETTINGS,
  ...MODEL_SETTINGS,
  ...ANSWER_SETTINGS,
  ...TRAINING_SETTINGS,
  ...CHAT_SETTINGS,
});
export type Settings = z.output<typeof Settings>;

const withoutBlanks = (values: Environment): Environment =>
  Object.fromEntries(Object.entries(values).flatMap(([key, value]) => (value?.trim() ? [[key, value.trim()]] : [])));

/** These may be given as a file, by the same name with `_FILE` after it. */
export const SECRETS = Object.keys(Settings.shape).filter((name) =>
  /_(TOKEN|KEY|SECRET)$|^(DATABASE|REDIS)_URL$/.test(name),
);

function withSecretFiles(given: Environment, folder: string): Environment {
  const values = withoutBlanks(given);
  for (const name of SECRETS) {
    const path = values[`${name}_FILE`];
    if (path) values[name] ??= readTextFile(resolve(folder, path)).trim();
  }
  return withoutBlanks(values);
}

const PREFIX = "POSTBAG_";
const NAMES = [...Object.keys(Settings.shape), ...SECRETS.map((name) => `${name}_FILE`)];
/** A name without the prefix counts as misspelt if it is within one wrong letter in this many of a setting. */
const LETTERS_PER_TYPO = 6;

/** The environment and the working folder's `.env` also hold other programs' variables. The home's `.env` is all ours. */
function misspellings(values: Environment, isAllOurs: boolean): string[] {
  return Object.keys(values).flatMap((name) => {
    if (NAMES.includes(name)) return [];
    const upper = name.toUpperCase().replaceAll("-", "_");
    const bare = (text: string): string => text.replace(PREFIX, "");
    const isOurs = isAllOurs || upper.startsWith(PREFIX);
    const typos = (setting: string): number =>
      Math.min(distance(upper, setting), isOurs ? distance(bare(upper), bare(setting)) : Infinity);
    const likely = NAMES.reduce((best, setting) => (typos(setting) < typos(best) ? setting : best));
    if (!isOurs && typos(likely) > upper.length / LETTERS_PER_TYPO) return [];
    const isNear = typos(likely) <= bare(upper).length / 2;
    return [
      `${name} is not a setting, and is ignored. ${isNear ? `Did you mean ${likely}?` : "See docs/settings.md."}`,
    ];
  });
}

/** A program that only calls Postbag's API may have these too. */
const CLIENT_SETTINGS = /^POSTBAG_(TOKEN|API_URL|PUBLIC_URL)(_FILE)?$/;
/** Where mail would be stored, under names that many programs use. */
const STORES = /^(DATABASE|REDIS|MEILI|S3)_/;

/**
 * Any folder may have a `.env`, and other programs use names such as DATABASE_URL too. A file is Postbag's if it has a
 * name that only Postbag's server takes, or if it has nothing but Postbag's settings and names no store.
 */
function isOwnFile(file: Environment): boolean {
  const names = Object.keys(file);
  return (
    names.some((name) => name.startsWith(PREFIX) && NAMES.includes(name) && !CLIENT_SETTINGS.test(name)) ||
    names.every((name) => NAMES.includes(name) && !STORES.test(name))
  );
}

/**
 * The environment wins over `.env` in the working folder, which wins over `.env` in the home. `warn` is told of each name
 * that looks like a misspelt setting, and of settings in another program's file.
 */
export function readSettings(environment: Environment, workingFolder: string, warn?: (text: string) => void): Settings {
  const found = readEnvFile(workingFolder);
  const isOwn = isOwnFile(found) || resolve(workingFolder) === resolve(packagePath("."));
  const workingFile = Object.fromEntries(Object.entries(found).filter(([name]) => isOwn || name.startsWith(PREFIX)));
  const given = { ...withSecretFiles(workingFile, workingFolder), ...withSecretFiles(environment, workingFolder) };
  const home = resolve(workingFolder, given.POSTBAG_HOME ?? folders.data);
  const homeFile = readEnvFile(home);
  if (warn) {
    const warnings = [...misspellings(homeFile, true), ...misspellings({ ...found, ...environment }, false)];
    const names = NAMES.filter((name) => found[name] && !(name in workingFile));
    if (names.length && resolve(workingFolder) !== home)
      warnings.push(
        `.env in this folder may be another program's, so these are ignored: ${names.join(", ")}. If they are Postbag's, put them in ${join(home, ".env")}.`,
      );
    for (const text of new Set(warnings)) warn(text);
  }
  return parse(Settings, { ...withSecretFiles(homeFile, home), ...given, POSTBAG_HOME: home }, "A setting is wrong");
}
