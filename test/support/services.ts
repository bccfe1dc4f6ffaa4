// Starts one real Meilisearch, Valkey and PostgreSQL, as far as the chosen tests need them. Each test's database has its
// own index and key prefix.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { terminalProgress } from "../../cli/output.ts";
import { readSettings } from "../../core/settings.ts";
import { startStack, stopStack } from "../../deploy/local/stack.ts";
import { needsPostgres, needsServices } from "./needs.ts";
import { startPostgres } from "./postgres.ts";

export default async function setup({ provide, vitest }) {
  const scratch = mkdtempSync(join(tmpdir(), "postbag-test-"));
  provide("scratch", scratch);
  const files = vitest.state.getPaths();
  // In watch mode, any test may come later.
  const hasServices = vitest.config.watch || files.some(needsServices);
  if (hasServices) {
    const given = { POSTBAG_HOME: join(scratch, "services"), POSTBAG_CACHE: process.env.POSTBAG_CACHE };
    const start = { settings: readSettings(given, scratch), progress: terminalProgress, refresh: false };
    const { MEILI_URL, MEILI_KEY, REDIS_URL, POSTBAG_CACHE } = await startStack(["search", "queue"], start);
    provide("services", { MEILI_URL, MEILI_KEY, REDIS_URL, POSTBAG_CACHE });
  }
  const hasPostgres = vitest.projects.some(({ name }) => name === "postgres") || files.some(needsPostgres);
  const postgres = hasServices && hasPostgres ? await startPostgres() : undefined;
  provide("postgres", postgres?.url);

  return async () => {
    for (const folder of readdirSync(scratch)) await stopStack(join(scratch, folder));
    await postgres?.stop();
    rmSync(scratch, { recursive: true, force: true });
  };
}
