import { tmpdir } from "node:os";

/** Vitest cannot be imported outside a test run, and benchmarks use these files too. */
export const scratch = process.env.VITEST ? (await import("vitest")).inject("scratch") : tmpdir();
