import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { type Database, installName, transact } from "../core/database.ts";
import { PostbagError } from "../core/errors.ts";
import type { Settings } from "../core/settings.ts";
import type { Registry } from "../core/training-schemas.ts";
import {
  type ChatModel,
  chatModel,
  chooseModel,
  connectModel,
  listModels,
  type ModelServer,
  parametersInName,
} from "./client.ts";
import type { AdapterHost, LoadOptions } from "./hosts/host.ts";
import { llamaCppHost } from "./hosts/llama-cpp.ts";
import { hostWithoutAdapters } from "./hosts/none.ts";
import { vllmHost } from "./hosts/vllm.ts";
import { isLeased, leased } from "./lease.ts";
import { loadPrompt } from "./prompts.ts";
import { BASE, promptVersionOf, readRegistry, recordPromotion, servableAdapter, undoPromotion } from "./registry.ts";
import { installStarter, STARTER } from "./starter.ts";

/** Questions that come within this time of each other share one listing of the server's models. */
const CHECKED_FOR_MS = 1000;

export const adaptersFolder = (home: string): string => join(home, "adapters");

function adapterHost(server: ModelServer, settings: Settings): AdapterHost {
  const { MODEL_SERVER, MODEL_PRESETS, MODEL_REPLICAS, MODEL_ADAPTERS_PATH, POSTBAG_HOME } = settings;
  if (MODEL_PRESETS) return llamaCppHost(server, MODEL_PRESETS);
  if (MODEL_SERVER === "llama.cpp") return hostWithoutAdapters("run it in router mode, and set MODEL_PRESETS");
  if (MODEL_SERVER === "openai") return hostWithoutAdapters("MODEL_SERVER is openai, and only vllm and llama.cpp can");
  return vllmHost(server, MODEL_REPLICAS, MODEL_ADAPTERS_PATH ?? adaptersFolder(POSTBAG_HOME));
}

/** The base model and its adapters, on one install's model server. */
export class Models {
  readonly host: AdapterHost;
  private readonly db: Database;
  private readonly server: ModelServer;
  private readonly folder: string;
  private readonly baseName: string | undefined;
  /** Set when an adapter has been merged into the base model's weights. */
  private readonly merged: { promptVersion: string | undefined } | undefined;
  private readonly checked = new LRUCache<string, ChatModel>({
    max: 2,
    ttl: CHECKED_FOR_MS,
    ignoreFetchAbort: true,
    fetchMethod: (name) => (name === BASE ? this.base() : this.leasedAdapter(name)),
  });

  constructor(db: Database, settings: Settings & { MODEL_URL: string }) {
    const { MODEL_URL, MODEL_API_KEY, MODEL_PRESETS, MODEL_SERVER } = settings;
    this.db = db;
    this.server = { url: MODEL_URL, key: MODEL_API_KEY, kind: MODEL_PRESETS ? "llama.cpp" : MODEL_SERVER };
    this.folder = adaptersFolder(settings.POSTBAG_HOME);
    this.baseName = settings.POSTBAG_MODEL;
    this.merged = settings.POSTBAG_MODEL_MERGED ? { promptVersion: settings.POSTBAG_MODEL_PROMPT_VERSION } : undefined;
    this.host = adapterHost(this.server, settings);
  }

  /** The server's base model, whether or not an adapter has been merged into it. */
  async bare(): Promise<ChatModel> {
    const listed = await listModels(this.server);
    const alias = listed.find(({ id }) => id === this.host.baseAlias)?.id;
    const model = chooseModel(this.server, listed, alias ?? this.baseName);
    const name = this.baseName ?? model.name;
    return { ...model, name, parameters: model.parameters ?? parametersInName(name) };
  }

  async base(): Promise<ChatModel> {
    if (!this.merged) return this.bare();
    const prompt = await loadPrompt(this.db, this.merged.promptVersion);
    if (prompt) return { ...(await this.bare()), trained: true, prompt };
    throw new PostbagError(
      "unavailable",
      "POSTBAG_MODEL_PROMPT_VERSION must name the prompt of the run that trained the merged adapter, which `postbag runs show` prints. " +
        "A model that was trained before Postbag used tool calls has to be retrained.",
    );
  }

  /** The name of the model that adapters are trained for. */
  async baseModel(): Promise<string> {
    return this.baseName ?? (await this.bare()).name;
  }

  async registry(): Promise<Registry> {
    return readRegistry(this.db, await this.baseModel());
  }

  /** An adapter's name on the server. It starts with the install's name, because several installs may share a server. */
  async servedName(adapter: string): Promise<string> {
    return `${await installName(this.db)}-${adapter}`;
  }

  async folderOf(adapter: string): Promise<string> {
    return adapter === STARTER.name ? installStarter(this.folder) : join(this.folder, adapter);
  }

  /** An adapter or a run's checkpoint, by the name of its folder. It is loaded again if the server has lost it. */
  async adapter(name: string, options: LoadOptions = {}): Promise<ChatModel> {
    const served = await this.servedName(name);
    const load = (): Promise<void> => this.host.load(served, name, options);
    // Only vLLM takes adapters without a presets file.
    const { complete } = chatModel({ ...this.server, kind: this.server.kind ?? "vllm" }, served);
    await this.folderOf(name);
    await load();
    const starter = name === STARTER.name ? STARTER : undefined;
    return {
      name,
      parameters: (await this.bare()).parameters,
      trained: true,
      prompt: starter?.prompt ?? (await loadPrompt(this.db, await promptVersionOf(this.db, name))),
      calibration: starter?.calibration,
      complete: (request) =>
        complete(request).catch(async () => {
          request.signal.throwIfAborted();
          await load();
          return complete(request);
        }),
    };
  }

  private async leasedAdapter(name: string): Promise<ChatModel> {
    return leased(await this.folderOf(name), () => this.adapter(name));
  }

  /** Without a name, the live model. A name is "base", an adapter, or any other model that the server has. */
  async open(name?: string): Promise<ChatModel> {
    if (name === BASE || (name !== undefined && name === this.baseName)) return this.base();
    const registry = await this.registry();
    if (name === undefined) return this.checked.forceFetch(registry.live);
    if (!registry.adapters.some((each) => each.name === name)) return connectModel(this.server, name);
    return this.leasedAdapter(servableAdapter(registry, name).name);
  }

  /** Loads the adapter on every replica first, so that no question finds it missing. `force` overrules the gate. */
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
  async rollBack(expected?: string): Promise<string> {
    const baseModel = await this.baseModel();
    return transact(this.db, (db) => undoPromotion(db, baseModel, expected));
  }

  async unload(adapter: string): Promise<void> {
    await this.host.unload(await this.servedName(adapter));
  }

  /** Unloads an adapter unless a process, such as `postbag eval`, has opened or asked it in the last two minutes. */
  async unloadIfIdle(adapter: string): Promise<void> {
    if (!(await isLeased(join(this.folder, adapter)))) await this.unload(adapter);
  }

  async loadedAdapters(): Promise<string[]> {
    const prefix = await this.servedName("");
    return (await this.host.loaded()).flatMap((name) => (name.startsWith(prefix) ? [name.slice(prefix.length)] : []));
  }
}
