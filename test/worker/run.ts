// Lints, type-checks and tests the gradient worker, in the environment that training installs.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { terminalProgress } from "../../cli/output.ts";
import { readSettings } from "../../core/settings.ts";
import { ensureEnvironment, TRAINING } from "../../deploy/local/programs.ts";

const { POSTBAG_CACHE } = readSettings(process.env, process.cwd());
const bin = await ensureEnvironment(POSTBAG_CACHE, TRAINING, terminalProgress);
for (const [tool, ...args] of [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest", "-q"]]) {
  execFileSync(join(bin, tool), args, { stdio: "inherit", env: { ...process.env, OMP_NUM_THREADS: "1" } });
}
