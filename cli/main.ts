#!/usr/bin/env node
import { rootCause } from "../core/errors.ts";
import { printable } from "./output.ts";
import { createProgram } from "./program.ts";

// A reader such as `head` may close the pipe early, which is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

try {
  await (await createProgram(process.argv.slice(2))).parseAsync();
} catch (error) {
  console.error(process.env.POSTBAG_LOG_LEVEL === "debug" ? error : `postbag: ${printable(rootCause(error))}`);
  process.exitCode = 1;
}
// Once the output is written, a client that is still trying to reconnect must not keep the command alive.
process.stdout.write("", () => process.exit());
