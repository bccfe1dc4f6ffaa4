import { Agent, fetch } from "undici";

const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

/** Only its signal ends a request. Node's own fetch gives up after five minutes, in which a busy CPU may not have replied. */
export const fetchWithoutTimeout = ((url: string, init: object) =>
  fetch(url, { ...init, dispatcher })) as unknown as typeof globalThis.fetch;
