import { existsSync } from "node:fs";
import { join } from "node:path";
import dotenv from "dotenv";
import { readTextFile } from "./text-file.ts";

export type Environment = Record<string, string | undefined>;

/** A line's name and its unquoted value, up to a comment. */
const UNQUOTED = /^[ \t]*(?:export[ \t]+)?[\w.-]+[ \t]*=(?![ \t]*["'`])(?:[^#\r\n]|(?<![ \t])#)*/gm;
/** Stands for "#" while dotenv reads the file. No variable can hold it. */
const HASH = "\0";

/** As in a shell and in Compose, "#" starts a comment only after a space. dotenv alone would cut a password at it. */
export function readEnvFile(folder: string): Environment {
  const path = join(folder, ".env");
  if (!existsSync(path)) return {};
  const values = dotenv.parse(readTextFile(path).replace(UNQUOTED, (line) => line.replaceAll("#", HASH)));
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.replaceAll(HASH, "#")]));
}
