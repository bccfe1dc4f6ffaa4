import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Tokenizer } from "@huggingface/tokenizers";
import type { Reranker } from "../../indexer/search/rank.ts";
import { readCheckpoint } from "../checkpoint/checkpoint.ts";
import { makeOnce } from "../download.ts";
import { conversionPath, locate, type ModelStore } from "../store.ts";
import { crossEncoderToOnnx } from "./bert.ts";

const MAX_QUESTION_TOKENS = 64;
const MAX_PASSAGE_TOKENS = 160;

/** Loads a cross-encoder into this process, downloading and converting it the first time. */
export async function loadReranker(store: ModelStore, name: string, threads: number): Promise<Reranker> {
  const folder = await locate(store, name);
  const path = await makeOnce(conversionPath(store, folder, "onnx"), async (partial) =>
    writeFile(partial, await crossEncoderToOnnx(await readCheckpoint(folder))),
  );
  const json = async (file: string): Promise<object> => JSON.parse(await readFile(join(folder, file), "utf8"));
  const tokenizer = new Tokenizer(await json("tokenizer.json"), await json("tokenizer_config.json"));
  const { InferenceSession, Tensor } = await import("onnxruntime-node");
  const session = await InferenceSession.create(path, { intraOpNumThreads: threads });

  /** `[CLS] text [SEP]`, cut to length. */
  function encode(text: string, maxTokens: number): number[] {
    const { ids } = tokenizer.encode(text);
    return [...ids.slice(0, -1).slice(0, maxTokens), ...ids.slice(-1)];
  }
  const row = (values: number[]) => new Tensor("int64", BigInt64Array.from(values, BigInt), [1, values.length]);

  // One passage at a time needs no padding, and lets other requests in between.
  return async (question, passage) => {
    const asked = encode(question, MAX_QUESTION_TOKENS);
    const tokens = [...asked, ...encode(passage, MAX_PASSAGE_TOKENS).slice(1)];
    const outputs = await session.run({
      tokens: row(tokens),
      segments: row(tokens.map((_, position) => Number(position >= asked.length))),
      positions: row([...tokens.keys()]),
    });
    return Number(Object.values(outputs)[0]?.data[0]);
  };
}
