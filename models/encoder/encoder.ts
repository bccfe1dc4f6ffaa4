// A BERT or RoBERTa model: downloaded and converted the first time, tokenised here, and run in a pool of processes.
import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import { Tinypool } from "tinypool";
import { packagePath } from "../../core/package.ts";
import { readCheckpoint, readConfig } from "../checkpoint/checkpoint.ts";
import { makeOnce } from "../download.ts";
import { conversionPath, locate, type ModelStore } from "../store.ts";
import type { Inference } from "./process.ts";

/** RoBERTa keeps its first two positions for padding. */
const ROBERTA_FIRST_POSITION = 2;
/** Each process holds its own copy of every model. */
const MAX_PROCESSES = 4;
const IDLE_MS = 600_000;
/** No token is longer, so a text is cut before it is tokenised. */
const MAX_TOKEN_CHARACTERS = 12;

export interface EncoderOptions {
  threads: number;
  /** At "low", the model runs only on what other programs leave of the processor. */
  priority?: "normal" | "low";
  /** Starts the processes at once, beside the rest of a command's start, and not at the first text. */
  preloads?: boolean;
}

export type Text = [text: string, maxTokens: number];

const pools = new Map<string, Tinypool>();
/** By the text of tokenizer.json. A vocabulary is slow to read, and the default reranker and embedder have the same one. */
const tokenizers = new Map<string, Tokenizer>();

function tokenizerIn(folder: string): Tokenizer {
  const read = (file: string): string => readFileSync(join(folder, file), "utf8");
  const text = read("tokenizer.json");
  const tokenizer = tokenizers.get(text) ?? new Tokenizer(JSON.parse(text), JSON.parse(read("tokenizer_config.json")));
  tokenizers.set(text, tokenizer);
  return tokenizer;
}

/** Processes and not threads, because this release of ONNX Runtime loads only once in a process. */
function poolFor({ threads, priority = "normal" }: EncoderOptions): Tinypool {
  const pool =
    pools.get(priority) ??
    new Tinypool({
      filename: packagePath("dist/models/encoder/process.js"),
      runtime: "child_process",
      env: { ENCODER_PRIORITY: priority },
      execArgv: [],
      minThreads: 0,
      maxThreads: Math.min(threads, MAX_PROCESSES),
      concurrentTasksPerWorker: 1,
      idleTimeout: IDLE_MS,
    });
  pools.set(priority, pool);
  return pool;
}

export async function loadEncoder(store: ModelStore, name: string, options: EncoderOptions) {
  const folder = await locate(store, name);
  const config = await readConfig(folder);
  const path = await makeOnce(conversionPath(store, folder, "onnx"), async (partial) => {
    const { encoderToOnnx } = await import("./bert.ts");
    await writeFile(partial, await encoderToOnnx(await readCheckpoint(folder)));
  });
  if (options.preloads) {
    const pool = poolFor(options);
    // A model that cannot be loaded fails again at its first text, where the error is reported.
    void Promise.allSettled(
      Array.from({ length: pool.options.maxThreads }, () => pool.run({ path } satisfies Inference)),
    );
  }
  let tokenizer: Tokenizer | undefined;
  const isBert = config.model_type === "bert";

  /** The text between its start and end marks, cut to length. */
  function encode([text, maxTokens]: Text): number[] {
    tokenizer ??= tokenizerIn(folder);
    const { ids } = tokenizer.encode(text.slice(0, maxTokens * MAX_TOKEN_CHARACTERS));
    return [...ids.slice(0, -1).slice(0, maxTokens), ...ids.slice(-1)];
  }

  return {
    labels: Object.values(config.id2label).map((label) => label.toLowerCase()),
    // One sequence at a time needs no padding.
    async run(first: Text, second?: Text): Promise<number[]> {
      const opening = encode(first);
      // BERT tells two texts apart by their segment, and RoBERTa by a second end mark.
      const divider = isBert || !second ? [] : opening.slice(-1);
      const tokens = [...opening, ...divider, ...(second ? encode(second).slice(1) : [])];
      const inputs = {
        tokens,
        segments: tokens.map((_, position) => Number(isBert && position >= opening.length)),
        positions: tokens.map((_, position) => position + (isBert ? 0 : ROBERTA_FIRST_POSITION)),
      };
      return poolFor(options).run({ path, inputs } satisfies Inference);
    },
  };
}
