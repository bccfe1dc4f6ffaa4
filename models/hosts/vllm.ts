import { posix } from "node:path";
import * as z from "zod";
import { type ModelServer, NO_THINKING, servedModels, VLLM_PLAIN_SAMPLING } from "../client.ts";
import { toolsField } from "../tool-calls.ts";
import { type AdapterHost, callServer, Tokens } from "./host.ts";

const PARALLEL_EPISODES = 32;

const Choice = z.object({
  text: z.string(),
  token_ids: z.array(z.number()),
  logprobs: z.object({ token_logprobs: z.array(z.number().nullable()) }),
});
const Completion = z.object({ choices: z.array(Choice) });

/** A call to load an adapter reaches one replica, so each is called directly. `adaptersPath` is a path on the replicas. */
export function vllmHost(server: ModelServer, replicaUrls: string[], adaptersPath: string): AdapterHost {
  const replicas = replicaUrls.length ? replicaUrls.map((url) => ({ ...server, url })) : [server];
  const has = async (replica: ModelServer, model: string): Promise<boolean> =>
    (await servedModels(replica)).includes(model);

  return {
    parallel: PARALLEL_EPISODES,
    bytesPerWeight: async () => 2,
    async load(model, folder, { everywhere }) {
      const loads = replicas.map(async (replica) => {
        if (await has(replica, model)) return;
        const adapter = { lora_name: model, lora_path: posix.join(adaptersPath, folder) };
        await callServer(replica, "/v1/load_lora_adapter", z.unknown(), adapter).catch(async (error) => {
          // Another process may have loaded the adapter meanwhile.
          if (!(await has(replica, model))) throw error;
        });
      });
      // One replica that is down must not stop the others from answering.
      if (everywhere || (await Promise.allSettled(loads)).every(({ status }) => status === "rejected"))
        await Promise.all(loads);
    },
    async unload(model) {
      await Promise.allSettled(
        replicas.map((replica) => callServer(replica, "/v1/unload_lora_adapter", z.unknown(), { lora_name: model })),
      );
    },
    async loaded() {
      return [...new Set((await Promise.all(replicas.map((replica) => servedModels(replica).catch(() => [])))).flat())];
    },
    async tokenize(model, input) {
      const body =
        typeof input === "string"
          ? { prompt: input, add_special_tokens: false }
          : { messages: input.messages, ...toolsField(input.tools), add_generation_prompt: true, ...NO_THINKING };
      return (await callServer(server, "/tokenize", Tokens, { model, ...body })).tokens;
    },
    async sample(model, { prompt, maxTokens, count, seed, signal }) {
      const sampling = { temperature: 1, ...VLLM_PLAIN_SAMPLING, n: count, seed };
      const body = { model, prompt, ...sampling, max_tokens: maxTokens, logprobs: 0, return_token_ids: true };
      // A group's rollouts go to one replica, which then has their prompt cached.
      const own = replicas[prompt.reduce((sum, token) => sum + token, 0) % replicas.length] ?? server;
      const reply = await callServer(own, "/v1/completions", Completion, body, signal).catch((error) => {
        if (own === server) throw error;
        return callServer(server, "/v1/completions", Completion, body, signal);
      });
      return reply.choices.map(({ text, token_ids, logprobs }) => ({
        text,
        tokens: token_ids,
        logprobs: logprobs.token_logprobs,
      }));
    },
  };
}
