import { Redis } from "ioredis";
import { PostbagError, rootCause } from "./errors.ts";

const CONNECT_TIMEOUT_MS = 3000;

/** Connects or fails at once. After that the connection mends itself, as BullMQ expects. */
export async function connectRedis(url: string): Promise<Redis> {
  const redis = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null, connectTimeout: CONNECT_TIMEOUT_MS });
  let lastError: unknown;
  redis.on("error", (error) => {
    lastError = error;
  });
  const silence = setTimeout(() => redis.disconnect(), CONNECT_TIMEOUT_MS);
  try {
    await redis.connect();
    return redis;
  } catch (error) {
    redis.disconnect();
    const cure = "Run `postbag up`, or check REDIS_URL.";
    const cause = rootCause(lastError ?? error);
    throw new PostbagError("unavailable", `The job queue at ${new URL(url).host} does not answer (${cause}). ${cure}`);
  } finally {
    clearTimeout(silence);
  }
}
