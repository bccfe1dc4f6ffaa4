import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { CronExpressionParser } from "cron-parser";
import dotenv from "dotenv";
import envPaths from "env-paths";
import { z } from "zod";
import { DiscordId } from "./chat-schemas.ts";
import { parse } from "./parse.ts";
import { readTextFile } from "./text-file.ts";
import { TimeZone } from "./time.ts";
import { PresetName } from "./training-schemas.ts";

const folders = envPaths("postbag", { suffix: "" });
const httpUrl = z.url({ protocol: /^https?$/, error: "must be a URL that starts with http:// or https://" });
const whole = (min: number, max: number) => {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number(error).int(error).min(min, error).max(max, error);
};
const share = z.coerce.number("must be a number from 0 to 1").min(0).max(1);
const list = z
  .string()
  .default("")
  .transform((text) => text.split(/[\s,]+/).filter(Boolean));
const cron = z.string().refine((text) => {
  try {
    return text.split(/\s+/).length === 5 && CronExpressionParser.parse(text).hasPrev();
  } catch {
    return false;
  }
}, 'must be a cron expression of five fields, such as "0 2 * * 6"');
const folder = (standard: string) =>
  z
    .string()
    .default(standard)
    .transform((path) => resolve(path));

/** Every setting, under the name that people type. docs/settings.md describes them. */
export const Settings = z.object({
  POSTBAG_HOME: folder(folders.data),
  POSTBAG_CACHE: folder(folders.cache),
  POSTBAG_MODEL: z.string().optional(),
  POSTBAG_MODEL_MERGED: z.stringbool("must be true or false").default(false),
  POSTBAG_RERANKER: z.string().default("cross-encoder/ms-marco-MiniLM-L6-v2"),
  POSTBAG_THREADS: whole(1, 256).default(Math.min(availableParallelism(), 8)),
  POSTBAG_SHOWN_MAILS: whole(1, 10).default(3),
  POSTBAG_MAX_TURNS: whole(1, 20).default(4),
  POSTBAG_DEADLINE_SECONDS: whole(1, 3600).default(120),
  POSTBAG_TIME_ZONE: TimeZone.default("UTC"),
  POSTBAG_HOST: z.string().default("127.0.0.1"),
  POSTBAG_PORT: whole(1, 65535).optional(),
  POSTBAG_CORS_ORIGINS: list.pipe(z.array(httpUrl.transform((url) => new URL(url).origin))),
  POSTBAG_API_URL: httpUrl.optional(),
  POSTBAG_PUBLIC_URL: httpUrl.optional(),
  POSTBAG_TOKEN: z.string().optional(),
  POSTBAG_METRICS_TOKEN: z.string().min(24, "must have at least 24 characters").optional(),
  POSTBAG_MAX_AT_ONCE: whole(1, 100_000).optional(),
  POSTBAG_REQUESTS_PER_MINUTE: whole(1, 1_000_000).optional(),
  POSTBAG_PRICE_PER_HOUR: z.coerce.number("must be a number of dollars, such as 1.50").min(0).optional(),
  POSTBAG_SERVICE_TOKEN: z.string().min(24, "must have at least 24 characters").optional(),
  POSTBAG_SECRET_KEY: z.string().min(24, "must have at least 24 characters").optional(),
  POSTBAG_CHAT_PER_MINUTE: whole(1, 100_000).default(20),
  POSTBAG_CHAT_LEASE_SECONDS: whole(2, 600).default(10),
  POSTBAG_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  POSTBAG_HEALTH_PORT: whole(1, 65535).optional(),
  POSTBAG_SHUTDOWN_SECONDS: whole(1, 3600).default(8),
  DATABASE_URL: z.url({ protocol: /^postgres(ql)?$/, error: "must be a URL that starts with postgres://" }).optional(),
  MEILI_URL: httpUrl.optional(),
  MEILI_KEY: z.string().optional(),
  REDIS_URL: z.url({ protocol: /^rediss?$/, error: "must be a URL that starts with redis:// or rediss://" }).optional(),
  MODEL_URL: httpUrl.optional(),
  MODEL_API_KEY: z.string().optional(),
  MODEL_REPLICAS: list.pipe(z.array(httpUrl)),
  MODEL_ADAPTERS_PATH: z.string().optional(),
  MODEL_PRESETS: z.string().optional(),
  TEACHER_URL: httpUrl.optional(),
  TEACHER_MODEL: z.string().optional(),
  TEACHER_API_KEY: z.string().optional(),
  TEACHER_CONTEXT_TOKENS: whole(1500, 1_000_000).optional(),
  JUDGE_URL: httpUrl.optional(),
  JUDGE_MODEL: z.string().optional(),
  JUDGE_API_KEY: z.string().optional(),
  JUDGE_ENTAILMENT_MODEL: z.string().default("cross-encoder/nli-MiniLM2-L6-H768"),
  JUDGE_MIN_DECIDED: share.default(0.8),
  JUDGE_MIN_AGREEMENT: share.default(0.9),
  JUDGE_MAX_FALSE_ACCEPTS: share.default(0.05),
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
  HF_ENDPOINT: httpUrl.default("https://huggingface.co"),
  HF_TOKEN: z.string().optional(),
  SLACK_BOT_TOKEN: z.string().startsWith("xoxb-", "must be the bot token, which starts with xoxb-").optional(),
  SLACK_APP_TOKEN: z.string().startsWith("xapp-", "must be the app-level token, which starts with xapp-").optional(),
  SLACK_SIGNING_SECRET: z.string().optional(),
  SLACK_PORT: whole(1, 65535).default(3000),
  SLACK_API_URL: httpUrl.default("https://slack.com/api/"),
  DISCORD_BOT_TOKEN: z.string().optional(),
  DISCORD_GUILD_ID: DiscordId.optional(),
  DISCORD_API_URL: httpUrl.default("https://discord.com/api"),
});
export type Settings = z.output<typeof Settings>;

type Environment = Record<string, string | undefined>;

const withoutBlanks = (values: Environment): Environment =>
  Object.fromEntries(Object.entries(values).flatMap(([key, value]) => (value?.trim() ? [[key, value.trim()]] : [])));

/** These may be given as a file, by the same name with `_FILE` after it. */
export const SECRETS = Object.keys(Settings.shape).filter((name) =>
  /_(TOKEN|KEY|SECRET)$|^(DATABASE|REDIS)_URL$/.test(name),
);

function withSecretFiles(given: Environment, folder: string): Environment {
  const values = withoutBlanks(given);
  for (const name of SECRETS) {
    const path = values[`${name}_FILE`];
    if (path) values[name] ??= readTextFile(resolve(folder, path)).trim();
  }
  return withoutBlanks(values);
}

function readEnvFile(folder: string): Environment {
  const path = join(folder, ".env");
  return existsSync(path) ? withSecretFiles(dotenv.parse(readTextFile(path)), folder) : {};
}

/** The environment wins over `.env` in the working folder, which wins over `.env` in the home. */
export function readSettings(environment: Environment, workingFolder: string): Settings {
  const given = { ...readEnvFile(workingFolder), ...withSecretFiles(environment, workingFolder) };
  const home = resolve(workingFolder, given.POSTBAG_HOME ?? folders.data);
  return parse(Settings, { ...readEnvFile(home), ...given, POSTBAG_HOME: home }, "A setting is wrong");
}
