// llama.cpp's server in router mode. Each adapter is a section of its presets file and gets a process of its own, so
// no two share a prompt cache, and people's questions never queue behind a run's.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { withLock } from "../../core/lock.ts";
import { type ModelServer, NO_THINKING, servedModels } from "../client.ts";
import { GarbledReply } from "../failures.ts";
import { toolsField } from "../tool-calls.ts";
import { type AdapterHost, callServer, type Sample, type SampleRequest, Tokens } from "./host.ts";

const BASE = "base";
const MAX_DRAWS = 8;

const Listing = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      status: z.object({ value: z.string(), failed: z.boolean().optional() }),
      meta: z.object({ size: z.number(), n_params: z.number() }).optional(),
    }),
  ),
});

const Prompt = z.object({ prompt: z.string() });

const Completion = Tokens.extend({
  content: z.string(),
  completion_probabilities: z.array(z.object({ id: z.number(), logprob: z.number().nullable() })).default([]),
});

/** A character that is split over several tokens has a log-probability only for its last token. */
function sampleOf({ content, tokens, completion_probabilities: entries }: z.output<typeof Completion>): Sample {
  const logprobs = tokens.map((token) => (entries[0]?.id === token ? (entries.shift()?.logprob ?? null) : null));
  return { text: content, tokens, logprobs };
}

const sectionsOf = (path: string): string[] => (existsSync(path) ? readFileSync(path, "utf8").split(/^(?=\[)/m) : []);
const isNamed = (section: string, name: string): boolean => section.startsWith(`[${name}]`);

/** Replaces the sections of these names. An empty one is removed. The caller holds the file's lock. */
function editPresets(path: string, changes: Record<string, string>): void {
  const kept = sectionsOf(path).filter((section) => !Object.keys(changes).some((name) => isNamed(section, name)));
  const added = Object.entries(changes).flatMap(([name, lines]) => (lines ? [`[${name}]\n${lines}`] : []));
  writeFileSync(`${path}.new`, [...kept, ...added].map((section) => `${section.trim()}\n`).join(""), { flush: true });
  renameSync(`${path}.new`, path);
}

export const presetBase = (path: string, gguf: string): Promise<void> =>
  withLock(path, async () => editPresets(path, { "*": `model = ${gguf}`, [BASE]: "load-on-startup = true" }));

export async function baseInRouter(server: ModelServer): Promise<z.output<typeof Listing>["data"][number] | undefined> {
  return (await callServer(server, "/v1/models", Listing)).data.find(({ id }) => id === BASE);
}

/** The router runs in the folder of `presets`, which holds the adapters' folder too. */
export function llamaCppHost(server: ModelServer, presets: string): AdapterHost {
  /** Reloads must not overlap: one that waits for a model to stop goes on to drop what a later one has added. */
  const setSection = (model: string, lines: string): Promise<void> =>
    withLock(presets, async () => {
      editPresets(presets, { [model]: lines });
      await callServer(server, "/models?reload=1", z.unknown());
    });

  /** The presets are read too, because the router still lists a model that it is stopping. */
  const isLoaded = async (model: string): Promise<boolean> =>
    (await servedModels(server)).includes(model) && sectionsOf(presets).some((section) => isNamed(section, model));

  async function tokenize(...[model, input]: Parameters<AdapterHost["tokenize"]>): Promise<number[]> {
    const isText = typeof input === "string";
    const content = isText
      ? input
      : (
          await callServer(server, "/apply-template", Prompt, {
            model,
            messages: input.messages,
            ...toolsField(input.tools),
            ...NO_THINKING,
          })
        ).prompt;
    return (await callServer(server, "/tokenize", Tokens, { model, content, add_special: !isText })).tokens;
  }

  /** Sampling without a schema may give bytes that are not text. Such a sample is drawn again with the next seed. */
  async function sample(model: string, request: SampleRequest, draw = 1): Promise<Sample> {
    const { prompt, maxTokens, seed, signal } = request;
    const sampling = { samplers: ["temperature"], temperature: 1, seed, n_predict: maxTokens };
    const body = { model, prompt, ...sampling, n_probs: 1, return_tokens: true, cache_prompt: true };
    try {
      return sampleOf(await callServer(server, "/completion", Completion, body, signal));
    } catch (error) {
      if (!(error instanceof GarbledReply) || draw === MAX_DRAWS) throw error;
      return sample(model, { ...request, seed: seed + 1 }, draw + 1);
    }
  }

  return {
    // The server's one slot has the group's prompt cached. A second slot would encode that prompt again.
    parallel: 1,
    baseAlias: BASE,
    tokenize,
    async bytesPerWeight() {
      await tokenize(BASE, "");
      const meta = (await baseInRouter(server))?.meta;
      return meta ? meta.size / meta.n_params : 0;
    },
    async load(model, folder) {
      if (await isLoaded(model)) return;
      await setSection(model, `lora = adapters/${folder}/adapter.gguf`);
      // The router starts a model at its first request, so make one now, before a person's question has to wait for it.
      await tokenize(model, "").catch(async (error) => {
        await setSection(model, "");
        throw error;
      });
    },
    unload: (model) => setSection(model, ""),
    loaded: () => servedModels(server),
    sample,
  };
}
