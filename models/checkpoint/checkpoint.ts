import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import { parseJson } from "../../core/parse.ts";
import { readTensors, type Tensor } from "./safetensors.ts";

const SCALED_ROPE = "scaled position encodings are not converted; use a GGUF file of this model";

const Config = z.object({
  model_type: z.string(),
  vocab_size: z.number(),
  hidden_size: z.number(),
  intermediate_size: z.number(),
  num_hidden_layers: z.number(),
  num_attention_heads: z.number(),
  num_key_value_heads: z.number().optional(),
  head_dim: z.number().nullish(),
  attention_bias: z.boolean().optional(),
  max_position_embeddings: z.number(),
  id2label: z.record(z.string(), z.string()).default({}),
  rms_norm_eps: z.number().default(1e-6),
  layer_norm_eps: z.number().default(1e-12),
  rope_theta: z.number().default(10_000),
  rope_parameters: z
    .object({ rope_theta: z.number(), rope_type: z.literal("default", SCALED_ROPE).optional() })
    .optional(),
  rope_scaling: z.null(SCALED_ROPE).optional(),
  // Granite's.
  shared_intermediate_size: z.number().optional(),
  embedding_multiplier: z.number().optional(),
  residual_multiplier: z.number().optional(),
  attention_multiplier: z.number().optional(),
  logits_scaling: z.number().optional(),
});

const Tokenizer = z.object({
  added_tokens: z.array(z.object({ id: z.number(), content: z.string(), special: z.boolean() })),
  model: z.object({
    vocab: z.record(z.string(), z.number()),
    merges: z.array(z.union([z.string(), z.array(z.string()).transform((pair) => pair.join(" "))])).default([]),
  }),
});

const TokenizerConfig = z.object({ chat_template: z.string().optional(), eos_token: z.string().nullish() });

/** A model as transformers saves it. */
export interface Checkpoint {
  config: z.output<typeof Config>;
  tokenizer: z.output<typeof Tokenizer> & z.output<typeof TokenizerConfig>;
  tensors: Map<string, Tensor>;
}

async function jsonIn<Schema extends z.ZodType>(
  folder: string,
  name: string,
  schema: Schema,
): Promise<z.output<Schema>> {
  const path = join(folder, name);
  if (existsSync(path)) return parseJson(schema, await readFile(path, "utf8"), path);
  throw new PostbagError("invalid", `${folder} holds neither a .gguf file nor ${name}. Copy the whole model there.`);
}

export const readConfig = (folder: string): Promise<Checkpoint["config"]> => jsonIn(folder, "config.json", Config);

export async function readCheckpoint(folder: string): Promise<Checkpoint> {
  const config = await readConfig(folder);
  const tokenizer = {
    ...(await jsonIn(folder, "tokenizer.json", Tokenizer)),
    ...(await jsonIn(folder, "tokenizer_config.json", TokenizerConfig)),
  };
  const template = join(folder, "chat_template.jinja");
  if (existsSync(template)) tokenizer.chat_template = await readFile(template, "utf8");
  return { config, tokenizer, tensors: await readTensors(folder) };
}
