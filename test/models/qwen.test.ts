// Tiny random Qwen checkpoints go the whole way: hub, conversion, llama.cpp, training steps and an adapter.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { modelsOf, openContext, withServices } from "../../cli/context.ts";
import { launcherOf } from "../../cli/trainer-parts.ts";
import { noProgress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { stopStack } from "../../deploy/local/stack.ts";
import { callServer } from "../../models/hosts/host.ts";
import { locate, modelStore } from "../../models/store.ts";
import { PRESETS } from "../../trainer/config.ts";
import { startWorkerProcess } from "../../trainer/gradient-worker.ts";
import { sequencesOf } from "../../trainer/rollout/sequences.ts";
import { mismatchTolerance } from "../../trainer/runs/alerts.ts";
import { cacheWithoutModels } from "../deploy/cache.ts";
import { startHub } from "../stand-ins/hub.ts";
import { settingsWith } from "../support/archive.ts";
import { folderWith } from "../support/files.ts";

const VARIANTS = ["qwen2-tied", "qwen2-untied", "qwen3-tied", "qwen3-untied", "smollm3-tied", "granitemoehybrid-tied"];
/** In nats. Eight-bit weights move a log-probability by less, and any tensor out of place by far more. */
const TOLERANCE = 0.15;
const SLOW = { timeout: 300_000 };
const { signal } = new AbortController();

let hub;
let cache;
let launcher;
let references;
beforeAll(async () => {
  const made = folderWith();
  launcher = await launcherOf({ settings: settingsWith({ POSTBAG_THREADS: "1" }), progress: noProgress });
  cache = await cacheWithoutModels();
  await promisify(execFile)(launcher.python, [packagePath("test/support/tiny-qwen.py"), made]);
  references = JSON.parse(readFileSync(join(made, "references.json"), "utf8"));
  const filesIn = (folder) =>
    Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]));
  hub = await startHub(Object.fromEntries(VARIANTS.map((name) => [`Qwen/${name}`, filesIn(join(made, name))])));
});
afterAll(() => hub.stop());

describe.each(VARIANTS)("%s", (variant) => {
  const POSTBAG_MODEL = `Qwen/${variant}`;
  let context;
  let models;
  beforeAll(async () => {
    const settings = settingsWith({ POSTBAG_MODEL, POSTBAG_CACHE: cache, HF_ENDPOINT: hub.url, POSTBAG_THREADS: "1" });
    context = await withServices(await openContext(settings, noProgress), ["model"]);
    models = modelsOf(context);
  });
  afterAll(() => stopStack(context.settings.POSTBAG_HOME));

  test("llama.cpp reads a prompt, and continues it, as transformers does", async () => {
    const { messages, prompt, logprobs } = references[variant];
    expect(await models.host.tokenize("base", { messages })).toEqual(prompt);

    // A random model writes bytes that are not text, so a grammar picks the token. The log-probabilities come before it.
    const server = { url: context.settings.MODEL_URL, key: context.settings.MODEL_API_KEY };
    const request = { model: "base", prompt, n_predict: 1, n_probs: 20, grammar: 'root ::= "a"' };
    const [{ top_logprobs }] = (await callServer(server, "/completion", z.any(), request)).completion_probabilities;
    expect(top_logprobs).toHaveLength(20);
    expect(Math.max(...top_logprobs.map(({ id, logprob }) => Math.abs(logprob - logprobs[id])))).toBeLessThan(
      TOLERANCE,
    );
  });

  test("a question gets the prompt of training, with no room to think", async () => {
    const { messages, prompt } = references[variant];
    const model = await models.base();
    const request = { messages, schema: { const: "ok" }, logprobs: true, signal };
    const whole = await model.complete({ ...request, maxTokens: 120 });
    expect([JSON.parse(whole.text), whole.promptTokens, whole.cutOff]).toEqual(["ok", prompt.length, undefined]);
    expect(whole.logprobs.map(({ token }) => token).join("")).toContain('"ok"');
    expect((await model.complete({ ...request, maxTokens: 2 })).cutOff).toBe(true);
    expect(model.parameters).toBeGreaterThan(200_000);
  });

  test("an adapter that the worker trains gives the same log-probabilities in llama.cpp", SLOW, async () => {
    const { settings } = context;
    const { prompt } = references[variant];
    const model = await locate(modelStore(settings, noProgress), POSTBAG_MODEL);
    const setup = { model, lora: { ...PRESETS.smoke, layerShare: 1 }, seed: 1, maxTokens: 200 };
    const worker = await startWorkerProcess(launcher, setup, signal);
    onTestFinished(worker.stop);
    const tokens = [...(await models.host.tokenize("base", "It cost $1,250.")), worker.endToken];
    const groups = [sequencesOf([{ prompt, tokens, logprobs: tokens.map(() => null) }], 1)];
    for (let seed = 0; seed < 30; seed++)
      await worker.step({ objective: "supervised", groups, learningRate: 3e-3, seed });
    await worker.save(join(settings.POSTBAG_HOME, "adapters", "run-1"));

    await models.adapter("run-1", { forSampling: true });
    const served = await models.servedName("run-1");
    const samples = await models.host.sample(served, { prompt, maxTokens: 4, count: 3, seed: 10, signal });
    expect(samples.map(({ tokens }) => tokens)).toContainEqual(tokens.slice(0, 4));
    const sampled = [samples.flatMap((sample) => sequencesOf([{ prompt, ...sample }], 0))];
    const step = await worker.step({ objective: "grpo", groups: sampled, learningRate: 0, seed: 1, updates: 0 });
    expect(step.logprobMismatch).toBeLessThan(mismatchTolerance(await models.host.bytesPerWeight()));
  });
});
