import OpenAI from "openai";
import { PostbagError, rootCause } from "../core/errors.ts";

const LISTING_TIMEOUT_MS = 5000;

export interface ChatMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface CompletionRequest {
  messages: ChatMessage[];
  /** A JSON schema that the server holds the reply to. */
  schema: Record<string, unknown>;
  maxTokens: number;
  signal: AbortSignal;
}

export interface Completion {
  text: string;
  promptTokens: number;
  /** The part of the prompt that the server had cached. */
  cachedTokens: number;
  completionTokens: number;
}

export interface ChatModel {
  name: string;
  /** It has an adapter, which has learned the form of a reply and may remember other people's mail. */
  trained?: boolean;
  complete(request: CompletionRequest): Promise<Completion>;
}

export interface ModelServer {
  /** With or without its `/v1`. */
  url: string;
  key: string | undefined;
}

function clientFor({ url, key }: ModelServer): OpenAI {
  const baseURL = new URL(url).pathname === "/" ? new URL("/v1", url).href : url;
  // Everything is named, so that no OPENAI_ variable in the environment can send mail or keys elsewhere.
  return new OpenAI({
    baseURL,
    apiKey: key ?? "none",
    organization: null,
    project: null,
    maxRetries: 0,
    logLevel: "off",
  });
}

export class ModelDown extends PostbagError {}

/** llama.cpp answers 500 when the model has written bytes that are not UTF-8, and quotes the reply, which may hold mail. */
export class GarbledReply extends ModelDown {}

export function serverFailure({ url }: ModelServer, error: unknown): ModelDown {
  if (rootCause(error).includes("Failed to parse input at pos"))
    return new GarbledReply("unavailable", "The model wrote a reply that its server could not read.");
  const cure = "Run `postbag up`, or check MODEL_URL, MODEL_API_KEY and POSTBAG_MODEL.";
  return new ModelDown("unavailable", `The model server at ${new URL(url).host} failed (${rootCause(error)}). ${cure}`);
}

export async function servedModels(server: ModelServer): Promise<string[]> {
  try {
    return (await clientFor(server).models.list({ timeout: LISTING_TIMEOUT_MS })).data.map(({ id }) => id);
  } catch (error) {
    throw serverFailure(server, error);
  }
}

/** llama.cpp answers under any name, so the name is checked: an answer must come from the model that it credits. */
export async function connectModel(server: ModelServer, wanted?: string): Promise<ChatModel> {
  const served = await servedModels(server);
  const name = wanted ?? served[0];
  if (name === undefined || !served.includes(name)) {
    const offer = served.slice(0, 10).join(", ") || "none";
    throw new PostbagError("not_found", `The model server has no model "${name ?? ""}". It serves: ${offer}.`);
  }
  return chatModel(server, name);
}

export function chatModel(server: ModelServer, name: string): ChatModel {
  const client = clientFor(server);

  async function complete({ messages, schema, maxTokens, signal }: CompletionRequest): Promise<Completion> {
    try {
      const { choices, usage } = await client.chat.completions.create(
        {
          model: name,
          messages,
          temperature: 0,
          max_tokens: maxTokens,
          response_format: { type: "json_schema", json_schema: { name: "call", schema } },
        },
        { signal },
      );
      return {
        text: choices[0]?.message.content ?? "",
        promptTokens: usage?.prompt_tokens ?? 0,
        cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? 0,
        completionTokens: usage?.completion_tokens ?? 0,
      };
    } catch (error) {
      signal.throwIfAborted();
      throw serverFailure(server, error);
    }
  }
  return { name, complete };
}
