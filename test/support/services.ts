// Starts one real Meilisearch, Valkey and PostgreSQL for all tests. Each test's database has its own index and key prefix.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { terminalProgress } from "../../cli/output.ts";
import { readSettings } from "../../core/settings.ts";
import { startStack, stopStack } from "../../deploy/local/stack.ts";
import { startPostgres } from "./postgres.ts";

export default async function setup({ provide }) {
  const scratch = mkdtempSync(join(tmpdir(), "postbag-test-"));
  const given = { POSTBAG_HOME: join(scratch, "services"), POSTBAG_CACHE: process.env.POSTBAG_CACHE };
  const start = { settings: readSettings(given, scratch), progress: terminalProgress, refresh: false };
  const { MEILI_URL, MEILI_KEY, REDIS_URL, POSTBAG_CACHE } = await startStack(["search", "queue"], start);
  const postgres = await startPostgres();
  provide("postgres", postgres.url);
  provide("scratch", scratch);
  provide("services", { MEILI_URL, MEILI_KEY, REDIS_URL, POSTBAG_CACHE });

  return async () => {
    for (const folder of readdirSync(scratch)) await stopStack(join(scratch, folder));
    await postgres.stop();
    rmSync(scratch, { recursive: true, force: true });
  };
}
