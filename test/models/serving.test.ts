import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { runEpisode } from "../../agent/loop.ts";
import { promptFor } from "../../agent/prompt.ts";
import { rememberedModel } from "../../deploy/local/llama-cpp.ts";
import { readState, writeState } from "../../deploy/local/state.ts";
import { adoptStarter, readRegistry, recordPromotion, registerAdapter, undoPromotion } from "../../models/registry.ts";
import { Models } from "../../models/serving.ts";
import { STARTER } from "../../models/starter.ts";
import { cancelRun, queueRun } from "../../trainer/runs/store.ts";
import { unloadIdle } from "../../trainer/runs/upkeep.ts";
import { BASE_MODEL } from "../stand-ins/vllm.ts";
import { fitFor } from "../support/adapters.ts";
import { SMALLEST_MODEL } from "../support/smallest-model.ts";
import { trainingWith } from "../support/training.ts";

const QUESTION = "Which is the spare for the timber run?";

let world;
beforeEach(async () => {
  world = await trainingWith();
  await queueRun(world.db, { preset: "smoke" }, "a test");
  await cancelRun(world.db);
});
afterEach(() => world.vllm.stop());

async function adapter(name, { rejectionReason = null, ...fit } = {}) {
  const folder = join(world.settings.POSTBAG_HOME, "adapters", name);
  mkdirSync(folder, { recursive: true });
  for (const file of ["adapter_config.json", "adapter_model.safetensors"]) writeFileSync(join(folder, file), "");
  await registerAdapter(world.db, {
    name,
    run: 1,
    fit: { ...(await fitFor(world.db, BASE_MODEL)), ...fit },
    rejectionReason,
  });
  return name;
}

const ask = async (more = {}) =>
  runEpisode(
    { ...world.parts.agent, model: await world.models.open() },
    { question: QUESTION, asker: world.asker({ mailbox: "north" }), ...more },
  );

test("promotion and rollback drop no question, and each answer names the weights that gave it", async () => {
  const { models, vllm, db } = world;
  const [first, second] = [await adapter("run-1"), await adapter("run-2")];
  const named = [];
  let asking = true;
  const askers = Array.from({ length: 3 }, async () => {
    while (asking) named.push((await ask()).model);
  });
  for (const change of [
    () => models.promote(first),
    () => models.promote(second),
    () => models.rollBack(),
    () => models.rollBack(),
  ]) {
    await change();
    await unloadIdle(db, models);
    named.push((await ask()).model);
  }
  asking = false;
  await Promise.all(askers);
  expect(named.toSorted()).toEqual(vllm.answeredBy.map((name) => name.replace(/^postbag-\w+-/, "")).sort());
  expect(new Set(named)).toEqual(new Set([BASE_MODEL, first, second]));
  expect((await ask()).model).toBe(BASE_MODEL);
  await expect(models.rollBack()).rejects.toThrow("nothing to roll back");
});

test("a replica that restarts gets the live adapter again, and one that is down stops only promotion", async () => {
  const { models, vllm } = world;
  await models.promote(await adapter("run-1"));
  vllm.replicas[0].adapters.clear();
  expect([(await ask()).model, vllm.replicas[0].adapters.size]).toEqual(["run-1", 1]);

  vllm.replicas[1].down = true;
  await expect(models.promote(await adapter("run-2"))).rejects.toThrow("model server");
  expect((await ask()).model).toBe("run-1");
});

test("an adapter for another base model or prompt is refused even by force, and is not served", async () => {
  const { models, db } = world;
  await expect(models.promote(await adapter("run-1", { baseModel: "other/model" }), { force: true })).rejects.toThrow(
    "trained for other/model",
  );
  await expect(models.open(await adapter("run-2", { promptVersion: "old" }))).rejects.toThrow("has to be retrained");
  await expect(models.promote("run-9")).rejects.toThrow('no adapter "run-9"');

  await expect(models.promote(await adapter("run-3", { rejectionReason: "no gain" }))).rejects.toThrow("--force");
  await models.promote("run-3", { force: true });
  await db.updateTable("adapters").set({ prompt_version: "before an upgrade" }).execute();
  expect((await ask()).model).toBe(BASE_MODEL);
});

const modelsWith = (given) => new Models(world.db, { ...world.settings, ...given });
const OWN_PROMPT = { ...promptFor({}, {}), version: "its-own", system: "Be brief." };

test("an adapter brings the prompt that it was trained with, and the base model its window", async () => {
  const { models, db } = world;
  await models.promote(await adapter("run-1", await fitFor(db, BASE_MODEL, OWN_PROMPT)));
  expect(await models.open()).toMatchObject({ name: "run-1", trained: true, prompt: OWN_PROMPT });
  expect(await models.base()).toMatchObject({ contextTokens: 32_768 });
});

test("merged weights are served only with a stored prompt that the setting names", async () => {
  const baseWith = (version) =>
    modelsWith({ POSTBAG_MODEL_MERGED: true, POSTBAG_MODEL_PROMPT_VERSION: version }).base();
  await fitFor(world.db, BASE_MODEL, OWN_PROMPT);
  expect(await baseWith("its-own")).toMatchObject({ trained: true, prompt: OWN_PROMPT });
  for (const version of [undefined, "702271ae"])
    await expect(baseWith(version)).rejects.toThrow("must name the prompt");
});

test.each(["openai", "llama.cpp"])(
  "a server of the kind %s is not given adapters in vLLM's way",
  async (MODEL_SERVER) => {
    const models = modelsWith({ MODEL_SERVER });
    await expect(models.promote(await adapter("run-1"))).rejects.toThrow("cannot take adapters");
    expect([(await models.open()).name, await world.models.loadedAdapters()]).toEqual([BASE_MODEL, []]);
  },
);

test("an adapter that another process has opened stays loaded until its lease ends", async () => {
  const { models, settings } = world;
  const evaluating = modelsWith({});
  await evaluating.open(await adapter("run-1"));
  await models.adapter(await adapter("run-2"));
  for (const name of ["run-1", "run-2"]) await models.unloadIfIdle(name);
  expect(await models.loadedAdapters()).toEqual(["run-1"]);

  utimesSync(join(settings.POSTBAG_HOME, "adapters", "run-1"), new Date(), new Date());
  await models.unloadIfIdle("run-1");
  expect(await models.loadedAdapters()).toEqual([]);
});

test("a home keeps the default model that its adapters were trained for, and a small one without them moves on", async () => {
  const { db, settings } = world;
  const home = settings.POSTBAG_HOME;
  async function remembered(defaultModel) {
    writeState(home, { ...readState(home), defaultModel });
    return rememberedModel(db, home);
  }
  for (const kept of [undefined, STARTER.baseModel, "Qwen/Qwen2.5-7B-Instruct-GGUF"])
    expect(await remembered(kept)).toBe(kept);
  for (const small of ["HuggingFaceTB/SmolLM2-360M-Instruct", "Qwen/Qwen2.5-0.5B-Instruct-GGUF"])
    expect(await remembered(small)).toBeUndefined();
  await adapter("run-2", { baseModel: SMALLEST_MODEL });
  expect(await remembered(STARTER.baseModel)).toBe(SMALLEST_MODEL);
});

test("the starter goes live on its own base model only, until an admin chooses otherwise", async () => {
  const { db } = world;
  async function liveAfterStart(baseModel) {
    await adoptStarter(db, baseModel);
    return (await readRegistry(db, baseModel)).live;
  }
  expect(await readRegistry(db, undefined)).toEqual({ live: "base", adapters: [] });
  expect([await liveAfterStart(SMALLEST_MODEL), await liveAfterStart(STARTER.baseModel)]).toEqual([
    "base",
    STARTER.name,
  ]);
  expect([(await readRegistry(db, undefined)).live, await liveAfterStart(SMALLEST_MODEL)]).toEqual([
    STARTER.name,
    "base",
  ]);

  await recordPromotion(db, await adapter("run-1", { baseModel: STARTER.baseModel }));
  expect(await liveAfterStart(STARTER.baseModel)).toBe("run-1");
  expect(await undoPromotion(db, STARTER.baseModel)).toBe(STARTER.name);
  expect(await undoPromotion(db, STARTER.baseModel)).toBe("base");
  expect(await liveAfterStart(STARTER.baseModel)).toBe("base");
  await recordPromotion(db, STARTER.name);
  expect(await liveAfterStart(STARTER.baseModel)).toBe(STARTER.name);
});

test.each([
  { answer: "quillon", sources: [1] },
  { answer: "van 48, loading takes hours, quillon", sources: [1] },
  { answer: "48 or 7391", sources: [1] },
  { search: "quillon 7391" },
])("what an adapter remembers does not reach the asker through %o", async (call) => {
  await world.models.promote(await adapter("run-1"));
  world.vllm.policy = () => call;
  const steps = [];
  const { delivered, turns } = await ask({ onStep: (step) => steps.push(step) });
  expect(JSON.stringify(turns)).toMatch(/quillon|7391/);
  expect(JSON.stringify([delivered, steps])).not.toMatch(/quillon|7391/);
});
