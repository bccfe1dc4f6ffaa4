// How each part of the local stack is started, and how to tell that it is ready.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Progress } from "../../core/log.ts";
import { packagePath } from "../../core/package.ts";
import { byPlatform, isSetUp, PLATFORM_NAMES } from "../../core/settings/chat.ts";
import { SECRETS, type Settings } from "../../core/settings.ts";
import { baseInRouter } from "../../models/hosts/llama-cpp.ts";
import type { Command } from "./processes.ts";
import { findProgram, type Program } from "./programs.ts";
import { PRESETS_FILE, type StackState } from "./state.ts";

export const LOOPBACK = "127.0.0.1";

/** The services, in the order that they start. */
export const SERVICE_NAMES = ["search", "queue", "model", "worker", "trainer", "api", ...PLATFORM_NAMES] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];

export interface Launch {
  /** The settings, with the addresses of the services that start before this one. */
  settings: Settings;
  keys: StackState["keys"];
  port: number;
  progress: Progress;
}

export interface Service {
  /** Whether these settings leave it to this machine to run the service. */
  isLocal(settings: Settings): boolean;
  /** The settings that point the other parts at it. */
  address?(port: number, keys: StackState["keys"], settings: Settings): Partial<Settings>;
  command(launch: Launch): Promise<Command & { model?: string }>;
  /** How to tell that the service is ready: a path that answers 200, a line in its log, or a function that asks it. */
  ready: string | RegExp | ((port: number, keys: StackState["keys"]) => Promise<boolean | "failed">);
}

const program = ({ settings, progress }: Launch, name: Program): Promise<string> =>
  findProgram(settings.POSTBAG_CACHE, name, progress);

/** The settings that may be paths. They are made absolute, because services run in the home. */
const MAY_BE_PATH = /^(POSTBAG_(RERANKER|EMBEDDER)|JUDGE_ENTAILMENT_MODEL|TRAIN_MODEL|TRAIN_PYTHON|MODEL_PRESETS)$/;
const asText = (key: string, value: unknown): string =>
  MAY_BE_PATH.test(key) && typeof value === "string" && existsSync(value) ? resolve(value) : String(value ?? "");

/** Postbag's own services get the settings that they use through their environment. */
function ownService(name: string, { settings }: Launch, uses: RegExp, overrides: Partial<Settings> = {}): Command {
  const used = Object.entries({ ...settings, ...overrides }).filter(
    ([key]) => /^(POSTBAG_(HOME|LOG_LEVEL|SHUTDOWN_SECONDS)|DATABASE_URL)$/.test(key) || uses.test(key),
  );
  // A service would inherit these too, but the secrets' files have been read, and one health port cannot serve all.
  const withheld = ["POSTBAG_HEALTH_PORT", ...SECRETS.map((name) => `${name}_FILE`)].map((key) => [key, ""]);
  const env = Object.fromEntries([...used.sort().map(([key, value]) => [key, asText(key, value)]), ...withheld]);
  return { program: process.execPath, args: [packagePath("dist/cli/main.js"), "serve", name], env };
}

/** What Postbag's own services print once they work. */
export const READY_LINE = "Ready.";
const OWN_READY = /^Ready\.$/m;

export const SERVICES: Record<ServiceName, Service> = {
  search: {
    isLocal: ({ MEILI_URL }) => !MEILI_URL,
    address: (port, keys) => ({ MEILI_URL: `http://${LOOPBACK}:${port}`, MEILI_KEY: keys.search }),
    ready: "/health",
    async command(launch) {
      const path = await program(launch, "meilisearch");
      // Meilisearch cannot open the data of another version. After an upgrade the index is rebuilt from the database.
      const version = execFileSync(path, ["--version"], { encoding: "utf8" }).match(/[\d.]+/)?.[0];
      const folder = join(launch.settings.POSTBAG_HOME, "search");
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      // No deletion would reach the index of another version.
      for (const name of readdirSync(folder).filter((name) => /^[\d.]+$/.test(name) && name !== version))
        rmSync(join(folder, name), { recursive: true, force: true });
      const args = ["--no-analytics", "--env", "production", "--log-level", "WARN", "--max-indexing-memory", "256Mb"];
      args.push("--http-addr", `${LOOPBACK}:${launch.port}`);
      args.push("--db-path", join(folder, `${version}`), "--dump-dir", join(folder, "dumps"));
      return { program: path, args, env: { MEILI_MASTER_KEY: launch.keys.search } };
    },
  },
  queue: {
    isLocal: ({ REDIS_URL }) => !REDIS_URL,
    address: (port, keys) => ({ REDIS_URL: `redis://:${keys.queue}@${LOOPBACK}:${port}` }),
    ready: /Ready to accept connections/,
    async command(launch) {
      const config = join(launch.settings.POSTBAG_HOME, "queue.conf");
      // Nothing is saved, because all of it can be rebuilt from the database.
      const lines = `requirepass ${launch.keys.queue}\nsave ""\nmaxmemory-policy noeviction\n`;
      writeFileSync(config, lines, { mode: 0o600 });
      const args = [config, "--bind", LOOPBACK, "--port", `${launch.port}`];
      return { program: await program(launch, "valkey-server"), args };
    },
  },
  model: {
    isLocal: ({ MODEL_URL }) => !MODEL_URL,
    address: (port, keys, { POSTBAG_HOME }) => ({
      MODEL_URL: `http://${LOOPBACK}:${port}`,
      MODEL_API_KEY: keys.model,
      MODEL_PRESETS: join(POSTBAG_HOME, PRESETS_FILE),
    }),
    async ready(port, keys) {
      const base = await baseInRouter({ url: `http://${LOOPBACK}:${port}`, key: keys.model }).catch(() => undefined);
      return base?.status.failed ? "failed" : base?.status.value === "loaded";
    },
    async command(launch) {
      const { llamaCppCommand } = await import("./llama-cpp.ts");
      const { args, env, ...command } = await llamaCppCommand(launch.settings, launch.progress);
      args.push("--host", LOOPBACK, "--port", `${launch.port}`);
      return { ...command, args, env: { ...env, LLAMA_API_KEY: launch.keys.model } };
    },
  },
  worker: {
    isLocal: () => true,
    ready: OWN_READY,
    async command(launch) {
      const uses =
        /^((MEILI|REDIS|HF|S3|MICROSOFT|GOOGLE)_|POSTBAG_(SECRET_KEY|CACHE|THREADS|EMBED|ORIGINALS|OCR|SOURCE))/;
      return ownService("worker", launch, uses);
    },
  },
  trainer: {
    isLocal: () => true,
    ready: OWN_READY,
    async command(launch) {
      const { TRAIN_MODEL, POSTBAG_MODEL = "" } = launch.settings;
      const uses =
        /^((MEILI|REDIS|MODEL|TEACHER|JUDGE|TRAIN|HF|CHECKUP|REFERENCE)_|POSTBAG_(?!API_URL|SERVICE_TOKEN|HOST|PORT|CORS|CHAT|TOKEN))/;
      // POSTBAG_MODEL is also the model's name, and so must stay as it was typed.
      return ownService("trainer", launch, uses, {
        TRAIN_MODEL: TRAIN_MODEL ?? (existsSync(POSTBAG_MODEL) ? POSTBAG_MODEL : undefined),
      });
    },
  },
  api: {
    isLocal: ({ POSTBAG_API_URL }) => !POSTBAG_API_URL,
    address(port, keys, { POSTBAG_HOST, POSTBAG_SERVICE_TOKEN }) {
      const host = POSTBAG_HOST.replace(/^(0\.0\.0\.0|::)$/, LOOPBACK).replace(/.*:.*/, "[$&]");
      return { POSTBAG_API_URL: `http://${host}:${port}`, POSTBAG_SERVICE_TOKEN: POSTBAG_SERVICE_TOKEN ?? keys.bots };
    },
    ready: OWN_READY,
    async command(launch) {
      const token = launch.settings.POSTBAG_SERVICE_TOKEN ?? launch.keys.bots;
      const overrides = { POSTBAG_PORT: launch.port, POSTBAG_SERVICE_TOKEN: token, POSTBAG_API_URL: undefined };
      const uses = /^((MEILI|REDIS|MODEL|HF|S3|MICROSOFT|GOOGLE|OIDC|SCIM)_|POSTBAG_(?!TOKEN)|TRAIN_PRESET)/;
      return ownService("api", launch, uses, overrides);
    },
  },
  ...byPlatform(
    (name): Service => ({
      isLocal: (settings) => isSetUp(name, settings),
      ready: OWN_READY,
      async command(launch) {
        const uses = new RegExp(`^(${name.toUpperCase()}_|POSTBAG_(HOST|API_URL|SERVICE_TOKEN|DEADLINE_SECONDS))`);
        return ownService(name, launch, uses);
      },
    }),
  ),
};
