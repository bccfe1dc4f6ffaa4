import { PostbagError } from "../../core/errors.ts";
import type { Checkpoint } from "../checkpoint/checkpoint.ts";
import { OnnxGraph } from "./onnx.ts";

/** Seven bits, because AVX2's 8-bit multiply overflows on the full range. */
const LARGEST_WEIGHT = 63;

/** Transposes [outputs, inputs] weights and rounds them, with one scale for each output. */
function quantise(weights: Float32Array, outputs: number): { rounded: Int8Array; scales: Float32Array } {
  const inputs = weights.length / outputs;
  const [rounded, scales] = [new Int8Array(weights.length), new Float32Array(outputs)];
  for (let output = 0; output < outputs; output++) {
    const row = weights.subarray(output * inputs, (output + 1) * inputs);
    const scale = row.reduce((largest, weight) => Math.max(largest, Math.abs(weight)), 1e-12) / LARGEST_WEIGHT;
    scales[output] = scale;
    for (const [input, weight] of row.entries()) rounded[input * outputs + output] = Math.round(weight / scale);
  }
  return { rounded, scales };
}

/**
 * A BERT or RoBERTa model as a quantised ONNX model, with `tokens`, `segments` and `positions` as inputs. The output
 * follows its head: a classifier's logits, or the mean embedding.
 */
export async function encoderToOnnx({ config, tensors }: Checkpoint): Promise<Uint8Array> {
  const graph = new OnnxGraph();
  // A model without a head has no prefix before its tensors' names.
  const body = tensors.has("embeddings.word_embeddings.weight") ? "" : `${config.model_type}.`;
  const isClassifier = body !== "";
  const [pooler, head] =
    config.model_type === "bert" ? ["bert.pooler.dense", "classifier"] : ["classifier.dense", "classifier.out_proj"];

  async function read(name: string): Promise<[Float32Array, number[]]> {
    const tensor = tensors.get(name);
    if (tensor) return [await tensor.read(), tensor.shape];
    throw new PostbagError("invalid", `This model has no ${name}. Name a BERT or RoBERTa model instead.`);
  }
  const constant = async (name: string): Promise<string> => graph.constant(...(await read(name)));
  const parameters = async (name: string): Promise<string[]> => [
    await constant(`${name}.weight`),
    await constant(`${name}.bias`),
  ];

  async function linear(name: string, input: string): Promise<string> {
    const [weights, shape] = await read(`${name}.weight`);
    const { rounded, scales } = quantise(weights, shape[0] ?? 1);
    const matrix = [graph.constant(rounded, shape.toReversed()), graph.constant(scales, [scales.length])];
    return graph.apply("runtime.DynamicQuantizeMatMul", [input, ...matrix, "", await constant(`${name}.bias`)]);
  }
  async function normalisedSum(name: string, ...inputs: string[]): Promise<string> {
    const sum = inputs.reduce((left, right) => graph.apply("Add", [left, right]));
    return graph.apply("LayerNormalization", [sum, ...(await parameters(name))], { epsilon: config.layer_norm_eps });
  }
  async function embed(name: string, input: string): Promise<string> {
    const table = await constant(`${body}embeddings.${name}_embeddings.weight`);
    return graph.apply("Gather", [table, graph.integerInput(input)]);
  }
  const firstToken = (input: string): string =>
    graph.apply("Gather", [input, graph.constant(BigInt64Array.of(0n), [1])], { axis: 1 });

  const embedded = [
    await embed("word", "tokens"),
    await embed("token_type", "segments"),
    await embed("position", "positions"),
  ];
  let hidden = await normalisedSum(`${body}embeddings.LayerNorm`, ...embedded);
  for (let number = 0; number < config.num_hidden_layers; number++) {
    const layer = `${body}encoder.layer.${number}`;
    const context = [
      await linear(`${layer}.attention.self.key`, hidden),
      await linear(`${layer}.attention.self.value`, hidden),
    ];
    // The score is read from the first token, so the last layer need not compute the others.
    if (isClassifier && number === config.num_hidden_layers - 1) hidden = firstToken(hidden);
    const query = await linear(`${layer}.attention.self.query`, hidden);
    const attended = graph.apply("runtime.MultiHeadAttention", [query, ...context], {
      num_heads: config.num_attention_heads,
    });
    const mixed = await linear(`${layer}.attention.output.dense`, attended);
    hidden = await normalisedSum(`${layer}.attention.output.LayerNorm`, hidden, mixed);
    const widened = graph.apply("runtime.Gelu", [await linear(`${layer}.intermediate.dense`, hidden)]);
    hidden = await normalisedSum(`${layer}.output.LayerNorm`, hidden, await linear(`${layer}.output.dense`, widened));
  }
  if (!isClassifier) return graph.encode(graph.apply("ReduceMean", [hidden], { axes: [1] }));
  const pooled = graph.apply("Tanh", [await linear(pooler, hidden)]);
  return graph.encode(await linear(head, pooled));
}
