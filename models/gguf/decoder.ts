// llama.cpp's own converter needs PyTorch and transformers, which a home that only answers questions does not install.
import { PostbagError } from "../../core/errors.ts";
import type { Checkpoint } from "../checkpoint/checkpoint.ts";
import type { Tensor } from "../checkpoint/safetensors.ts";
import { withToolCalls } from "./tool-template.ts";
import { bool, type Field, float, type GgufModel, ints, storageOf, TOKEN_TYPE, text, texts, uint } from "./write.ts";

interface Family {
  architecture: string;
  /** llama.cpp's name for the way that text is split before BPE. */
  preTokenizer: string;
  /** The token that opens a turn. A chat template without it belongs to a relative with another tokeniser. */
  turnStart: string;
  /** Whether llama.cpp wants the rows of Q and K in another order. */
  interleaves?: boolean;
}

const CHATML = "<|im_start|>";

/** By `model_type`. Without Mamba layers and experts, Granite 4 is a Llama with four multipliers. */
const FAMILIES: Record<string, Family> = {
  llama: { architecture: "llama", preTokenizer: "smollm", turnStart: CHATML, interleaves: true },
  smollm3: { architecture: "smollm3", preTokenizer: "llama-bpe", turnStart: CHATML, interleaves: true },
  qwen2: { architecture: "qwen2", preTokenizer: "qwen2", turnStart: CHATML },
  qwen3: { architecture: "qwen3", preTokenizer: "qwen2", turnStart: CHATML },
  granitemoehybrid: {
    architecture: "granite",
    preTokenizer: "dbrx",
    turnStart: "<|start_of_role|>",
    interleaves: true,
  },
};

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
  "model.layers.#.shared_mlp.input_linear": "blk.#.ffn_gate_up",
  "model.layers.#.shared_mlp.output_linear": "blk.#.ffn_down",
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

/** The upper (0) or the lower (1) half of a matrix's rows. */
function halfOf(tensor: Tensor, half: number): Tensor {
  const [rows = 0, columns = 0] = tensor.shape;
  async function* chunks(): AsyncGenerator<Uint8Array> {
    let place = 0;
    for await (const piece of tensor.chunks((rows / 2) * columns * storageOf(tensor).elementBytes))
      if (place++ === half) yield piece;
  }
  return { ...tensor, shape: [rows / 2, columns], chunks };
}

function familyOf({ config, tokenizer, tensors }: Checkpoint): Family {
  const family = FAMILIES[config.model_type];
  const isHybrid = [...tensors.keys()].some((name) => /\.(mamba|block_sparse_moe)\./.test(name));
  if (family && !isHybrid && !config.attention_bias && tokenizer.chat_template?.includes(family.turnStart))
    return family;
  throw new PostbagError(
    "invalid",
    "Only the instruct models of Qwen2, Qwen3, SmolLM2, SmolLM3 and Granite 4 without Mamba layers are converted. Use a GGUF file instead.",
  );
}

function multipliersOf({ config }: Checkpoint): Record<string, Field> {
  const { embedding_multiplier = 1, residual_multiplier = 1, attention_multiplier = 1, logits_scaling = 1 } = config;
  return {
    "granite.embedding_scale": float(embedding_multiplier),
    "granite.residual_scale": float(residual_multiplier),
    "granite.attention.scale": float(attention_multiplier),
    "granite.logit_scale": float(logits_scaling),
  };
}

function tokenizerMetadata(
  { config, tokenizer }: Checkpoint,
  { preTokenizer, turnStart }: Family,
): Record<string, Field> {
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
    "tokenizer.ggml.bos_token_id": uint(tokens.indexOf(turnStart)),
    "tokenizer.ggml.eos_token_id": uint(tokens.indexOf(tokenizer.eos_token ?? "<|im_end|>")),
    "tokenizer.ggml.add_bos_token": bool(false),
    "tokenizer.chat_template": text(withToolCalls(tokenizer.chat_template ?? "")),
  };
}

export function decoderToGguf(checkpoint: Checkpoint): GgufModel {
  const { config } = checkpoint;
  const family = familyOf(checkpoint);
  const { architecture } = family;
  const headRows = config.head_dim ?? config.hidden_size / config.num_attention_heads;
  const tensors = renameTensors(checkpoint.tensors);
  for (const [name, tensor] of tensors) {
    if (family.interleaves && /\.attn_[qk]\./.test(name)) tensors.set(name, interleaveHalves(tensor, headRows));
    if (name.includes("gate_up") && tensors.delete(name))
      for (const [half, part] of ["gate", "up"].entries())
        tensors.set(name.replace("gate_up", part), halfOf(tensor, half));
  }
  const metadata = {
    "general.architecture": text(architecture),
    [`${architecture}.block_count`]: uint(config.num_hidden_layers),
    [`${architecture}.context_length`]: uint(config.max_position_embeddings),
    [`${architecture}.embedding_length`]: uint(config.hidden_size),
    [`${architecture}.feed_forward_length`]: uint(config.shared_intermediate_size ?? config.intermediate_size),
    [`${architecture}.attention.head_count`]: uint(config.num_attention_heads),
    [`${architecture}.attention.head_count_kv`]: uint(config.num_key_value_heads ?? config.num_attention_heads),
    [`${architecture}.attention.key_length`]: uint(headRows),
    [`${architecture}.attention.value_length`]: uint(headRows),
    [`${architecture}.attention.layer_norm_rms_epsilon`]: float(config.rms_norm_eps),
    [`${architecture}.rope.freq_base`]: float(config.rope_parameters?.rope_theta ?? config.rope_theta),
    ...(architecture === "granite" && multipliersOf(checkpoint)),
    ...tokenizerMetadata(checkpoint, family),
  };
  return { metadata, tensors };
}
