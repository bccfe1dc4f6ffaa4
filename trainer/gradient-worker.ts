// The Python process that takes gradients. trainer/worker/postbag_worker/messages.py has the other side.
import { spawn } from "node:child_process";
import { constants, setPriority } from "node:os";
import { createInterface } from "node:readline";
import * as z from "zod";
import { PostbagError } from "../core/errors.ts";
import { packagePath } from "../core/package.ts";
import { readReply } from "../core/parse.ts";
import type { TrainingConfig } from "./config.ts";
import type { Sequence } from "./rollout/sequences.ts";

const KEPT_STDERR_CHARACTERS = 4000;
const KEPT_KERNELS = "64";

export interface Setup {
  model: string;
  lora: Pick<TrainingConfig, "rank" | "alpha" | "dropout" | "modules" | "layerShare">;
  seed: number;
  maxTokens: number;
  needsGpu?: boolean;
  adapter?: string | undefined;
  keepOptimizer?: boolean;
}

export interface Batch {
  objective: "supervised" | "grpo";
  groups: Sequence[][];
  learningRate: number;
  seed: number;
  updates?: number;
  freshOptimizer?: boolean;
  klWeight?: number;
  /** The folder of the adapter that the KL term pulls towards. Without it, that is the adapter before this step. */
  reference?: string | undefined;
  sharePrompt?: boolean;
}

const Ready = z.object({ endToken: z.number(), estimatedBytes: z.number(), device: z.string(), processes: z.number() });

const StepMetrics = z.object({
  loss: z.number(),
  entropy: z.number(),
  /** The mean absolute difference between the sampler's log-probabilities and the worker's. */
  logprobMismatch: z.number().nullable(),
  gradientNorm: z.number().nullable(),
  trainedTokens: z.number(),
  encodedTokens: z.number(),
  seconds: z.number(),
  peakBytes: z.number(),
});
export type StepMetrics = z.output<typeof StepMetrics>;

const Reply = z.object({ done: z.unknown().optional(), refusal: z.string().optional() });

export interface Launcher {
  python: string;
  threads: number;
  processes: number;
  sharding: "ddp" | "fsdp";
  /** The worker counts as stuck when it has said nothing for this long. */
  stallSeconds: number;
}

export interface Worker extends z.output<typeof Ready> {
  step(batch: Batch): Promise<StepMetrics>;
  save(folder: string): Promise<void>;
  stop(): void;
}

function argumentsFor({ processes, sharding }: Launcher): string[] {
  const module = ["-m", "postbag_worker"];
  if (processes === 1) return module;
  const torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"];
  if (sharding === "ddp") return [...torchrun, `--nproc-per-node=${processes}`, ...module];
  const config = packagePath("trainer/worker/fsdp.yml");
  return ["-m", "accelerate.commands.launch", "--config_file", config, "--num_processes", `${processes}`, ...module];
}

export async function startWorkerProcess(launcher: Launcher, setup: Setup, signal: AbortSignal): Promise<Worker> {
  const env = {
    ...process.env,
    PYTHONPATH: packagePath("trainer/worker"),
    PYTHONDONTWRITEBYTECODE: "1",
    OMP_NUM_THREADS: `${Math.max(1, Math.floor(launcher.threads / launcher.processes))}`,
    // The CPU's bfloat16 kernels are otherwise kept for a thousand lengths of input, which takes gigabytes.
    LRU_CACHE_CAPACITY: KEPT_KERNELS,
    ONEDNN_PRIMITIVE_CACHE_CAPACITY: KEPT_KERNELS,
    HF_HUB_OFFLINE: "1",
    HF_HUB_DISABLE_PROGRESS_BARS: "1",
  };
  const child = spawn(launcher.python, argumentsFor(launcher), { env });
  // The worker runs at low priority, because on a CPU the model that answers people needs the same cores.
  if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_LOW);
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-KEPT_STDERR_CHARACTERS);
  });
  child.stdin.on("error", () => undefined);
  const ended = new Promise<string>((resolve) => {
    child.once("error", (error) => resolve(`could not be started (${error.message}). Check TRAIN_PYTHON.`));
    child.once("close", (code, killer) => {
      const cause = stderr.trim().split("\n").slice(-3).join("\n");
      resolve(
        killer ? `was ended by ${killer}, which may mean that memory ran out.` : `ended with code ${code}: ${cause}`,
      );
    });
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

  function stop(): void {
    signal.removeEventListener("abort", stop);
    child.stdin.destroy();
    // A launcher of several processes needs a moment to end them.
    child.kill(launcher.processes > 1 ? "SIGTERM" : "SIGKILL");
  }
  signal.addEventListener("abort", stop);

  async function nextLine(): Promise<string> {
    let timer: NodeJS.Timeout | undefined;
    const stalled = new Promise<{ failure: string }>((resolve) => {
      const failure = `said nothing for ${launcher.stallSeconds} s. Raise TRAIN_STALL_SECONDS if it is only slow.`;
      timer = setTimeout(resolve, launcher.stallSeconds * 1000, { failure });
    });
    const read = lines.next().then(async ({ done, value }) => (done ? { failure: await ended } : value));
    const line = await Promise.race([read, stalled]).finally(() => clearTimeout(timer));
    signal.throwIfAborted();
    if (typeof line === "string") return line;
    throw new PostbagError("conflict", `The gradient worker ${line.failure}`);
  }

  async function ask<Output>(command: object, schema: z.ZodType<Output>): Promise<Output> {
    child.stdin.write(`${JSON.stringify(command)}\n`);
    try {
      for (;;) {
        const reply = readReply(Reply, await nextLine());
        if (reply?.refusal) throw new PostbagError("invalid", reply.refusal);
        if (reply?.done) return schema.parse(reply.done);
      }
    } catch (error) {
      stop();
      throw error;
    }
  }

  return {
    ...(await ask({ setup }, Ready)),
    step: (step) => ask({ step }, StepMetrics),
    save: async (save) => void (await ask({ save }, z.object({}))),
    stop,
  };
}
