import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { noProgress } from "../../core/log.ts";
import { gpuGbIn } from "../../deploy/local/llama-cpp.ts";
import { defaultModelFor, obtainDefaultModel } from "../../models/default-model.ts";
import { STARTER } from "../../models/starter.ts";
import { locate, obtainModel } from "../../models/store.ts";
import { startHub } from "../stand-ins/hub.ts";
import { folderWith } from "../support/files.ts";

const GPU_GB = 12;
const DEFAULT_MODEL = "Qwen/Qwen2.5-1.5B-Instruct-GGUF";

/** A store whose hub has these repositories, and whose cache has these files. */
async function storeWith(repositories, cached = {}) {
  const hub = await startHub(repositories);
  onTestFinished(hub.stop);
  const notes = [];
  const progress = { ...noProgress, note: (text) => notes.push(text) };
  return { store: { folder: folderWith(cached), hub: { url: hub.url, progress } }, notes, hub };
}
const filesNamed = (names, folder = "") => Object.fromEntries(names.map((name) => [folder + name, name]));

test("the default is downloaded in four bits, once, and then needs no network", async () => {
  const { store, notes, hub } = await storeWith({
    [DEFAULT_MODEL]: { "m-fp16.gguf": "large", "m-q4_k_m.gguf": "small" },
  });
  const model = await obtainDefaultModel(store, GPU_GB);
  expect([model.name, readFileSync(model.path, "utf8"), notes]).toEqual([DEFAULT_MODEL, "small", []]);
  hub.stop();
  expect(await obtainDefaultModel(store, GPU_GB)).toEqual(model);
});

test("without the default, Postbag says so and goes on with the CPU's model", async () => {
  const { store, notes } = await storeWith({ [STARTER.baseModel]: { "m.gguf": "tiny" } });
  expect((await obtainDefaultModel(store, GPU_GB)).name).toBe("ibm-granite/granite-4.0-350m");
  expect(notes).toEqual([expect.stringMatching(/Cannot download Qwen.*403.*Going on with ibm-granite/)]);
  await expect(obtainModel(store, DEFAULT_MODEL)).rejects.toThrow(/Cannot download/);
});

const qwen = (size) => `Qwen/Qwen2.5-${size}-Instruct-GGUF`;

test.each([
  ["  BLAS: MKL (0 MiB, 0 MiB free)", STARTER.baseModel],
  ["  Vulkan0: Intel(R) Graphics (RPL-P) (48012 MiB, 43000 MiB free)", STARTER.baseModel],
  ["  CUDA0: NVIDIA GeForce RTX 3060 (12044 MiB, 11900 MiB free)", qwen("1.5B")],
  ["  CUDA0: NVIDIA L4 (22563 MiB, 22370 MiB free)", qwen("7B")],
  ["  CUDA0: Tesla T4 (14913 MiB, 14000 MiB free)\n  CUDA1: NVIDIA A100 (40338 MiB, 39900 MiB free)", qwen("14B")],
])("the default follows the machine's devices: %j", (devices, model) => {
  expect(defaultModelFor(gpuGbIn(`Available devices:\n${devices}\n`))).toBe(model);
});

const Q4 = ["m-q4_k_m-00001-of-00002.gguf", "m-q4_k_m-00002-of-00002.gguf"];
const FP16 = ["m-fp16-00001-of-00002.gguf", "m-fp16-00002-of-00002.gguf"];

test.each([
  ["an empty cache", []],
  ["a cache with one shard of another quantisation", [FP16[0]]],
  ["a cache with one of its shards", [Q4[1]]],
])("a split GGUF file arrives whole in %s", async (_, cached) => {
  const { store } = await storeWith({ "a/b": filesNamed([...FP16, ...Q4]) }, filesNamed(cached, "a/b/"));
  expect(basename((await obtainModel(store, "a/b")).path)).toBe(Q4[0]);
  expect(readdirSync(join(store.folder, "a/b"))).toEqual(Q4);
});

const SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"];
const INDEX = "model.safetensors.index.json";
const CHECKPOINT = ["config.json", ...SHARDS, INDEX, "tokenizer.json", "tokenizer_config.json"];

test("a cached checkpoint that lacks its index fetches only that", async () => {
  const cached = filesNamed(
    CHECKPOINT.filter((name) => name !== INDEX),
    "a/b/",
  );
  const { store, hub } = await storeWith({ "a/b": filesNamed([...CHECKPOINT, "README.md"]) }, cached);
  expect([readdirSync(await locate(store, "a/b")), hub.downloads]).toEqual([CHECKPOINT, [INDEX]]);
});

test.each(CHECKPOINT)("a download that failed at %s goes on from there", async (failing) => {
  const { store, hub } = await storeWith({ "a/b": filesNamed(CHECKPOINT) });
  hub.alter = (content, file) => (file === failing ? "" : content);
  await expect(locate(store, "a/b")).rejects.toThrow(/arrived damaged/);
  hub.alter = (content) => content;
  expect(readdirSync(await locate(store, "a/b"))).toEqual(CHECKPOINT);
  expect(hub.downloads.toSorted()).toEqual([...CHECKPOINT, failing].sort());
});

test("two homes can download one model at once", async () => {
  const { store } = await storeWith({ "a/b": { "m.gguf": "right" } });
  const [first, second] = await Promise.all([obtainModel(store, "a/b"), obtainModel(store, "a/b")]);
  expect([second, readFileSync(first.path, "utf8")]).toEqual([first, "right"]);
});

test("a damaged download is refused and not kept", async () => {
  const { store, hub } = await storeWith({ "a/b": { "m.gguf": "right" } });
  hub.alter = () => "wrong";
  await expect(obtainModel(store, "a/b")).rejects.toThrow(/arrived damaged/);
  hub.alter = (content) => content;
  expect(readFileSync((await obtainModel(store, "a/b")).path, "utf8")).toBe("right");
});

test("a folder is used as it is, and one without a model is named", async () => {
  const { store } = await storeWith({});
  const folder = folderWith({ "m.gguf": "mine" });
  expect((await obtainModel(store, folder)).path).toBe(join(folder, "m.gguf"));
  await expect(obtainModel(store, folderWith())).rejects.toThrow(/neither a .gguf file nor config.json/);
  await expect(obtainModel(store, folderWith(filesNamed([Q4[0]])))).rejects.toThrow(`lacks ${Q4[1]}`);
  await expect(obtainModel(store, "/no/such/model")).rejects.toThrow(/is no file, folder/);
});
