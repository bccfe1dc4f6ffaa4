// Runs only against a real vLLM that has the Dockerfile's flags for tool calls, and a model that can make them:
//   VLLM_URL=http://127.0.0.1:8000/v1 npx vitest run --project sqlite test/models/real-vllm
import { beforeAll, describe, expect, test } from "vitest";
import { runEpisode } from "../../agent/loop.ts";
import { TOOL_SPECS } from "../../agent/tools/tools.ts";
import { connectModel } from "../../models/client.ts";
import { vllmHost } from "../../models/hosts/vllm.ts";
import { parseToolCalls } from "../../models/tool-calls.ts";
import { archiveWith } from "../support/archive.ts";

const server = { url: process.env.VLLM_URL, key: process.env.VLLM_API_KEY };
const { signal } = new AbortController();
const WANTS_A_CALL = {
  messages: [
    { role: "system", content: "Use your tools." },
    { role: "user", content: "Search my mail for the oven deposit." },
  ],
  tools: TOOL_SPECS,
  maxTokens: 80,
  signal,
};

describe.skipIf(!server.url)("a real vLLM", { timeout: 900_000 }, () => {
  let model;
  let host;
  beforeAll(async () => {
    [model, host] = [await connectModel(server), vllmHost(server, [], "")];
  });

  test("tells its window", () => {
    expect(model.contextTokens).toBeGreaterThanOrEqual(2048);
  });

  test("returns a tool call with its id, and none where the model must answer", async () => {
    const { calls, text } = await model.complete(WANTS_A_CALL);
    expect(calls).toMatchObject([{ id: expect.any(String), name: "search" }]);
    expect([JSON.parse(calls[0].arguments).query, text]).toEqual([expect.stringMatching(/oven/i), ""]);
    const forced = await model.complete({ ...WANTS_A_CALL, mustAnswer: true });
    expect((forced.calls ?? []).filter(({ id }) => id)).toEqual([]);
  });

  test("takes an episode's messages, and gives training the very prompt that it serves", async () => {
    const box = await archiveWith({ owen: [{ subject: "Oven", text: "The deposit for the oven is $4,200." }] });
    const requests = [];
    const complete = (request) => requests.push(request) && model.complete(request);
    const agent = {
      archive: box.archive,
      model: { ...model, complete },
      limits: { deadlineSeconds: 800, maxTurns: 2 },
    };
    const history = [{ question: "Do we have an oven?", answer: "Yes." }];
    const { turns, timedOut } = await runEpisode(agent, {
      question: "How much is its deposit?",
      asker: box.asker(),
      history,
    });
    expect(timedOut).toBe(false);
    for (const [at, request] of requests.entries())
      expect(await host.tokenize(model.name, request)).toHaveLength(turns[at].promptTokens);
  });

  test("gives log-probabilities beside tools", async () => {
    const { logprobs, completionTokens } = await model.complete({ ...WANTS_A_CALL, logprobs: true });
    expect(logprobs).toHaveLength(completionTokens);
  });

  test("samples token ids, whose text training can read as a call", async () => {
    const prompt = await host.tokenize(model.name, WANTS_A_CALL);
    const names = [];
    const samples = await host.sample(model.name, { prompt, maxTokens: 80, count: 3, seed: 1, signal });
    expect(samples).toHaveLength(3);
    for (const { text, tokens, logprobs } of samples) {
      expect(logprobs).toHaveLength(tokens.length);
      names.push(...parseToolCalls(text).calls.map(({ name }) => name));
    }
    expect(names).toContain("search");
  });
});
