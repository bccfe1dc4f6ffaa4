// Chat completions from any server with OpenAI's API.
import { basename } from "node:path";
import type OpenAI from "openai";
import * as z from "zod";
import { PostbagError } from "../core/errors.ts";
import { MAX_DEADLINE_SECONDS } from "../core/settings/answers.ts";
import { parseReply, serverFailure } from "./failures.ts";
import { fetchWithoutTimeout } from "./http.ts";
import type { Prompt } from "./prompts.ts";
import { parseToolCalls, type ToolCall, type ToolSpec, toolsField } from "./tool-calls.ts";

const LISTING_TIMEOUT_MS = 5000;

/** A message in the form of OpenAI's API. */
export type ChatMessage =
  | { role: "system" | "user"; content: string }
  | { role: "assistant"; content: string; tool_calls?: OpenAI.ChatCompletionMessageFunctionToolCall[] }
  | { role: "tool"; content: string; tool_call_id: string };

export interface CompletionRequest {
  messages: ChatMessage[];
  tools?: ToolSpec[];
  /** The tools stay in the prompt, which keeps it cached, but none may be called. */
  mustAnswer?: boolean;
  /** A JSON schema that the server holds the reply to. Its `maxLength` limits are not enforced. */
  schema?: Record<string, unknown>;
  /** A reasoning model is not held to this. */
  maxTokens: number;
  /** Asks for the reply's tokens with their log-probabilities. */
  logprobs?: boolean;
  signal: AbortSignal;
}

export interface Completion {
  text: string;
  calls?: ToolCall[];
  promptTokens: number;
  /** The part of the prompt that the server had cached. */
  cachedTokens: number;
  completionTokens: number;
  /** True when the reply ended because it reached `maxTokens`. */
  cutOff?: boolean;
  /** Present when the request asked for them and the server gave them. */
  logprobs?: { token: string; logprob: number }[];
}

/** Platt scaling: the log-odds of a right answer are `bias + slope * logprob`. */
export interface Calibration {
  bias: number;
  slope: number;
}

export interface ChatModel {
  name: string;
  /** The base model's number of weights, where the server or the model's name tells it. */
  parameters?: number;
  /** Its context window as it is served, where the server tells it. */
  contextTokens?: number | undefined;
  /** True for a model with an adapter, which may remember other people's mail. */
  trained?: boolean;
  /** The prompt that its adapter was trained with. */
  prompt?: Prompt | undefined;
  /** The one that came with its adapter. */
  calibration?: Calibration | undefined;
  complete(request: CompletionRequest): Promise<Completion>;
}

/** Below this size a model cannot follow long instructions or many mails, and is no use as a judge or a teacher. */
const SMALL_BELOW_PARAMETERS = 2.5e9;

/** A model of unknown size is a hosted one, and so not small. */
export const isSmall = ({ parameters = Infinity }: Pick<ChatModel, "parameters">): boolean =>
  parameters < SMALL_BELOW_PARAMETERS;

/** "openai" is any server that has only OpenAI's API. */
export type ServerKind = "llama.cpp" | "vllm" | "openai";

export interface ModelServer {
  /** With or without its `/v1`. */
  url: string;
  key: string | undefined;
  /** Where this is not given, the server's list of models tells it. */
  kind?: ServerKind;
}

/** Qwen3 would otherwise spend the reply's tokens on a `<think>` block. Other chat templates ignore this. */
export const NO_THINKING = { chat_template_kwargs: { enable_thinking: false } };

/** vLLM takes any value that a request leaves out from the model's generation_config.json, so each is named. */
export const VLLM_PLAIN_SAMPLING = { top_p: 1, top_k: -1, min_p: 0, repetition_penalty: 1 };

/** The fields beyond OpenAI's API, which OpenAI's own servers refuse. */
const EXTRA_FIELDS: Record<ServerKind, object> = {
  vllm: { ...VLLM_PLAIN_SAMPLING, ...NO_THINKING },
  "llama.cpp": { repeat_penalty: 1, parallel_tool_calls: true, ...NO_THINKING },
  openai: {},
};
/** What hosted reasoning models refuse. */
const SAMPLING_FIELDS = /\b(temperature|max_tokens|(top_)?logprobs)\b/;
/** The models that have refused those, by server and name. */
const reasoningModels = new Set<string>();

const KIND_BY_OWNER: Record<string, ServerKind> = { vllm: "vllm", llamacpp: "llama.cpp" };

const ListedModel = z.object({
  id: z.string(),
  owned_by: z.string().nullish(),
  meta: z.object({ n_params: z.number().optional(), n_ctx: z.number().optional() }).nullish(),
  /** The context window, as vLLM and as OpenRouter name it. */
  max_model_len: z.number().nullish(),
  context_length: z.number().nullish(),
});
export type ListedModel = z.output<typeof ListedModel>;

const Choice = z.object({
  message: z.object({
    content: z.string().nullish(),
    tool_calls: z
      .array(z.object({ id: z.string().optional(), function: z.object({ name: z.string(), arguments: z.string() }) }))
      .nullish(),
  }),
  finish_reason: z.string().nullish(),
  logprobs: z.object({ content: z.array(z.object({ token: z.string(), logprob: z.number() })).nullish() }).nullish(),
});
const ChatReply = z.object({
  choices: z.tuple([Choice], Choice),
  usage: z
    .object({
      prompt_tokens: z.number().nullish(),
      completion_tokens: z.number().nullish(),
      prompt_tokens_details: z.object({ cached_tokens: z.number().nullish() }).nullish(),
    })
    .nullish(),
});

async function clientFor({ url, key }: ModelServer): Promise<OpenAI> {
  // Loaded only now, because most commands call no model.
  const { OpenAI } = await import("openai");
  const baseURL = new URL(url).pathname === "/" ? new URL("/v1", url).href : url;
  // Every option is named, so that no OPENAI_ variable in the environment can send mail or keys elsewhere.
  return new OpenAI({
    baseURL,
    apiKey: key ?? "none",
    organization: null,
    project: null,
    maxRetries: 0,
    fetch: fetchWithoutTimeout,
    timeout: 1000 * MAX_DEADLINE_SECONDS,
    logLevel: "off",
  });
}

/** Reads a size such as 14B or 360M out of a model's name. "1M" and "10M" are context windows. */
export function parametersInName(name: string): number | undefined {
  const [, size, unit] = basename(name).match(/(?<![a-z\d.])(\d+(?:\.\d+)?(?=b)|\d{3,}(?=m))([bm])(?![a-z\d])/i) ?? [];
  return size ? Math.round(Number(size) * (unit?.toUpperCase() === "B" ? 1e9 : 1e6)) : undefined;
}

/** vLLM's grammar for a string with `maxLength` forbids escapes, so that the model could not write `27" monitor`. */
const withoutMaxLength = (schema: Record<string, unknown>): Record<string, unknown> =>
  JSON.parse(
    JSON.stringify(schema, (key, value) => (key === "maxLength" && typeof value === "number" ? undefined : value)),
  );

export async function listModels(server: ModelServer): Promise<ListedModel[]> {
  const reply = await (await clientFor(server))
    .get("/models", { timeout: LISTING_TIMEOUT_MS })
    .catch((error) => Promise.reject(serverFailure(server, error)));
  return parseReply(server, z.object({ data: z.array(ListedModel) }), reply).data;
}

export const servedModels = async (server: ModelServer): Promise<string[]> =>
  (await listModels(server)).map(({ id }) => id);

/** llama.cpp answers under any name, so the name is checked: an answer must come from the model that it credits. */
export function chooseModel(server: ModelServer, listed: ListedModel[], wanted?: string): ChatModel {
  const model = listed.find(({ id }) => wanted === undefined || id === wanted);
  if (!model) {
    const names = listed.map(({ id }) => id);
    const offer = names.slice(0, 10).join(", ") || "none";
    throw new PostbagError("not_found", `The model server has no model "${wanted ?? ""}". It serves: ${offer}.`);
  }
  const kind = server.kind ?? KIND_BY_OWNER[model.owned_by ?? ""];
  return {
    ...chatModel({ ...server, kind }, model.id),
    parameters: model.meta?.n_params ?? parametersInName(model.id),
    contextTokens: model.meta?.n_ctx ?? model.max_model_len ?? model.context_length ?? undefined,
  };
}

/** Without `wanted`, the first model that the server lists. */
export const connectModel = async (server: ModelServer, wanted?: string): Promise<ChatModel> =>
  chooseModel(server, await listModels(server), wanted);

export function chatModel(server: ModelServer, name: string): ChatModel {
  const [key, kind] = [`${server.url} ${name}`, server.kind ?? "openai"];

  async function send(request: CompletionRequest): Promise<unknown> {
    const { messages, tools, mustAnswer, schema, maxTokens, logprobs, signal } = request;
    const isReasoning = reasoningModels.has(key);
    const body = {
      model: name,
      messages,
      ...toolsField(tools),
      ...(mustAnswer && tools?.length && { tool_choice: "none" as const }),
      ...(schema && {
        response_format: {
          type: "json_schema" as const,
          json_schema: { name: "reply", schema: withoutMaxLength(schema) },
        },
      }),
      ...(!isReasoning && { temperature: 0, max_tokens: maxTokens, ...(logprobs && { logprobs, top_logprobs: 1 }) }),
      ...EXTRA_FIELDS[kind],
    };
    return (await clientFor(server)).chat.completions.create(body, { signal }).catch((error) => {
      signal.throwIfAborted();
      const isRefusal = [400, 403].includes(error.status) && SAMPLING_FIELDS.test(error.message);
      if (!isRefusal || isReasoning || kind !== "openai") throw serverFailure(server, error);
      reasoningModels.add(key);
      return send(request);
    });
  }

  async function complete(request: CompletionRequest): Promise<Completion> {
    const { choices, usage } = parseReply(server, ChatReply, await send(request));
    const [choice] = choices;
    // A server hands a call that it cannot parse on as text.
    const content = choice.message.content ?? "";
    const { text, calls } = request.tools ? parseToolCalls(content) : { text: content, calls: [] };
    calls.unshift(...(choice.message.tool_calls ?? []).map(({ id, function: call }) => ({ id, ...call })));
    return {
      text,
      ...(calls.length > 0 && { calls }),
      promptTokens: usage?.prompt_tokens ?? 0,
      cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? 0,
      completionTokens: usage?.completion_tokens ?? 0,
      ...(choice.finish_reason === "length" && { cutOff: true }),
      ...(choice.logprobs?.content && { logprobs: choice.logprobs.content }),
    };
  }
  return { name, complete };
}
