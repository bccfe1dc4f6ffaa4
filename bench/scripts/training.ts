// Compares training values: one run for each variant, with the same seed, on the golden questions in POSTBAG_HOME.
// No adapter is promoted.
// Usage: npm run bench -- training [--preset NAME] [--from ADAPTER] [--steps N] [--seed N] [--set NAME=VALUE]… VARIANT…
// A variant is "NAME=VALUE NAME=VALUE…", or "" for no change.
import { parseArgs } from "node:util";
import { openArchive } from "../../cli/archive.ts";
import { runRequestOf } from "../../cli/commands/runs.ts";
import { openContext, withServices } from "../../cli/context.ts";
import { terminalProgress } from "../../cli/output.ts";
import { runPartsOf } from "../../cli/trainer-parts.ts";
import { readSettings } from "../../core/settings.ts";
import { progressLine } from "../../core/training-schemas.ts";
import { takeUpRun } from "../../trainer/runs/run.ts";
import { stepsOf } from "../../trainer/runs/steps.ts";
import { activeRun, loadRun, queueRun, viewOf } from "../../trainer/runs/store.ts";
import { mean } from "../../trainer/statistics.ts";

const PROGRESS_MS = 30_000;

const text = { type: "string" };
const options = {
  preset: text,
  from: text,
  steps: text,
  seed: { ...text, default: "1" },
  set: { ...text, multiple: true, default: [] },
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const settings = readSettings({ ...process.env, TRAIN_PROMOTION: "approve" }, process.cwd());
const variants = (positionals.length ? positionals : [""]).map((variant) => ({
  variant,
  request: runRequestOf(settings, { ...values, set: [...values.set, ...variant.split(" ").filter(Boolean)] }),
}));

const opened = await openContext(settings, terminalProgress);
await openArchive(opened);
const context = await withServices(opened, ["search", "queue", "model"]);
const { db } = context;
const parts = await runPartsOf(context);
if (await parts.presence.count("trainer"))
  throw new Error("A trainer would take these runs. Run `postbag down` first.");

const log = { info() {}, warn: console.error, error: console.error };
const rounded = (value) => value && Number(value.toFixed(3));
const rows = [];
setInterval(async () => {
  const run = await activeRun(db);
  if (run) console.error(progressLine(viewOf(run)));
}, PROGRESS_MS);

for (const { variant, request } of variants) {
  const { id } = await queueRun(db, request, "a benchmark");
  await takeUpRun({ db, openParts: async () => parts, log, signal: new AbortController().signal });
  const [{ phases = [], outcome }, steps] = [viewOf(await loadRun(db, id)), await stepsOf(db, id)];
  console.error(`Run ${id}: ${outcome}`);
  for (const { name, step, rightMinusWrong, gain } of phases) {
    const { method, validation } = steps[step];
    const meanOf = (figure) => rounded(mean(steps.filter((record) => record.method === method).map(figure)));
    rows.push({
      run: id,
      variant,
      phase: name,
      bestStep: step,
      rightMinusWrong: rounded(rightMinusWrong),
      gain: rounded(gain),
      accuracy: rounded(validation.accuracy),
      wrong: rounded(validation.wrong),
      turns: rounded(validation.turns),
      entropy: meanOf(({ worker }) => worker?.entropy),
      flat: meanOf(({ rollouts }) => rollouts?.flatShare),
      stepSeconds: meanOf(({ seconds }) => seconds),
      gradientSeconds: meanOf(({ worker }) => worker?.seconds ?? 0),
      modelSeconds: meanOf(({ rollouts }) => ((rollouts?.medianMs ?? 0) * (rollouts?.episodes ?? 0)) / 1000),
    });
  }
}
console.table(rows);
process.exit();
