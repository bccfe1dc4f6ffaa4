import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { type Database, installName, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import type { Settings } from "../core/settings.ts";
import type { Registry } from "../core/training-schemas.ts";
import { type ChatModel, chatModel, connectModel, type ModelServer, servedModels } from "./client.ts";
import type { AdapterHost } from "./hosts/host.ts";
import { llamaCppHost } from "./hosts/llama-cpp.ts";
import { vllmHost } from "./hosts/vllm.ts";
import { BASE, type Fit, readRegistry, recordPromotion, servableAdapter, undoPromotion } from "./registry.ts";

/** Questions that come this close together share one look at what the model server has. */
const CHECKED_FOR_MS = 1000;

export const adaptersFolder = (home: string): string => join(home, "adapters");

/** The base model and its adapters, on one install's model server. */
export class Models {
  readonly host: AdapterHost;
  private readonly db: Database;
  private readonly server: ModelServer;
  private readonly baseName: string | undefined;
  private readonly isMerged: boolean;
  private readonly promptVersion: string;
  private readonly checked = new LRUCache<string, ChatModel>({
    max: 2,
    ttl: CHECKED_FOR_MS,
    ignoreFetchAbort: true,
    fetchMethod: (name) => (name === BASE ? this.base() : this.adapter(name)),
  });

  constructor(db: Database, settings: Settings & { MODEL_URL: string }, promptVersion: string) {
    const { MODEL_URL, MODEL_API_KEY, MODEL_PRESETS, MODEL_REPLICAS, MODEL_ADAPTERS_PATH } = settings;
    this.db = db;
    this.server = { url: MODEL_URL, key: MODEL_API_KEY };
    this.baseName = settings.POSTBAG_MODEL;
    this.isMerged = settings.POSTBAG_MODEL_MERGED;
    this.promptVersion = promptVersion;
    this.host = MODEL_PRESETS
      ? llamaCppHost(this.server, MODEL_PRESETS)
      : vllmHost(this.server, MODEL_REPLICAS, MODEL_ADAPTERS_PATH ?? adaptersFolder(settings.POSTBAG_HOME));
  }

  async base(): Promise<ChatModel> {
    const [{ baseAlias }, trained] = [this.host, this.isMerged];
    if (!baseAlias || !(await servedModels(this.server)).includes(baseAlias))
      return { ...(await connectModel(this.server, this.baseName)), trained };
    return { ...chatModel(this.server, baseAlias), name: this.baseName ?? baseAlias, trained };
  }

  async fit(): Promise<Fit & { baseModel: string }> {
    return { baseModel: this.baseName ?? (await this.base()).name, promptVersion: this.promptVersion };
  }

  async registry(): Promise<Registry> {
    return readRegistry(this.db, await this.fit());
  }

  /** Installs that share a server would otherwise share the name of their first adapter. */
  async servedName(adapter: string): Promise<string> {
    return `${await installName(this.db)}-${adapter}`;
  }

  /** An adapter or a run's checkpoint, by the name of its folder. It is loaded again if the server has lost it. */
  async adapter(name: string, { everywhere = false } = {}): Promise<ChatModel> {
    const served = await this.servedName(name);
    const load = (): Promise<void> => this.host.load(served, name, { everywhere });
    const { complete } = chatModel(this.server, served);
    await load();
    return {
      name,
      trained: true,
      complete: (request) =>
        complete(request).catch(async () => {
          request.signal.throwIfAborted();
          await load();
          return complete(request);
        }),
    };
  }

  /** The live model, or else "base", an adapter, or any other model that the server has. */
  async open(name?: string): Promise<ChatModel> {
    if (name === BASE || (name !== undefined && name === this.baseName)) return this.base();
    const registry = await this.registry();
    if (name === undefined) return this.checked.forceFetch(registry.live);
    if (!registry.adapters.some((adapter) => adapter.name === name)) return connectModel(this.server, name);
    return this.adapter(servableAdapter(registry, name).name);
  }

  /** Loads it on every replica first, so that no question finds it missing. `force` overrules the gate. */
  async promote(name: string, { force = false } = {}): Promise<void> {
    const registry = await this.registry();
    if (name === registry.live) return;
    if (name !== BASE) {
      const { state, reason } = servableAdapter(registry, name);
      if (state === "refused" && !force) {
        const cure = `\`postbag models promote ${name} --force\` overrules that.`;
        throw new PostbagError("conflict", `${name} has not passed the gate: ${reason}. ${cure}`);
      }
      await this.adapter(name, { everywhere: true });
    }
    await recordPromotion(this.db, name);
  }

  /** Returns the model that is now live. The next question loads it. */
  async rollBack(): Promise<string> {
    const fit = await this.fit();
    return transact(this.db, (db) => undoPromotion(db, fit));
  }

  async unload(adapter: string): Promise<void> {
    await this.host.unload(await this.servedName(adapter));
  }

  async loadedAdapters(): Promise<string[]> {
    const prefix = await this.servedName("");
    return (await this.host.loaded()).flatMap((name) => (name.startsWith(prefix) ? [name.slice(prefix.length)] : []));
  }
}
