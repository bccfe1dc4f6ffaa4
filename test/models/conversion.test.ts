// transformers.json holds what transformers 5.17 computes for these models in 32-bit floats: the log-probabilities of
// the three likeliest first tokens of a reply, and the cross-encoder's logits.
import { truncateSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import OpenAI from "openai";
import { expect, onTestFinished, test } from "vitest";
import { noProgress } from "../../core/log.ts";
import { startStack, stopStack } from "../../deploy/local/stack.ts";
import { readCheckpoint } from "../../models/checkpoint/checkpoint.ts";
import { readTensors } from "../../models/checkpoint/safetensors.ts";
import { loadReranker } from "../../models/encoder/cross-encoder.ts";
import { decoderToGguf } from "../../models/gguf/decoder.ts";
import { writeGguf } from "../../models/gguf/write.ts";
import { locate, modelStore } from "../../models/store.ts";
import { settingsWith } from "../support/archive.ts";
import { folderWith } from "../support/files.ts";
import { SMALLEST_MODEL } from "../support/smallest-model.ts";
import reference from "./transformers.json" with { type: "json" };

const DOWNLOAD_MS = 600_000;
/** A processor with bfloat16 instructions rounds the activations too, which moves a log-probability by about 0.05. */
const LOGPROB_TOLERANCE = 0.15;

test("a converted model gives the log-probabilities that transformers gives", { timeout: DOWNLOAD_MS }, async () => {
  const folder = folderWith();
  const settings = settingsWith({ POSTBAG_MODEL: folder });
  const checkpoint = await readCheckpoint(await locate(modelStore(settings, noProgress), SMALLEST_MODEL));
  await writeGguf(decoderToGguf(checkpoint), join(folder, "model.gguf"));
  onTestFinished(() => stopStack(settings.POSTBAG_HOME));
  const { MODEL_URL, MODEL_API_KEY } = await startStack(["model"], { settings, progress: noProgress, refresh: false });

  const client = new OpenAI({ baseURL: `${MODEL_URL}/v1`, apiKey: MODEL_API_KEY });
  for (const { question, promptTokens, top } of reference.chat) {
    const request = {
      model: "base",
      messages: [{ role: "user", content: question }],
      max_tokens: 1,
      logprobs: true,
      top_logprobs: 10,
    };
    const { choices, usage } = await client.chat.completions.create(request);
    expect(usage.prompt_tokens).toBe(promptTokens);
    const given = new Map(choices[0].logprobs.content[0].top_logprobs.map(({ id, logprob }) => [id, logprob]));
    const errors = top.map(([id, logprob]) => Math.abs(given.get(id) - logprob));
    expect(Math.max(...errors)).toBeLessThan(LOGPROB_TOLERANCE);
  }
});

test("a tensor of more than 2 GB, as Qwen2.5-7B's embedding is in 32-bit floats, is written in pieces", async () => {
  const [shape, bytes] = [[152_064, 3584], 2_179_989_504];
  const header = JSON.stringify({ embedding: { dtype: "F32", shape, data_offsets: [0, bytes] } }).padEnd(248);
  const folder = folderWith({
    "model.safetensors": Buffer.concat([Buffer.from(BigUint64Array.of(248n).buffer), Buffer.from(header)]),
  });
  // The rest of the file is a hole, which takes no room.
  truncateSync(join(folder, "model.safetensors"), 256 + bytes);
  const stored = (await readTensors(folder)).get("embedding");
  const sizes = [];
  async function* chunks(size) {
    for await (const chunk of stored.chunks(size)) {
      sizes.push(chunk.length);
      yield chunk;
    }
  }
  await writeGguf({ metadata: {}, tensors: new Map([["embedding", { ...stored, chunks }]]) }, devNull);
  expect([sizes.reduce((sum, size) => sum + size), Math.max(...sizes) < 1e8]).toEqual([bytes, true]);
});

test("the quantised reranker scores within half a logit of transformers", { timeout: DOWNLOAD_MS }, async () => {
  const settings = settingsWith();
  const reranker = await loadReranker(modelStore(settings, noProgress), settings.POSTBAG_RERANKER, 1);
  for (const { question, passage, logit } of reference.reranker)
    expect(await reranker(question, passage)).toBeCloseTo(logit, 0);
});
