import { once } from "node:events";
import express from "express";

export const NEVER = Symbol("the model never replies");

/** An OpenAI-compatible server that gives the replies it is told to, and then keeps giving the last. */
export async function startScriptedModel() {
  let replies = [{ answer: "I don't know", sources: [] }];
  const model = {
    requests: [],
    abandoned: 0,
    down: false,
    script(...given) {
      replies = given;
      model.requests.length = 0;
    },
    /** All that the last request showed after the prompt's fixed part. */
    lastPrompt: () => model.requests.at(-1).messages.findLast(({ role }) => role === "user").content,
  };

  const app = express().use(express.json({ limit: "1mb" }));
  app.use((request, _response, next) => (model.down ? request.socket.destroy() : next()));
  app.get("/v1/models", (_request, response) => response.json({ data: [{ id: "scripted" }, { id: "other" }] }));
  app.post("/v1/chat/completions", (request, response) => {
    model.requests.push(request.body);
    const reply = replies.length > 1 ? replies.shift() : replies[0];
    if (reply === NEVER) return response.on("close", () => model.abandoned++);
    const content = typeof reply === "string" ? reply : JSON.stringify(reply);
    response.json({ choices: [{ message: { content } }], usage: { prompt_tokens: 500, completion_tokens: 10 } });
  });
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => server.close().closeAllConnections();
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}`, stop });
}
