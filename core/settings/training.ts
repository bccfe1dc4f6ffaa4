import * as z from "zod";
import { PresetName } from "../training-schemas.ts";
import { cron, httpUrl, share, whole } from "./values.ts";

export const TRAINING_SETTINGS = {
  TEACHER_URL: httpUrl.optional(),
  TEACHER_MODEL: z.string().optional(),
  TEACHER_API_KEY: z.string().optional(),
  TEACHER_CONTEXT_TOKENS: whole(1500, 1_000_000).optional(),
  JUDGE_URL: httpUrl.optional(),
  JUDGE_MODEL: z.string().optional(),
  JUDGE_API_KEY: z.string().optional(),
  JUDGE_ENTAILMENT_MODEL: z.string().default("cross-encoder/nli-MiniLM2-L6-H768"),
  JUDGE_MIN_DECIDED: share.default(0.6),
  JUDGE_MIN_AGREEMENT: share.default(0.8),
  JUDGE_MAX_FALSE_ACCEPTS: share.default(0.1),
  POSTBAG_MAX_PERSON_SHARE: share.default(0.1),
  TRAIN_PRESET: PresetName.default("cpu"),
  TRAIN_MODEL: z.string().optional(),
  TRAIN_PYTHON: z.string().optional(),
  TRAIN_PROCESSES: whole(1, 64).default(1),
  TRAIN_SHARDING: z.enum(["ddp", "fsdp"]).default("ddp"),
  TRAIN_STALL_SECONDS: whole(1, 86_400).default(900),
  TRAIN_PROMOTION: z.enum(["auto", "approve"]).default("auto"),
  TRAIN_SCHEDULE: cron.optional(),
  TRAIN_AFTER_VOTES: whole(1, 1_000_000).optional(),
  TRAIN_YIELD_SECONDS: whole(0, 3600).default(10),
  CHECKUP_SCHEDULE: cron.optional(),
  CHECKUP_QUESTIONS: whole(1, 10_000).default(100),
  REFERENCE_URL: httpUrl.optional(),
  REFERENCE_MODEL: z.string().optional(),
  REFERENCE_API_KEY: z.string().optional(),
};
