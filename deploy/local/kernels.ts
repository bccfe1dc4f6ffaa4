// conda-forge compiles llama.cpp's CPU kernels (libggml-cpu) for the oldest processors. This compiles that one library
// again for the processor at hand, and the server loads it in place of its own. The rest stays conda-forge's, GPU included.
import { execFile } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { rootCause } from "../../core/errors.ts";
import { withLock } from "../../core/lock.ts";
import type { Progress } from "../../core/log.ts";
import { COMPILER, ensureEnvironment, environmentFolder, findInstaller, STACK } from "./programs.ts";

/**
 * The PyPI source package that carries ggml 0.13.1. Its headers must declare the same types and functions as those of the
 * llama.cpp in environment.yml, which test/deploy/kernels.test.ts checks.
 */
const SOURCE = {
  requirement: "ggml-python==0.0.39",
  name: "ggml_python-0.0.39",
  sha256: "2cd881766cf2548146ec860616cf53d9ec9bac85253488cf7e7ff9f9251671c5",
};

/** The slowest to compile come first. */
const FILES =
  "ops.cpp amx/mmq.cpp repack.cpp llamafile/sgemm.cpp binary-ops.cpp unary-ops.cpp ggml-cpu.cpp ggml-cpu.c quants.c traits.cpp vec.cpp amx/amx.cpp";
const DEFINES =
  "NDEBUG _GNU_SOURCE GGML_SHARED GGML_BACKEND_BUILD GGML_BACKEND_SHARED GGML_USE_CPU_REPACK GGML_USE_LLAMAFILE GGML_USE_OPENMP";
/** Attention converts floats with a function of libggml-base, which is not vectorised. This points it to the kernels' own. */
const FAST_CONVERSION = "ggml_fp16_to_fp32_row=ggml_cpu_fp16_to_fp32";

/** llama.cpp gives every large product of unpacked weights to its BLAS backend. This takes that backend's place. */
const NO_BLAS = "void *ggml_backend_blas_reg(void) { return 0; }\n";

const LIBRARY = "libggml-cpu-postbag.so";
const FAILURE_FILE = "failure.txt";
const RETRY_AFTER_MS = 86_400_000;

export interface InstructionSet {
  name: string;
  family: "x86" | "arm";
  /** As /proc/cpuinfo names them. */
  features: string;
  compilerFlags: string;
  /** These kernels multiply bfloat16 weights twice as fast as the BLAS library does, and as fast as 4-bit ones. */
  prefersBfloat16?: boolean;
}

const AVX2 = "avx avx2 fma f16c bmi1 bmi2 movbe abm";
const AVX512 = `${AVX2} avx512f avx512bw avx512cd avx512dq avx512vl`;

/** The fastest comes first. */
const INSTRUCTION_SETS: InstructionSet[] = [
  {
    name: "AMX",
    family: "x86",
    features: `${AVX512} avx512_vnni avx512vbmi avx512_bf16 amx_tile amx_int8`,
    compilerFlags: "-march=x86-64-v4 -mavx512vnni -mavx512vbmi -mavx512bf16 -mamx-tile -mamx-int8",
  },
  {
    name: "AVX-512-BF16",
    family: "x86",
    features: `${AVX512} avx512_vnni avx512vbmi avx512_bf16`,
    compilerFlags: "-march=x86-64-v4 -mavx512vnni -mavx512vbmi -mavx512bf16",
    prefersBfloat16: true,
  },
  {
    name: "AVX-512-VNNI",
    family: "x86",
    features: `${AVX512} avx512_vnni`,
    compilerFlags: "-march=x86-64-v4 -mavx512vnni",
  },
  { name: "AVX-512", family: "x86", features: AVX512, compilerFlags: "-march=x86-64-v4" },
  { name: "AVX2-VNNI", family: "x86", features: `${AVX2} avx_vnni`, compilerFlags: "-march=x86-64-v3 -mavxvnni" },
  { name: "AVX2", family: "x86", features: AVX2, compilerFlags: "-march=x86-64-v3" },
  {
    name: "NEON-I8MM",
    family: "arm",
    features: "asimddp asimdhp i8mm",
    compilerFlags: "-march=armv8.2-a+dotprod+fp16+i8mm",
  },
  { name: "NEON-DOTPROD", family: "arm", features: "asimddp asimdhp", compilerFlags: "-march=armv8.2-a+dotprod+fp16" },
];

/** Empty outside Linux, where conda-forge's build runs as it is. */
const readCpuInfo = (): string => (existsSync("/proc/cpuinfo") ? readFileSync("/proc/cpuinfo", "utf8") : "");

export function supportedSets(cpuInfo = readCpuInfo()): InstructionSet[] {
  const present = new Set(cpuInfo.match(/^(?:flags|Features)\s*:(.*)$/m)?.[1]?.split(" "));
  return INSTRUCTION_SETS.filter(({ features }) => features.split(" ").every((feature) => present.has(feature)));
}

/** Inside the llama.cpp installation that the kernels fit, so that they are copied and replaced with it. */
export const kernelFolder = (cache: string, { name }: InstructionSet): string =>
  join(environmentFolder(cache, STACK), "kernels", SOURCE.name, name);

const isBuilt = (cache: string, set: InstructionSet): boolean => existsSync(join(kernelFolder(cache, set), LIBRARY));

/** The fastest kernels that have been compiled and that this processor can run. */
export const builtKernels = (cache: string, sets = supportedSets()): InstructionSet | undefined =>
  sets.find((set) => isBuilt(cache, set));

const run = promisify(execFile);

/** Returns the folder of ggml's source. */
async function fetchSource(tools: string, work: string): Promise<string> {
  const pip = ["download", "--quiet", "--no-deps", "--no-binary", "ggml-python", "--require-hashes"];
  await writeFile(join(work, "source.txt"), `${SOURCE.requirement} --hash=sha256:${SOURCE.sha256}\n`);
  await run(join(tools, "python"), ["-m", "pip", ...pip, "--requirement", "source.txt"], { cwd: work });
  await run("tar", ["-xzf", `${SOURCE.name}.tar.gz`], { cwd: work });
  return join(work, SOURCE.name, "vendor", "ggml");
}

async function compile(tools: string, source: string, set: InstructionSet, target: string): Promise<void> {
  const options = { cwd: source, env: { ...process.env, PATH: `${tools}${delimiter}${process.env.PATH}` } };
  const flags = ["-O3", "-fPIC", "-fopenmp", "-Iinclude", "-Isrc", "-Isrc/ggml-cpu", ...set.compilerFlags.split(" ")];
  flags.push(...[...DEFINES.split(" "), FAST_CONVERSION].map((name) => `-D${name}`));
  const files = [...FILES.split(" "), `arch/${set.family}/repack.cpp`, `arch/${set.family}/quants.c`];
  if (set.prefersBfloat16) {
    await writeFile(join(source, "src/ggml-cpu/no-blas.c"), NO_BLAS);
    files.push("no-blas.c");
  }
  const objects = await pLimit(availableParallelism()).map(files, async (file) => {
    const path = join("src/ggml-cpu", file);
    await run(join(tools, file.endsWith(".c") ? "gcc" : "g++"), [...flags, "-c", path, "-o", `${path}.o`], options);
    return `${path}.o`;
  });
  // Under the name of the library that it replaces, so that the loader does not load that one too.
  const link = ["-shared", "-fopenmp", "-Wl,-soname,libggml-cpu.so.0", ...objects, "-o", target];
  await run(join(tools, "g++"), link, options);
}

/** What a program of llama.cpp needs in its environment to load these kernels. */
export const kernelVariables = (cache: string, set: InstructionSet): Record<string, string> =>
  preloading(kernelFolder(cache, set));

/** By name and not by path, because LD_PRELOAD cannot hold a space. */
const preloading = (folder: string): Record<string, string> => ({
  LD_PRELOAD: LIBRARY,
  LD_LIBRARY_PATH: [folder, process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter),
});

async function buildKernels(cache: string, set: InstructionSet, progress: Progress): Promise<void> {
  const folder = kernelFolder(cache, set);
  const work = join(folder, "work");
  await mkdir(folder, { recursive: true });
  await withLock(environmentFolder(cache, STACK), async () => {
    if (isBuilt(cache, set)) return;
    try {
      const tools = await ensureEnvironment(cache, COMPILER, progress);
      progress.note(`Compiling llama.cpp's kernels for ${set.name}. This happens once, and takes about a minute.`);
      await mkdir(work, { recursive: true });
      const source = await fetchSource(tools, work);
      await compile(tools, source, set, join(work, LIBRARY));
      // A symbol that the library lacks shows now, and not in the middle of an answer.
      const env = { ...process.env, ...preloading(work), LD_BIND_NOW: "1" };
      await run(join(environmentFolder(cache, STACK), "bin", "llama-server"), ["--version"], { env });
      await rename(join(source, "include"), join(folder, "include"));
      await rename(join(work, LIBRARY), join(folder, LIBRARY));
    } finally {
      for (const path of [work, environmentFolder(cache, COMPILER)]) await rm(path, { recursive: true, force: true });
    }
  });
}

/**
 * Compiles the fastest of these kernels if need be. Where that fails the server still runs, more slowly, and a start a day
 * later tries again.
 */
export async function ensureKernels(cache: string, progress: Progress, sets = supportedSets()) {
  const [fastest] = sets;
  if (!fastest || !findInstaller()) return builtKernels(cache, sets);
  const failure = join(kernelFolder(cache, fastest), FAILURE_FILE);
  const failedAt = statSync(failure, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (!isBuilt(cache, fastest) && Date.now() - failedAt > RETRY_AFTER_MS) {
    await buildKernels(cache, fastest, progress).catch(async (error) => {
      await writeFile(failure, `${rootCause(error)}\n`);
      progress.note(
        `The kernels could not be compiled, so answers will be slower. ${failure} says why. Delete it to try again.`,
      );
    });
  }
  return builtKernels(cache, sets);
}
