import { basename } from "node:path";
import type { Embedder } from "../../indexer/retrieval/encoders.ts";
import type { ModelStore } from "../store.ts";
import { type EncoderOptions, loadEncoder } from "./encoder.ts";

const MAX_TOKENS = 160;

/** A sentence-transformers model whose embedding is the mean over its tokens. */
export async function loadEmbedder(
  store: ModelStore,
  path: string,
  threads: number,
  priority?: EncoderOptions["priority"],
): Promise<Embedder> {
  const { run } = await loadEncoder(store, path, { threads, priority });
  const name = basename(path);
  // The E5 models were trained with the kind of text in front of it.
  const isE5 = /\be5\b/i.test(name);
  return { name, embed: (kind, text) => run([isE5 ? `${kind}: ${text}` : text, MAX_TOKENS]) };
}
