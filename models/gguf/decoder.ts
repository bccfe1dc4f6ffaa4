// llama.cpp's own converter needs PyTorch and transformers, which a home that only answers questions does not install.
import { PostbagError } from "../../core/errors.ts";
import type { Checkpoint } from "../checkpoint/checkpoint.ts";
import type { Tensor } from "../checkpoint/safetensors.ts";
import { withToolCalls } from "./tool-template.ts";
import { bool, type Field, float, type GgufModel, ints, storageOf, TOKEN_TYPE, text, texts, uint } from "./write.ts";

/** The architectures that are converted, with llama.cpp's name for the way that each splits text before BPE. */
const PRE_TOKENIZERS: Record<string, string> = {
  llama: "smollm",
  smollm3: "llama-bpe",
  qwen2: "qwen2",
  qwen3: "qwen2",
};

/** The architectures whose Q and K rows llama.cpp wants in another order. */
const INTERLEAVED = ["llama", "smollm3"];

/** `#` stands for a layer's number. */
const TENSOR_NAMES: Record<string, string> = {
  "model.embed_tokens": "token_embd",
  "model.norm": "output_norm",
  lm_head: "output",
  "model.layers.#.input_layernorm": "blk.#.attn_norm",
  "model.layers.#.self_attn.q_proj": "blk.#.attn_q",
  "model.layers.#.self_attn.k_proj": "blk.#.attn_k",
  "model.layers.#.self_attn.q_norm": "blk.#.attn_q_norm",
  "model.layers.#.self_attn.k_norm": "blk.#.attn_k_norm",
  "model.layers.#.self_attn.v_proj": "blk.#.attn_v",
  "model.layers.#.self_attn.o_proj": "blk.#.attn_output",
  "model.layers.#.post_attention_layernorm": "blk.#.ffn_norm",
  "model.layers.#.mlp.gate_proj": "blk.#.ffn_gate",
  "model.layers.#.mlp.up_proj": "blk.#.ffn_up",
  "model.layers.#.mlp.down_proj": "blk.#.ffn_down",
};

function renameTensors(tensors: Map<string, Tensor>): Map<string, Tensor> {
  const renamed = new Map<string, Tensor>();
  for (const [name, tensor] of tensors) {
    const [, stem = "", suffix] = name.match(/^(.*)\.(weight|bias)$/) ?? [];
    const layer = stem.match(/\.(\d+)\./)?.[1] ?? "";
    const target = TENSOR_NAMES[stem.replace(/\.\d+\./, ".#.")];
    if (target) renamed.set(`${target.replace("#", layer)}.${suffix}`, tensor);
  }
  return renamed;
}

/** transformers rotates the two halves of a head against each other; llama.cpp's Llama rotates neighbouring rows. */
function interleaveHalves(tensor: Tensor, headRows: number): Tensor {
  const rowBytes = (tensor.shape[1] ?? 1) * storageOf(tensor).elementBytes;
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for await (const head of tensor.chunks(headRows * rowBytes)) {
      const sourceRows = Array.from({ length: headRows }, (_, row) => (row % 2) * (headRows / 2) + (row >> 1));
      yield Buffer.concat(sourceRows.map((row) => head.subarray(row * rowBytes, (row + 1) * rowBytes)));
    }
  }
  return { ...tensor, chunks };
}

function tokenizerMetadata({ config, tokenizer }: Checkpoint): Record<string, Field> {
  const preTokenizer = PRE_TOKENIZERS[config.model_type];
  if (!preTokenizer || config.attention_bias || !tokenizer.chat_template?.includes("<|im_start|>")) {
    throw new PostbagError(
      "invalid",
      "Only Qwen2, Qwen3, SmolLM2 and SmolLM3 instruct models are converted. Use a GGUF file instead.",
    );
  }
  const tokens = Array.from({ length: config.vocab_size }, (_, id) => `[PAD${id}]`);
  const types = tokens.map(() => TOKEN_TYPE.unused);
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) [tokens[id], types[id]] = [token, TOKEN_TYPE.normal];
  for (const { id, content, special } of tokenizer.added_tokens) {
    [tokens[id], types[id]] = [content, special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined];
  }
  return {
    "tokenizer.ggml.model": text("gpt2"),
    "tokenizer.ggml.pre": text(preTokenizer),
    "tokenizer.ggml.tokens": texts(tokens),
    "tokenizer.ggml.token_type": ints(types),
    "tokenizer.ggml.merges": texts(tokenizer.model.merges),
    "tokenizer.ggml.bos_token_id": uint(tokens.indexOf("<|im_start|>")),
    "tokenizer.ggml.eos_token_id": uint(tokens.indexOf(tokenizer.eos_token ?? "<|im_end|>")),
    "tokenizer.ggml.add_bos_token": bool(false),
    "tokenizer.chat_template": text(withToolCalls(tokenizer.chat_template)),
  };
}

/** A chat model of the Llama (SmolLM2), SmolLM3, Qwen2 or Qwen3 architecture. */
export function decoderToGguf(checkpoint: Checkpoint): GgufModel {
  const { config } = checkpoint;
  const architecture = config.model_type;
  const headRows = config.head_dim ?? config.hidden_size / config.num_attention_heads;
  const tensors = renameTensors(checkpoint.tensors);
  for (const [name, tensor] of tensors) {
    if (INTERLEAVED.includes(architecture) && /\.attn_[qk]\./.test(name))
      tensors.set(name, interleaveHalves(tensor, headRows));
  }
  const metadata = {
    "general.architecture": text(architecture),
    [`${architecture}.block_count`]: uint(config.num_hidden_layers),
    [`${architecture}.context_length`]: uint(config.max_position_embeddings),
    [`${architecture}.embedding_length`]: uint(config.hidden_size),
    [`${architecture}.feed_forward_length`]: uint(config.intermediate_size),
    [`${architecture}.attention.head_count`]: uint(config.num_attention_heads),
    [`${architecture}.attention.head_count_kv`]: uint(config.num_key_value_heads ?? config.num_attention_heads),
    [`${architecture}.attention.key_length`]: uint(headRows),
    [`${architecture}.attention.value_length`]: uint(headRows),
    [`${architecture}.attention.layer_norm_rms_epsilon`]: float(config.rms_norm_eps),
    [`${architecture}.rope.freq_base`]: float(config.rope_parameters?.rope_theta ?? config.rope_theta),
    ...tokenizerMetadata(checkpoint),
  };
  return { metadata, tensors };
}
