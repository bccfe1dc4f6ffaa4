import { availableParallelism } from "node:os";
import * as z from "zod";
import { httpUrl, list, whole } from "./values.ts";

export const MODEL_SETTINGS = {
  POSTBAG_MODEL: z.string().optional(),
  POSTBAG_MODEL_MERGED: z.stringbool("must be true or false").default(false),
  POSTBAG_MODEL_PROMPT_VERSION: z.string().optional(),
  POSTBAG_THREADS: whole(1, 256).default(Math.min(availableParallelism(), 8)),
  MODEL_URL: httpUrl.optional(),
  MODEL_SERVER: z.enum(["vllm", "llama.cpp", "openai"], "must be vllm, llama.cpp or openai").optional(),
  MODEL_API_KEY: z.string().optional(),
  MODEL_REPLICAS: list.pipe(z.array(httpUrl)),
  MODEL_ADAPTERS_PATH: z.string().optional(),
  MODEL_PRESETS: z.string().optional(),
  HF_ENDPOINT: httpUrl.default("https://huggingface.co"),
  HF_TOKEN: z.string().optional(),
};
