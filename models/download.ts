import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { PostbagError, rootCause } from "../core/errors.ts";
import type { Progress } from "../core/log.ts";

const LISTING_TIMEOUT_MS = 20_000;
const MEGABYTE = 1_000_000;

export interface Hub {
  url: string;
  token: string | undefined;
  progress: Progress;
}

export interface HubFile {
  repo: string;
  path: string;
  size: number;
  sha256: string | undefined;
}

const failure = (hub: Hub, repo: string, cause: string): PostbagError =>
  new PostbagError("unavailable", `Cannot download ${repo} from ${new URL(hub.url).host} (${cause}).`);

export async function listRepository(hub: Hub, repo: string): Promise<HubFile[]> {
  const { HubApiError, listFiles } = await import("@huggingface/hub");
  const files: HubFile[] = [];
  try {
    const timed: typeof fetch = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(LISTING_TIMEOUT_MS) });
    const listing = listFiles({ repo, hubUrl: hub.url, accessToken: hub.token, fetch: timed });
    for await (const { path, size, lfs } of listing) files.push({ repo, path, size, sha256: lfs?.oid });
    return files;
  } catch (error) {
    throw failure(hub, repo, error instanceof HubApiError ? `status ${error.statusCode}` : rootCause(error));
  }
}

/** Makes a file under another name and then moves it, so that a file that exists is always whole. */
export async function makeOnce(path: string, make: (partial: string) => Promise<void>): Promise<string> {
  if (existsSync(path)) return path;
  const partial = `${path}.${randomUUID()}.partial`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await make(partial);
    // Another home may have made it meanwhile.
    await rename(partial, path).catch((error) => {
      if (!existsSync(path)) throw error;
    });
    return path;
  } finally {
    await rm(partial, { force: true, recursive: true });
  }
}

export async function download(hub: Hub, { repo, path, size, sha256 }: HubFile, target: string): Promise<void> {
  const bar =
    size > 10 * MEGABYTE ? hub.progress.start(`Downloading ${repo} (MB)`, Math.round(size / MEGABYTE)) : undefined;
  const hash = createHash("sha256");
  let bytes = 0;
  try {
    const headers = hub.token ? { authorization: `Bearer ${hub.token}` } : undefined;
    const response = await fetch(`${hub.url}/${repo}/resolve/main/${path}`, { headers });
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
    async function* watch(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
      for await (const chunk of chunks) {
        hash.update(chunk);
        bytes += chunk.length;
        bar?.update(Math.round(bytes / MEGABYTE));
        yield chunk;
      }
    }
    await pipeline(Readable.fromWeb(response.body), watch, createWriteStream(target));
    if (bytes !== size || (sha256 && hash.digest("hex") !== sha256)) throw new Error(`${path} arrived damaged`);
  } catch (error) {
    throw failure(hub, repo, rootCause(error));
  } finally {
    bar?.stop();
  }
}
