import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import express from "express";
import { faultIn, messageOf } from "./model.ts";

export const BASE_MODEL = "corp/base-model";
export const END_TOKEN = 2;

const bytesOf = (text) => [...Buffer.from(text)];
const CONTEXT_TOKENS = 32_768;

/** A message as the model writes it, with its calls in the Hermes form. */
const written = ({ content, tool_calls = [] }) =>
  (content ?? "") +
  tool_calls
    .map(({ function: call }) => `<tool_call>\n{"name": "${call.name}", "arguments": ${call.arguments}}\n</tool_call>`)
    .join("");
/** It names the tools and leaves their schemas out, since a byte is a token here. */
const template = ({ messages, tools = [] }) =>
  `${tools.map((tool) => tool.function.name)}\x02${messages.map((message) => `${message.role}:${written(message)}\x02`).join("")}assistant:`;

/** vLLM takes these from the model's generation_config.json where a request leaves them out, also at temperature 0. */
const inheritsSampling = (body) =>
  ["temperature", "top_p", "top_k", "min_p", "repetition_penalty"].some((name) => body[name] === undefined);
/** As Qwen3's chat template decides it. */
const thinks = (body) => body.chat_template_kwargs?.enable_thinking !== false;
/** xgrammar compiles a string with `maxLength` to one without quotes or backslashes. */
const forbidsEscapes = (body) => /"maxLength":\d/.test(JSON.stringify(body.response_format ?? {}));

async function listen(app) {
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}

/**
 * vLLM replicas behind a round-robin balancer. A token is a byte. Each replica has only the adapters that were loaded
 * into it. `policy({model, prompt, seed})` scripts the replies; `seed` is undefined in serving.
 */
export async function startVllm(policy, count = 2) {
  const vllm = { policy, replicas: [], violations: [], answeredBy: [] };

  function replica(state) {
    const app = express().use(express.json({ limit: "5mb" }));
    const refuse = (response, status, message) => response.status(status).json({ error: { message } });
    app.use((request, _response, next) => (state.down ? request.socket.destroy() : next()));
    app.get("/v1/models", (_request, response) =>
      response.json({
        data: [BASE_MODEL, ...state.adapters].map((id) => ({ id, owned_by: "vllm", max_model_len: CONTEXT_TOKENS })),
      }),
    );
    app.post("/v1/load_lora_adapter", ({ body: { lora_name, lora_path } }, response) => {
      if (state.adapters.has(lora_name)) return refuse(response, 400, "already loaded");
      const files = ["adapter_config.json", "adapter_model.safetensors"];
      if (!files.every((file) => existsSync(join(lora_path, file)))) return refuse(response, 404, "no adapter found");
      state.adapters.add(lora_name);
      response.type("text").send("Success");
    });
    app.post("/v1/unload_lora_adapter", ({ body }, response) =>
      state.adapters.delete(body.lora_name)
        ? response.type("text").send("Success")
        : refuse(response, 404, "not loaded"),
    );
    app.use(({ body: { model } }, response, next) =>
      model === BASE_MODEL || state.adapters.has(model) ? next() : refuse(response, 404, `no model ${model}`),
    );
    app.use(({ path, body }, _response, next) => {
      if (path.endsWith("completions") && inheritsSampling(body))
        vllm.violations.push("sampling from generation_config.json");
      if (body.messages && thinks(body)) vllm.violations.push("thinking");
      next();
    });
    app.post("/tokenize", ({ body }, response) => response.json({ tokens: bytesOf(body.prompt ?? template(body)) }));
    app.post("/v1/completions", async ({ body }, response) => {
      const { model, prompt, seed, temperature, top_p, top_k, repetition_penalty, return_token_ids, response_format } =
        body;
      state.samples++;
      if (temperature !== 1 || top_p !== 1 || top_k > 0 || repetition_penalty !== 1 || response_format)
        vllm.violations.push("constrained sampling");
      const choices = [];
      for (let place = 0; place < (body.n ?? 1); place++) {
        const asked = { model, prompt: Buffer.from(prompt).toString(), seed: seed + place };
        const text = written(messageOf(await vllm.policy(asked)));
        const tokens = [...bytesOf(text), END_TOKEN];
        const logprobs = { token_logprobs: tokens.map(() => null) };
        choices.push({ text, logprobs, token_ids: return_token_ids ? tokens : null });
      }
      response.json({ choices });
    });
    app.post("/v1/chat/completions", async ({ body }, response) => {
      const { model } = body;
      if (faultIn(body)) return refuse(response, 400, faultIn(body));
      vllm.answeredBy.push(model);
      const message = messageOf(await vllm.policy({ model, prompt: template(body) }), body);
      if (forbidsEscapes(body)) message.content = message.content.replace(/\\./g, "");
      if (thinks(body)) message.content = `<think>${message.content}`;
      response.json({ choices: [{ message }] });
    });
    return app;
  }

  for (let made = 0; made < count; made++) {
    const state = { adapters: new Set(), down: false, samples: 0 };
    const app = replica(state);
    vllm.replicas.push(Object.assign(state, { app }, await listen(app)));
  }
  let turn = 0;
  const balancer = await listen(
    express().use((request, response) => {
      const up = vllm.replicas.filter(({ down }) => !down);
      return up.length ? up[turn++ % up.length].app(request, response) : request.socket.destroy();
    }),
  );
  return Object.assign(vllm, {
    settings: { MODEL_URL: balancer.url, MODEL_REPLICAS: vllm.replicas.map(({ url }) => url).join() },
    stop: () => [balancer, ...vllm.replicas].map(({ stop }) => stop()),
  });
}
