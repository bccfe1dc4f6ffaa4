// llama.cpp's server in router mode. Each adapter is a section of its presets file and gets a process of its own, so
// no two share a prompt cache, and people's questions never queue behind a run's.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { withLock } from "../../core/lock.ts";
import { type ModelServer, NO_THINKING, servedModels } from "../client.ts";
import { GarbledReply } from "../failures.ts";
import { toolsField } from "../tool-calls.ts";
import { type AdapterHost, callServer, type Sample, type SampleRequest, Tokens } from "./host.ts";

const BASE = "base";
const MAX_DRAWS = 8;
/** One slot keeps the prompt's fixed part cached. On a CPU a second question at once would only slow the first. */
const FOR_ANSWERING = "parallel = 1";
/** A group's replies are written side by side, in slots that share their prompt's cache. */
const FOR_SAMPLING = "parallel = 8\nkv-unified = true";

const Listing = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      status: z.object({ value: z.string(), failed: z.boolean().optional() }),
      meta: z.object({ size: z.number(), n_params: z.number() }).optional(),
    }),
  ),
});

const Props = z.object({ total_slots: z.number() });
const Prompt = z.object({ prompt: z.string() });

const Completion = Tokens.extend({
  content: z.string(),
  completion_probabilities: z.array(z.object({ id: z.number(), logprob: z.number().nullable() })).default([]),
});

const Completions = z.union([Completion, z.array(Completion)]);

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
  withLock(path, async () =>
    editPresets(path, { "*": `model = ${gguf}\n${FOR_ANSWERING}`, [BASE]: "load-on-startup = true" }),
  );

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

  const slotsOf = async (model: string): Promise<number> =>
    (await callServer(server, `/props?model=${encodeURIComponent(model)}`, Props)).total_slots;

  /** Sampling without a schema may give bytes that are not text. Those replies are drawn again with other seeds. */
  async function sample(model: string, request: SampleRequest, draw = 1): Promise<Sample[]> {
    const { prompt, maxTokens, count, seed, logprobs = true, signal } = request;
    // Each reply takes a slot and the next seed. One that is garbled fails its whole request, so those then go singly.
    const n_cmpl = count === 1 || draw > 1 ? 1 : Math.min(count, await slotsOf(model));
    const rest = seed + n_cmpl;
    const sampling = { samplers: ["temperature"], temperature: 1, seed, n_predict: maxTokens, n_cmpl };
    const body = {
      model,
      prompt,
      ...sampling,
      n_probs: Number(logprobs),
      return_tokens: true,
      cache_prompt: true,
      id_slot: 0,
    };
    try {
      const samples = [await callServer(server, "/completion", Completions, body, signal)].flat().map(sampleOf);
      if (n_cmpl === count) return samples;
      return [...samples, ...(await sample(model, { ...request, count: count - n_cmpl, seed: rest }))];
    } catch (error) {
      if (!(error instanceof GarbledReply) || draw === MAX_DRAWS) throw error;
      return sample(model, { ...request, seed: rest }, draw + 1);
    }
  }

  return {
    // The server has one group's prompt cached, which another group's would push out.
    parallel: 1,
    baseAlias: BASE,
    tokenize,
    async bytesPerWeight() {
      await tokenize(BASE, "");
      const meta = (await baseInRouter(server))?.meta;
      return meta ? meta.size / meta.n_params : 0;
    },
    async load(model, folder, { forSampling }) {
      if (await isLoaded(model)) return;
      await setSection(model, `lora = adapters/${folder}/adapter.gguf\n${forSampling ? FOR_SAMPLING : ""}`);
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
