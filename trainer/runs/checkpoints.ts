// The folders of adapters. A checkpoint is an adapter that is not in the registry, with its optimiser and its batch.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "../../core/database.ts";
import { namesIn } from "../../core/folder.ts";
import { makeOnce } from "../../models/download.ts";
import type { Batch, Setup } from "../gradient-worker.ts";
import { listRuns } from "./store.ts";

const BATCH_FILE = "batch.json";
const ADAPTER_FILES = ["adapter.gguf", "adapter_config.json", "adapter_model.safetensors"];

export const checkpointName = (run: number, step: number): string => `run-${run}-step-${step}`;
const runOf = (name: string): number => Number(name.match(/^run-(\d+)/)?.[1]);
const isCheckpoint = (name: string): boolean => /^run-\d+-step-\d+$/.test(name);
const remove = (root: string, name: string): void => rmSync(join(root, name), { recursive: true, force: true });

/** Saves a step's batch beside its checkpoint, in the form that the worker takes when it runs alone. */
export function saveBatch(folder: string, setup: Setup, batch: Batch): void {
  const saved = {
    setup: { ...setup, adapter: undefined, keepOptimizer: false },
    step: { ...batch, reference: undefined },
  };
  writeFileSync(join(folder, BATCH_FILE), JSON.stringify(saved), { mode: 0o600 });
}

/** Copies a checkpoint's weights, without its optimiser and batch, to an adapter's folder. */
export async function keepAsAdapter(root: string, checkpoint: string, name: string): Promise<void> {
  await makeOnce(join(root, name), async (partial) => {
    mkdirSync(partial);
    for (const file of ADAPTER_FILES) copyFileSync(join(root, checkpoint, file), join(partial, file));
  });
}

export function removeCheckpoints(root: string, run: number, keptSteps: number[]): void {
  const kept = keptSteps.map((step) => checkpointName(run, step));
  for (const name of namesIn(root))
    if (isCheckpoint(name) && runOf(name) === run && !kept.includes(name)) remove(root, name);
}

/** Deletes retired adapters, which may remember what they must not, and the checkpoints that no run can resume from. */
export async function removeUnwanted(db: Database, root: string): Promise<void> {
  const names = namesIn(root);
  const [newest] = await listRuns(db, 1);
  const runs = await db.selectFrom("runs").select(["id", "withdrawn", "stale"]).execute();
  for (const name of names) {
    const canResume = runOf(name) === newest?.id && newest.state !== "done";
    const run = runs.find(({ id }) => id === runOf(name));
    if (run?.withdrawn || (isCheckpoint(name) && !canResume)) remove(root, name);
    // A saved batch holds mail as token ids, so it goes when any mail that the run trained on is deleted.
    else if (run?.stale) remove(root, join(name, BATCH_FILE));
  }
}
