// Runs one of the scripts in bench/scripts, or lists them. A script is a file whose opening comment has a "Usage:" line.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { packagePath } from "../core/package.ts";

const FOLDER = packagePath("bench/scripts");
const PROGRAMS = { ".ts": "tsx", ".sh": "bash" };

const scripts = readdirSync(FOLDER).flatMap((file) => {
  const { name, ext } = parse(file);
  const opening = ext in PROGRAMS && readFileSync(join(FOLDER, file), "utf8").match(/^((\/\/|#).*\n)+/)?.[0];
  const help = opening ? opening.replace(/^#!.*\n/, "").replace(/^(\/\/|#) ?/gm, "  ") : "";
  return help.includes("Usage:") ? [{ name, help, program: PROGRAMS[ext], path: join(FOLDER, file) }] : [];
});

const [wanted, ...args] = process.argv.slice(2);
const script = scripts.find(({ name }) => name === wanted);
if (script) process.exit(spawnSync(script.program, [script.path, ...args], { stdio: "inherit" }).status ?? 1);
console.log(scripts.map(({ name, help }) => `${name}\n${help}`).join("\n"));
process.exit(wanted ? 2 : 0);
