import { randomUUID } from "node:crypto";
import { once } from "node:events";
import express from "express";

export const NEVER = Symbol("the model never replies");

const callOf = ({ search, read, ...rest }) =>
  rest.call
    ? { name: rest.call, arguments: rest.with }
    : search === undefined
      ? { name: "read", arguments: { mail: read, ...rest } }
      : { name: "search", arguments: { query: search, ...rest } };

/**
 * A scripted reply as the model's message. A string is its text, and a request with a schema gets an object as JSON.
 * Otherwise `{answer, sources}` is an answer with its marks, and `{search}`, `{read}`, `{call, with}` or a list of those are calls.
 */
export function messageOf(reply, { response_format } = {}) {
  if (typeof reply === "string") return { content: reply };
  if (response_format) return { content: JSON.stringify(reply) };
  if ("answer" in reply) {
    const unmarked = reply.sources.filter((handle) => !reply.answer.includes(`[${handle}]`));
    return { content: reply.answer + unmarked.map((handle) => ` [${handle}]`).join("") };
  }
  const tool_calls = [reply]
    .flat()
    .map(callOf)
    .map(({ name, arguments: values }) => ({
      id: `call_${randomUUID()}`,
      type: "function",
      function: { name, arguments: typeof values === "string" ? values : JSON.stringify(values) },
    }));
  return { content: null, tool_calls };
}

/** What OpenAI's API and vLLM's templates refuse in a conversation with tools. */
export function faultIn({ messages, tools, tool_choice }) {
  if (tool_choice && !tools) return "'tool_choice' is only allowed when 'tools' are specified";
  let open = [];
  for (const { role, tool_calls = [], tool_call_id } of messages) {
    if (role === "tool" ? !open.includes(tool_call_id) : open.length)
      return "each tool call must be followed by its result";
    open = role === "tool" ? open.filter((id) => id !== tool_call_id) : tool_calls.map(({ id }) => id);
    if (tool_calls.some((call) => !/^\{.*\}$/s.test(call.function.arguments.trim())))
      return "arguments must be a JSON object";
  }
  return open.length ? "each tool call must be followed by its result" : undefined;
}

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
    /** As a hosted reasoning model, it refuses the fields that steer sampling. */
    reasons: false,
    /** The last message of the last request: a tool's result, or a small model's whole prompt. */
    lastPrompt: () => model.requests.at(-1).messages.at(-1).content,
  };

  const app = express().use(express.json({ limit: "1mb" }));
  app.use((request, _response, next) => (model.down ? request.socket.destroy() : next()));
  app.get("/v1/models", (_request, response) => response.json({ data: [{ id: "scripted" }, { id: "other" }] }));
  app.post("/v1/chat/completions", (request, response) => {
    model.requests.push(request.body);
    const param = model.reasons && ["temperature", "max_tokens", "logprobs"].find((name) => name in request.body);
    const message = param
      ? `Unsupported parameter: '${param}' is not supported with this model.`
      : faultIn(request.body);
    if (message) return response.status(400).json({ error: { message, param, type: "invalid_request_error" } });
    const reply = replies.length > 1 ? replies.shift() : replies[0];
    if (reply === NEVER) return response.on("close", () => model.abandoned++);
    response.json({
      choices: [{ message: messageOf(reply, request.body) }],
      usage: { prompt_tokens: 500, completion_tokens: 10 },
    });
  });
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => server.close().closeAllConnections();
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}`, stop });
}
