import { END_TOKEN } from "../stand-ins/vllm.ts";
import { folderWith } from "./files.ts";

const HIDDEN = 16;
const VOCABULARY = 256;

/** A real Llama of one layer over bytes, for the real worker to take gradients on. */
export function tinyWeights() {
  const square = [HIDDEN, HIDDEN];
  const shapes = {
    "model.embed_tokens": [VOCABULARY, HIDDEN],
    "model.norm": [HIDDEN],
    ...Object.fromEntries([
      ...["input_layernorm", "post_attention_layernorm"].map((name) => [`model.layers.0.${name}`, [HIDDEN]]),
      ...["q", "k", "v", "o"].map((name) => [`model.layers.0.self_attn.${name}_proj`, square]),
      ...["gate", "up", "down"].map((name) => [`model.layers.0.mlp.${name}_proj`, square]),
    ]),
  };
  let bytes = 0;
  const entries = Object.entries(shapes).map(([name, shape]) => {
    const start = bytes;
    bytes += shape.reduce((product, size) => product * size, 4);
    return [`${name}.weight`, { dtype: "F32", shape, data_offsets: [start, bytes] }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)).padEnd(2048));
  const values = Float32Array.from({ length: bytes / 4 }, (_, at) => 0.3 * Math.sin(at * at));
  const config = {
    model_type: "llama",
    vocab_size: VOCABULARY,
    hidden_size: HIDDEN,
    intermediate_size: HIDDEN,
    num_hidden_layers: 1,
    num_attention_heads: 2,
    tie_word_embeddings: true,
    eos_token_id: END_TOKEN,
  };
  return folderWith({
    "config.json": JSON.stringify(config),
    "model.safetensors": Buffer.concat([
      Buffer.from(BigUint64Array.of(2048n).buffer),
      header,
      Buffer.from(values.buffer),
    ]),
  });
}

export const LENIENT_JUDGE = { JUDGE_MIN_DECIDED: "0", JUDGE_MIN_AGREEMENT: "0", JUDGE_MAX_FALSE_ACCEPTS: "1" };
