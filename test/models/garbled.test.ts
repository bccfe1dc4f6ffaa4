import { once } from "node:events";
import express from "express";
import { afterAll, beforeAll, expect, test } from "vitest";
import { chatModel } from "../../models/client.ts";
import { ModelDown } from "../../models/failures.ts";
import { llamaCppHost } from "../../models/hosts/llama-cpp.ts";

/** What llama.cpp answers when a reply has a stray byte. */
const GARBLED = {
  error: { code: 500, message: 'Failed to parse input at pos 0: {"answer":"quillon \ufffd', type: "server_error" },
};
const BUSY = { error: { code: 503, message: "Loading model", type: "unavailable_error" } };
const { signal } = new AbortController();

let listener;
let server;
let failureFor;
let seeds;
beforeAll(async () => {
  const app = express().use(express.json());
  app.post(["/completion", "/v1/chat/completions"], ({ body: { seed, n_cmpl = 1 } }, response) => {
    seeds.push(seed);
    const own = Array.from({ length: n_cmpl }, (_, place) => seed + place);
    const failure = own.map(failureFor).find(Boolean);
    const replies = own.map((id) => ({ content: "ok", tokens: [id], completion_probabilities: [{ id, logprob: -1 }] }));
    if (failure) response.status(failure.error.code).json(failure);
    else response.json(n_cmpl > 1 ? replies : replies[0]);
  });
  app.get("/props", (_, response) => response.json({ total_slots: 3 }));
  listener = app.listen(0, "127.0.0.1");
  await once(listener, "listening");
  server = { url: `http://127.0.0.1:${listener.address().port}` };
});
afterAll(() => listener.close().closeAllConnections());

function sampleWith(failure, count = 1) {
  [failureFor, seeds] = [failure, []];
  return llamaCppHost(server, "").sample("base", { prompt: [1], maxTokens: 5, count, seed: 40, signal });
}

test("a sample that is not text is drawn again with another seed", async () => {
  expect(await sampleWith((seed) => seed < 42 && GARBLED)).toEqual([{ text: "ok", tokens: [42], logprobs: [-1] }]);
  expect(seeds).toEqual([40, 41, 42]);
});

test("a group is drawn in as many requests as the slots need, and keeps its size when a reply is garbled", async () => {
  const tokensOf = (samples) => samples.flatMap(({ tokens }) => tokens);
  expect([tokensOf(await sampleWith(() => false, 5)), seeds]).toEqual([
    [40, 41, 42, 43, 44],
    [40, 43],
  ]);
  expect(tokensOf(await sampleWith((seed) => seed === 41 && GARBLED, 3))).toEqual([43, 44, 45]);
});

test("any other failure is passed on at once", async () => {
  await expect(sampleWith(() => BUSY)).rejects.toThrow("Loading model");
  expect(seeds).toEqual([40]);
});

test("a model that writes nothing but garbage ends in an error that does not quote it", async () => {
  const sampled = await sampleWith(() => GARBLED).catch((error) => error);
  expect(seeds).toHaveLength(8);
  const request = { messages: [], schema: {}, maxTokens: 5, signal };
  const answered = await chatModel(server, "base")
    .complete(request)
    .catch((error) => error);
  for (const error of [sampled, answered]) {
    expect(error).toBeInstanceOf(ModelDown);
    expect(error.message).toBe("The model wrote a reply that its server could not read.");
  }
});

test("no request uses a connection again, since the router closes some without saying so", async () => {
  let connections = 0;
  listener.on("connection", () => connections++);
  await sampleWith((seed) => seed < 44 && GARBLED);
  expect([seeds.length, connections]).toEqual([5, 5]);
});
