import { once } from "node:events";
import express from "express";
import { expect, onTestFinished, test } from "vitest";
import { chatModel, connectModel, parametersInName } from "../../models/client.ts";
import { ModelDown } from "../../models/failures.ts";
import { vllmHost } from "../../models/hosts/vllm.ts";
import { BASE_MODEL, startVllm } from "../stand-ins/vllm.ts";

const { signal } = new AbortController();
const schema = { type: "object", properties: { answer: { type: "string", maxLength: 200 } } };
const messages = [{ role: "user", content: "What did I order?" }];
const request = { messages, schema, maxTokens: 50, signal };

async function serverThat(handle) {
  const listener = express().use(express.json(), handle).listen(0, "127.0.0.1");
  await once(listener, "listening");
  onTestFinished(() => listener.close().closeAllConnections());
  return { url: `http://127.0.0.1:${listener.address().port}` };
}

test("vLLM is given every sampling value, no room to think, and a schema that allows escapes", async () => {
  const vllm = await startVllm(() => ({ answer: '27" monitor', sources: [] }), 1);
  onTestFinished(vllm.stop);
  const server = { url: vllm.settings.MODEL_URL };
  expect((await (await connectModel(server)).complete(request)).text).toBe('{"answer":"27\\" monitor","sources":[]}');
  const host = vllmHost(server, [], "");
  await host.sample(BASE_MODEL, {
    prompt: await host.tokenize(BASE_MODEL, { messages }),
    maxTokens: 50,
    count: 1,
    seed: 1,
    signal,
  });
  expect(vllm.violations).toEqual([]);

  await chatModel({ ...server, kind: "openai" }, BASE_MODEL).complete(request);
  expect(vllm.violations).toEqual(["sampling from generation_config.json", "thinking"]);
});

test("a server that has only OpenAI's API is sent only OpenAI's fields", async () => {
  let sent;
  const server = await serverThat(({ body }, response) => {
    sent = body;
    response.json({ data: [{ id: "m", owned_by: "system" }], choices: [{ message: { content: "{}" } }] });
  });
  await (await connectModel(server)).complete(request);
  expect(Object.keys(sent).sort()).toEqual(["max_tokens", "messages", "model", "response_format", "temperature"]);
});

test.each([
  [200, "html", "<!DOCTYPE html><title>Sign in, quillon</title>", /sent a web page/],
  [502, "html", "<html><body>Bad gateway, quillon</body></html>", /502.*with a web page/],
  [200, "json", "quillon {", /not in the form/],
  [200, "json", "null", /not in the form/],
  [200, "json", '{"choices":[],"data":"quillon"}', /not in the form/],
  [200, "json", '{"choices":[{"text":"quillon"}]}', /not in the form/],
  [200, "text", "quillon", /not in the form/],
  [200, "json", "", /not in the form/],
])(
  "a server that answers %i with the %s %j is named as the fault, and not quoted",
  async (status, type, body, message) => {
    const server = await serverThat((_, response) => response.status(status).type(type).send(body));
    const calls = [
      connectModel(server),
      chatModel(server, "m").complete(request),
      vllmHost(server, [], "").tokenize("m", ""),
    ];
    for (const error of await Promise.all(calls.map((call) => call.catch((error) => error)))) {
      expect(error).toBeInstanceOf(ModelDown);
      expect(error.message).toMatch(message);
      expect(error.message).not.toContain("quillon");
    }
  },
);

test.each([
  ["Qwen/Qwen2.5-14B-Instruct", 14e9],
  ["Qwen/Qwen2.5-1.5B-Instruct-GGUF", 1.5e9],
  ["Qwen/Qwen3-30B-A3B", 30e9],
  ["Qwen/Qwen2.5-7B-Instruct-1M", 7e9],
  ["HuggingFaceTB/SmolLM2-360M-Instruct", 360e6],
  ["/srv/2b/qwen2.5-7b-instruct-q4_k_m.gguf", 7e9],
  ["qwen2.5:0.5b", 0.5e9],
  ["hosted-model-1m", undefined],
  ["glm-4-9b-chat-1m", 9e9],
  ["corp/base-model", undefined],
])("%s has %d parameters", (name, parameters) => {
  expect(parametersInName(name)).toBe(parameters);
});
