import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test, vi } from "vitest";
import { noProgress } from "../../core/log.ts";
import { ensureKernels, kernelFolder, kernelVariables, supportedSets } from "../../deploy/local/kernels.ts";
import { ensureEnvironment, environmentFolder, STACK } from "../../deploy/local/programs.ts";
import { folderWith } from "../support/files.ts";

const HASWELL = "fpu sse4_2 avx fma movbe f16c abm bmi1 avx2 bmi2";
const SKYLAKE = `${HASWELL} avx512f avx512dq avx512cd avx512bw avx512vl`;
const ZEN_4 = `${SKYLAKE} avx512_vnni avx512vbmi avx512_bf16`;
/** Elsewhere conda-forge's build runs as it is. */
const whereCompiled = test.runIf(supportedSets().length);

test.each([
  ["flags\t\t: fpu sse4_2 avx", undefined],
  [`flags\t\t: ${HASWELL}`, "AVX2"],
  [`flags\t\t: ${HASWELL} avx_vnni`, "AVX2-VNNI"],
  [`flags\t\t: ${SKYLAKE}`, "AVX-512"],
  [`flags\t\t: ${SKYLAKE} avx512_vnni\nvmx flags\t: ept`, "AVX-512-VNNI"],
  [`flags\t\t: ${ZEN_4}`, "AVX-512-BF16"],
  [`flags\t\t: ${ZEN_4} amx_bf16 amx_tile amx_int8`, "AMX"],
  ["Features\t: fp asimd asimdhp asimddp", "NEON-DOTPROD"],
  ["Features\t: fp asimd", undefined],
])("a processor with %j gets the kernels for %s", (line, name) => {
  expect(supportedSets(`processor\t: 0\n${line}\n`)[0]?.name).toBe(name);
});

whereCompiled("llama.cpp loads the compiled kernels, which have its own interface", { timeout: 900_000 }, async () => {
  const { POSTBAG_CACHE } = inject("services");
  const programs = await ensureEnvironment(POSTBAG_CACHE, STACK, noProgress);
  const kernels = await ensureKernels(POSTBAG_CACHE, noProgress);
  expect(kernels).toBe(supportedSets()[0]);

  const env = { ...kernelVariables(POSTBAG_CACHE, kernels), LD_TRACE_LOADED_OBJECTS: "1" };
  const loaded = execFileSync(join(programs, "llama-server"), { env, encoding: "utf8" });
  expect(loaded.match(/\/libggml-cpu\S*/g)).toEqual(["/libggml-cpu-postbag.so"]);

  const declarations = (folder, header) =>
    readFileSync(join(folder, "include", header), "utf8").replace(/\s*\/\/.*/g, "");
  for (const header of ["ggml.h", "ggml-backend.h", "ggml-cpu.h"])
    expect(declarations(kernelFolder(POSTBAG_CACHE, kernels), header)).toBe(declarations(join(programs, ".."), header));
});

whereCompiled("where the compiler cannot be installed, that is said once and the stack goes on", async () => {
  const [cache, path] = [folderWith(), folderWith()];
  mkdirSync(environmentFolder(cache, STACK));
  writeFileSync(join(path, "micromamba"), "#!/bin/sh\necho no network >&2\nexit 1\n", { mode: 0o755 });
  vi.stubEnv("PATH", path);
  const notes = [];
  const progress = { ...noProgress, note: (text) => notes.push(text) };
  const results = [await ensureKernels(cache, progress), await ensureKernels(cache, progress)];
  vi.unstubAllEnvs();

  expect(results).toEqual([undefined, undefined]);
  expect(notes).toEqual([expect.stringContaining("Installing GCC"), expect.stringContaining("answers will be slower")]);
  const folder = kernelFolder(cache, supportedSets()[0]);
  expect(readdirSync(folder)).toEqual(["failure.txt"]);
  expect(readFileSync(join(folder, "failure.txt"), "utf8")).toContain("no network");
});
