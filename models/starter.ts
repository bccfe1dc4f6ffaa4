// The adapter that ships with Postbag, so that a CPU gives useful answers before a company has trained anything.
import { readFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { packagePath } from "../core/package.ts";
import type { Calibration } from "./client.ts";
import { makeOnce } from "./download.ts";
import type { Prompt } from "./prompts.ts";

export const STARTER_FOLDER = packagePath("starter");

export interface Starter {
  /** It changes with the weights, so that an answer names the weights that gave it. */
  name: string;
  baseModel: string;
  createdAt: string;
  prompt: Prompt;
  calibration: Calibration;
}

export const STARTER: Starter = JSON.parse(readFileSync(join(STARTER_FOLDER, "starter.json"), "utf8"));

/** Model servers and the worker read adapters from the home's folder. */
export const installStarter = (adapters: string): Promise<string> =>
  makeOnce(join(adapters, STARTER.name), (partial) => cp(STARTER_FOLDER, partial, { recursive: true }));
