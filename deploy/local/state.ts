import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { parseJson } from "../../core/parse.ts";
import { Process } from "./processes.ts";

const key = z.string().default(() => randomBytes(24).toString("hex"));

const ServiceState = z.object({
  /** Kept after the service stops, so that it comes back at the same address. */
  port: z.number(),
  process: Process,
  /** A hash of the service's command and settings, which tells whether it must be restarted. */
  launch: z.string(),
  /** The model that a model server serves. */
  model: z.string().optional(),
});
export type ServiceState = z.output<typeof ServiceState>;

const StackState = z.object({
  keys: z.object({ search: key, queue: key, model: key, bots: key }).prefault({}),
  /** The base model that Postbag chose for this home, and keeps. */
  defaultModel: z.string().optional(),
  /** True when the stack has been stopped on purpose. */
  down: z.boolean().default(false),
  /** The process that restarts services that die. */
  supervisor: Process.optional(),
  services: z.record(z.string(), ServiceState).default({}),
});
export type StackState = z.output<typeof StackState>;

/** The models that llama.cpp's router serves, in the home. */
export const PRESETS_FILE = "models.ini";

export const statePath = (home: string): string => join(home, "stack.json");

export function readState(home: string): StackState {
  const path = statePath(home);
  return existsSync(path) ? parseJson(StackState, readFileSync(path, "utf8"), path) : StackState.parse({});
}

export function writeState(home: string, state: StackState): void {
  const path = statePath(home);
  writeFileSync(`${path}.new`, JSON.stringify(state, null, 2), { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
}
