import * as z from "zod";
import type { CompletionRequest, ModelServer } from "../client.ts";
import { parseReply, serverFailure } from "../failures.ts";
import { fetchWithoutTimeout } from "../http.ts";

const CALL_TIMEOUT_MS = 180_000;

/** A reply, with the token ids that were sampled. */
export interface Sample {
  text: string;
  tokens: number[];
  /** One for each token. Null where the server gave none. */
  logprobs: (number | null)[];
}

export interface SampleRequest {
  prompt: number[];
  maxTokens: number;
  /** How many replies to draw. The prompt is read once for all of them. */
  count: number;
  seed: number;
  /** False lets the server leave the log-probabilities out. */
  logprobs?: boolean;
  signal: AbortSignal;
}

export interface LoadOptions {
  /** Fails unless every replica has taken the adapter. */
  everywhere?: boolean;
  /** Groups will be sampled from the adapter. */
  forSampling?: boolean;
}

/** A model server that takes adapters while it runs. `model` is always the name that the server knows. */
export interface AdapterHost {
  /** How many episodes to run at once on this server. */
  parallel: number;
  /** The server's name for the base model, where that is not the model's own. */
  baseAlias?: string;
  /** Bytes of the base model for each of its weights, which says how far it is quantised. */
  bytesPerWeight(): Promise<number>;
  /** Loads an adapter wherever it is missing. `folder` is its name in the adapters' folder. */
  load(model: string, folder: string, options: LoadOptions): Promise<void>;
  unload(model: string): Promise<void>;
  loaded(): Promise<string[]>;
  /** Messages and tools go through the chat template, up to the opening of the model's turn. */
  tokenize(model: string, input: Pick<CompletionRequest, "messages" | "tools"> | string): Promise<number[]>;
  /** Samples at temperature 1 with no top-k, top-p or schema, which is the distribution that the worker scores. */
  sample(model: string, request: SampleRequest): Promise<Sample[]>;
}

export const Tokens = z.object({ tokens: z.array(z.number()) });

/** Calls a route that is not OpenAI's. `path` starts at the server's root. Without a body the request is a GET. */
export async function callServer<Schema extends z.ZodType>(
  server: ModelServer,
  path: string,
  schema: Schema,
  body?: object,
  signal = AbortSignal.timeout(CALL_TIMEOUT_MS),
): Promise<z.output<Schema>> {
  let reply: unknown;
  try {
    const response = await fetchWithoutTimeout(server.url.replace(/(\/v1)?\/?$/, "") + path, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${server.key ?? "none"}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      signal,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text.slice(0, 200)}`);
    reply = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  } catch (error) {
    if (signal.aborted && signal.reason?.name !== "TimeoutError") throw signal.reason;
    throw serverFailure(server, error);
  }
  return parseReply(server, schema, reply);
}
