import { defineConfig } from "vitest/config";
import { testsWithoutServices } from "./test/support/needs.ts";

const shared = { setupFiles: "test/support/seed.ts", testTimeout: 60_000, hookTimeout: 600_000 };

/** The tests of what is stored, which run a second time on PostgreSQL. */
const STORAGE = [
  "test/core/{database,leases}.test.ts",
  "test/indexer/{annotations,bounds,calendar,exact,html,identity,import,jobs,open-mail,originals,query-forms,search,sources,tenants,tenant-vendors,threads,unsearched}.test.ts",
  "test/api/{api,erasure,originals,past-answers,review,scope,sessions,sources}.test.ts",
  "test/accounts/*.test.ts",
  "test/assistant/*.test.ts",
  "test/agent/withholding.test.ts",
  "test/indexer/embeddings.test.ts",
  "test/deploy/backup-released.test.ts",
  "test/models/serving.test.ts",
  "test/trainer/{checkups,golden,preference,runs,stream}.test.ts",
];

const ALL = [
  { test: { ...shared, name: "sqlite", include: ["test/**/*.test.ts"] } },
  { test: { ...shared, name: "postgres", include: STORAGE, provide: { engine: "postgres" } } },
];

/** `--mode check` runs only the tests that need no server, and loads each module once for all of them. */
export default defineConfig(({ mode }) => ({
  test: {
    globalSetup: "test/support/services.ts",
    maxWorkers: 2,
    ...(mode === "check" ? { ...shared, include: testsWithoutServices(), isolate: false } : { projects: ALL }),
  },
}));
