// Wires the parts together for one command. Those that are slow to load are imported when they are needed.

import { type Database, installName } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import { openHomeDatabase } from "../core/home.ts";
import type { Progress } from "../core/log.ts";
import type { Presence } from "../core/presence.ts";
import type { Jobs } from "../core/queues.ts";
import { markSearch } from "../core/searching.ts";
import { readSettings, type Settings } from "../core/settings.ts";
import type { ServiceName } from "../deploy/local/services.ts";
import { startStack } from "../deploy/local/stack.ts";
import { SearchEngine } from "../indexer/retrieval/search/engine.ts";
import type { Archive } from "../indexer/retrieval/search/search.ts";
import type { ChatModel } from "../models/client.ts";
import { Models } from "../models/serving.ts";
import type { ModelStore } from "../models/store.ts";
import { printable } from "./output.ts";

export interface Context {
  settings: Settings;
  db: Database;
  progress: Progress;
}

export const terminalSettings = (): Settings =>
  readSettings(process.env, process.cwd(), (warning) => console.error(`postbag: ${printable(warning)}`));

export async function openContext(settings: Settings, progress: Progress): Promise<Context> {
  return { settings, progress, db: await openHomeDatabase(settings.POSTBAG_HOME, settings.DATABASE_URL) };
}

/** The same context, with these services running and their addresses in its settings. */
export async function withServices(context: Context, names: readonly ServiceName[], refresh = false): Promise<Context> {
  return { ...context, settings: await startStack(names, { ...context, refresh }) };
}

export function required<Name extends keyof Settings>(settings: Settings, name: Name): NonNullable<Settings[Name]> {
  const value = settings[name];
  if (value === undefined)
    throw new PostbagError("invalid", `${name} is not set. Set it, or let \`postbag up\` start everything.`);
  return value;
}

export async function engineOf({ settings, db }: Context): Promise<SearchEngine> {
  return new SearchEngine({
    url: required(settings, "MEILI_URL"),
    key: settings.MEILI_KEY,
    index: await installName(db),
    onSearch: () => markSearch(settings.POSTBAG_HOME),
  });
}

export async function jobsOf({ settings, db }: Context): Promise<Jobs> {
  const { connectRedis } = await import("../core/redis.ts");
  return { redis: await connectRedis(required(settings, "REDIS_URL")), prefix: await installName(db) };
}

export const presenceOf = async ({ settings, db }: Context): Promise<Presence | undefined> =>
  settings.REDIS_URL
    ? new (await import("../core/presence.ts")).Presence(settings.REDIS_URL, await installName(db))
    : undefined;

export const modelsOf = ({ settings, db }: Context): Models =>
  new Models(db, { ...settings, MODEL_URL: required(settings, "MODEL_URL") });

/** Without a name, the live model. "base" is the untrained one. */
export const modelOf = (context: Context, name?: string): Promise<ChatModel> => modelsOf(context).open(name);

/** An encoder that cannot be downloaded makes answers a little worse, which is no reason to stop. */
export async function optionalEncoder<Encoder>(
  { settings, progress }: Context,
  setting: `POSTBAG_${"RERANKER" | "EMBEDDER"}`,
  load: (store: ModelStore, name: string, threads: number) => Promise<Encoder>,
): Promise<Encoder | undefined> {
  if (settings[setting] === "off") return undefined;
  const { modelStore } = await import("../models/store.ts");
  return load(modelStore(settings, progress), settings[setting], settings.POSTBAG_THREADS).catch((error) => {
    if (!(error instanceof PostbagError && error.code === "unavailable")) throw error;
    progress.note(`${error.message} Going on without it. ${setting} takes a folder, or "off".`);
    return undefined;
  });
}

/** `searchesNow` is for a command that will search at once. */
export async function archiveOf(context: Context, { searchesNow = false } = {}): Promise<Archive> {
  const { loadReranker } = await import("../models/encoder/cross-encoder.ts");
  const { loadEmbedder } = await import("../models/encoder/embedder.ts");
  return {
    db: context.db,
    engine: await engineOf(context),
    reranker: await optionalEncoder(context, "POSTBAG_RERANKER", (...given) => loadReranker(...given, searchesNow)),
    embedder: await optionalEncoder(context, "POSTBAG_EMBEDDER", loadEmbedder),
  };
}

export const openModel = async (context: Context, name?: string): Promise<ChatModel> =>
  modelOf(await withServices(context, ["model"]), name);
