import type { Agent } from "undici";

let dispatcher: Agent | undefined;

/** Only its signal ends a request. Node's own fetch gives up after five minutes, in which a busy CPU may not have replied. */
export const fetchWithoutTimeout = (async (url: string, init: object) => {
  // Loaded only now, because most commands call no model.
  const { Agent, Pool, fetch } = await import("undici");
  dispatcher ??= new Agent({
    headersTimeout: 0,
    bodyTimeout: 0,
    // llama.cpp's router closes a connection after a reply without saying so, which fails a request that follows at
    // once. So only connections with TLS, which are slow to open, are used again.
    factory: (origin, options) => new Pool(origin, { ...options, pipelining: Number(`${origin}`.startsWith("https")) }),
  });
  return fetch(url, { ...init, dispatcher });
}) as unknown as typeof globalThis.fetch;
