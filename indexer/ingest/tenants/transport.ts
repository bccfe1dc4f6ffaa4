// Carries the requests to Microsoft and Google. The retries of Google's SDK are off, because they ignore Retry-After.
import { setTimeout as sleep } from "node:timers/promises";
import { Pause } from "../feeds/feed.ts";

const HOSTS = [
  "login.microsoftonline.com",
  "graph.microsoft.com",
  "oauth2.googleapis.com",
  "admin.googleapis.com",
  "gmail.googleapis.com",
];
const TIMEOUT_MS = 300_000;
const FIRST_BACKOFF_MS = 1000;
const MAX_FAILED_TRIES = 3;
const MAX_THROTTLED_TRIES = 7;
/** A pause for which the vendor names no time. Gmail counts its quota by the minute. */
const PAUSE_MS = 60_000;
/** How long a request may wait in all. Past that a mailbox pauses and its worker takes another, but a directory would start anew. */
const PATIENCE_MS = { mailbox: 3000, directory: 120_000 };
const MAILBOX_PATH = /^\/(gmail|v1\.0\/users)\//;
/** Gmail answers this now and then, and always for an account without Gmail, so its tries follow each other closely. */
const PRECONDITION_MS = 200;

const backoffMs = (tries: number): number => FIRST_BACKOFF_MS * 2 ** (tries - 1);

/** The wait that a reply names. Google may name it only in words. */
function namedMs({ headers }: Response, body: string): number | undefined {
  const after = headers.get("retry-after") ?? body.match(/Retry after (\d[\d:.TZ-]+Z)/)?.[1];
  if (!after) return undefined;
  return Math.max(0, /^\d+$/.test(after) ? 1000 * Number(after) : Date.parse(after) - Date.now() || 0);
}

/** Google may throttle with a 403. Graph's 403 ErrorQuotaExceeded is about a full mailbox, and no wait mends that. */
const isThrottled = ({ status }: Response, body: string): boolean =>
  status === 429 || (status === 403 && /"(\w*rateLimit|quota|dailyLimit)Exceeded"/i.test(body));

/**
 * Returns a `fetch` that reaches only the vendors' hosts, waits when it is throttled, and tries a failed request again.
 * Throttling that it does not sit out comes back as a 429, with Retry-After in seconds.
 */
export const vendorFetch =
  (gateway: string | undefined) =>
  async (target: string | URL | Request, { method, headers, body, signal }: RequestInit = {}): Promise<Response> => {
    const { protocol, host, pathname, search, href } = new URL(`${target}`);
    if (protocol !== "https:" || !HOSTS.includes(host)) throw new Error(`${host} is not one of the vendor's hosts`);
    const url = gateway ? gateway.replace(/\/$/, "") + pathname + search : href;
    let patienceMs = PATIENCE_MS[MAILBOX_PATH.test(pathname) ? "mailbox" : "directory"];
    for (let tries = 1; ; tries++) {
      let waitMs = backoffMs(tries);
      // Node 20 may collect a timeout that only `AbortSignal.any` refers to, so the `catch` holds on to it.
      const deadline = AbortSignal.timeout(TIMEOUT_MS);
      try {
        const stop = AbortSignal.any(signal ? [deadline, signal] : [deadline]);
        const response = await fetch(url, { method, headers, body, redirect: "error", signal: stop });
        const bytes = Buffer.from(await response.arrayBuffer());
        const refusal = response.ok ? "" : `${bytes}`;
        const askedMs = response.ok ? undefined : namedMs(response, refusal);
        if (askedMs !== undefined || isThrottled(response, refusal)) {
          waitMs = askedMs ?? waitMs;
          patienceMs -= waitMs;
          if (patienceMs < 0 || tries >= MAX_THROTTLED_TRIES) {
            const headers = { "retry-after": `${Math.ceil((askedMs ?? PAUSE_MS) / 1000)}` };
            return Response.json({ error: { code: "throttled", message: "throttled" } }, { status: 429, headers });
          }
        } else {
          const isPrecondition = response.status === 400 && refusal.includes('"failedPrecondition"');
          if ((response.status < 500 && !isPrecondition) || tries >= MAX_FAILED_TRIES)
            return new Response(bytes, response);
          if (isPrecondition) waitMs = PRECONDITION_MS * tries;
        }
      } catch (error) {
        if (signal?.aborted || tries >= MAX_FAILED_TRIES) throw deadline.aborted ? deadline.reason : error;
      }
      await sleep(waitMs, undefined, { signal: signal ?? undefined });
    }
  };

export const pauseFor = (vendor: string, headers: Headers | undefined): Pause =>
  new Pause(`${vendor} asks for a pause.`, Date.now() + (1000 * Number(headers?.get("retry-after")) || PAUSE_MS));
