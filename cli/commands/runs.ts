import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "@commander-js/extra-typings";
import { columns } from "../../core/columns.ts";
import { PostbagError } from "../../core/errors.ts";
import { describeNextRun } from "../../core/next-run.ts";
import { parse } from "../../core/parse.ts";
import { openQueue } from "../../core/queues.ts";
import type { Settings } from "../../core/settings.ts";
import {
  gateTable,
  isUnderWay,
  type PresetName,
  progressLine,
  RunRequest,
  type RunView,
} from "../../core/training-schemas.ts";
import { configOf } from "../../trainer/config.ts";
import { optedInMailboxes } from "../../trainer/evaluation/golden/generate.ts";
import { currentViewer } from "../../trainer/runs/current-view.ts";
import { requireReady } from "../../trainer/runs/next-run.ts";
import { pictureOf } from "../../trainer/runs/picture.ts";
import { type Curve, curvesOf, notableEpisodes, smoothed } from "../../trainer/runs/report.ts";
import { RUNS } from "../../trainer/runs/run.ts";
import { stepsOf } from "../../trainer/runs/steps.ts";
import { activeRun, cancelRun, listRuns, loadRun, queueRun, reopenRun, viewOf } from "../../trainer/runs/store.ts";
import { openArchive } from "../archive.ts";
import { repeated } from "../command.ts";
import { type Context, jobsOf, modelOf, modelsOf, withServices } from "../context.ts";
import type { Output } from "../output.ts";
import { queueWorkedBy, watchWorkers } from "../workers.ts";

const POLL_MS = 500;
const BARS = "▁▂▃▄▅▆▇█";
const CURVE_WIDTH = 40;

function runText(view: RunView): string {
  const { gate, outcome } = view;
  const lines = [outcome ? `Run ${view.run}: ${outcome}` : progressLine(view)];
  if (gate) lines.push(`On ${gate.questions} held-out questions:\n${columns(gateTable(gate))}`);
  return lines.join("\n\n");
}

/** Prints a run's progress until it ends. The trainer service does the work, so leaving this stops nothing. */
async function follow(context: Context, id: number): Promise<Output> {
  const { db, progress } = context;
  const stopped = `The trainer has stopped. \`postbag runs resume\` goes on with run ${id}.`;
  const requireTrainer = watchWorkers(await queueWorkedBy(context, "trainer", RUNS), stopped);
  for (let shown = ""; ; await sleep(POLL_MS)) {
    const view = viewOf(await loadRun(db, id));
    if (view.state === "done") return { value: view, text: runText(view) };
    const cure = "`postbag runs resume` goes on with it.";
    if (!isUnderWay(view)) throw new PostbagError("conflict", `Run ${id} did not finish. ${view.outcome}\n${cure}`);
    await requireTrainer();
    if (progressLine(view) !== shown) progress.note(progressLine(view));
    shown = progressLine(view);
  }
}

/** Starts the trainer, after fetching what it needs here, where a failure or a download can be seen. */
async function startTrainer(given: Context): Promise<void> {
  await openArchive(given);
  await modelOf(await withServices(given, ["queue", "model"]), "base");
  await queueWorkedBy(given, "trainer", RUNS, true);
}

const hasTrainer = async (context: Context): Promise<boolean> =>
  (await openQueue(RUNS, await jobsOf(await withServices(context, ["queue"])))).hasWorkers();

/** Parses NAME=VALUE. The value is read as JSON, or else as a word. */
function assignmentOf(assignment: string): [string, unknown] {
  const [, name, text] = assignment.match(/^(\w+)=(.*)$/s) ?? [];
  if (!name || !text) throw new PostbagError("invalid", `--set takes NAME=VALUE, and "${assignment}" is not that.`);
  try {
    return [name, JSON.parse(text)];
  } catch {
    return [name, text];
  }
}

/** Reads the options of `postbag train`, and refuses a wrong value before anything is started. */
export function runRequestOf(settings: Settings, options: { set?: string[] }): RunRequest & { preset: PresetName } {
  const given = parse(RunRequest, { ...options, set: Object.fromEntries(options.set?.map(assignmentOf) ?? []) });
  const request = { ...given, preset: given.preset ?? settings.TRAIN_PRESET };
  configOf(request.preset, request);
  return request;
}

export const train = (command: Command): void =>
  command
    .option("--preset <name>", "smoke, cpu or qwen-14b (default: TRAIN_PRESET)")
    .option("--steps <n>", "how many GRPO steps")
    .option("--seed <n>", "for a run that can be repeated")
    .option("--from <adapter>", 'the adapter to go on from, or "base" (default: the live one)')
    .option("--set <name=value>", "replace a value of the preset; may be repeated", repeated)
    .audited(async (context, options) => {
      const { db, settings, progress } = context;
      const request = runRequestOf(settings, options);
      await optedInMailboxes(db);

      const active = await activeRun(db);
      if (active && !(await hasTrainer(context))) {
        const cure = "`postbag runs cancel` ends it.";
        progress.note(`Run ${active.id} was interrupted, and goes on as it was planned. ${cure}`);
        return resume(context);
      }
      if (!active) {
        const models = modelsOf(await withServices(context, ["model"]));
        for (const line of describeNextRun(await requireReady({ db, settings, models }, request))) progress.note(line);
        await startTrainer(context);
      }
      return follow(context, (await queueRun(db, request, "the terminal")).id);
    });

async function resume(context: Context): Promise<Output> {
  const active = await activeRun(context.db);
  if (!active) await loadRun(context.db);
  if (!active || !(await hasTrainer(context))) await startTrainer(context);
  return follow(context, (active ?? (await reopenRun(context.db))).id);
}

function curveRow({ name, points }: Curve): string[] {
  const values = smoothed(points, CURVE_WIDTH).map(([, value]) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const bars = values.map((value) => BARS[Math.round(((BARS.length - 1) * (value - low)) / (high - low || 1))]);
  return [name, values[0]?.toFixed(3) ?? "", bars.join(""), values.at(-1)?.toFixed(3) ?? ""];
}

async function show({ db, settings }: Context, id: string | undefined, options: { svg?: string }): Promise<Output> {
  const run = await loadRun(db, id);
  const view = (await currentViewer(db, settings))(run);
  const [history, episodes] = [await stepsOf(db, run.id), await notableEpisodes(db, run.id)];
  const { measures, terms } = curvesOf(history);
  const { provenance, schedule } = run.progress;
  if (options.svg) writeFileSync(options.svg, pictureOf(measures, schedule?.stepsByMethod.sft ?? 0));

  const paragraphs = [
    runText(view),
    provenance &&
      `Preset ${view.preset}, seed ${run.plan.seed}, prompt ${provenance.promptVersion}, from ${provenance.from} on ${provenance.baseModel}, ${provenance.data.train} questions.`,
    ...view.alerts.map((alert) => `ALERT: ${alert}`),
    columns([...measures, ...terms.map((term) => ({ ...term, name: `Reward: ${term.name}` }))].map(curveRow)),
    ...Object.entries(episodes).flatMap(([kind, notable]) =>
      notable.map(
        ({ step, reward, grade, question, calls }) =>
          `${kind}, step ${step}, reward ${reward?.toFixed(2)}, ${grade ?? "ungraded"}\n  ${[question, ...calls].join("\n  ")}`,
      ),
    ),
  ];
  const value = { ...view, plan: run.plan, provenance, history, episodes };
  return { value, text: paragraphs.filter(Boolean).join("\n\n") };
}

export function runs(command: Command): void {
  command.subcommand("list", "list the latest runs").run(async ({ db, settings }) => {
    const runs = (await listRuns(db)).map(await currentViewer(db, settings));
    const text = columns([
      ["RUN", "STARTED", "PRESET", "STATE", ""],
      ...runs.map((run) => [`${run.run}`, run.startedAt.slice(0, 16), run.preset, run.state, run.outcome ?? run.doing]),
    ]);
    return { value: { runs }, text };
  });
  command
    .subcommand("show [id]", "draw a run's curves, and list its best, worst and oddest episodes")
    .option("--svg <file>", "also write the curves as a picture")
    .run(show);
  command.subcommand("cancel", "stop the run that is under way").audited(async ({ db }) => {
    const value = viewOf(await cancelRun(db));
    return { value, text: runText(value) };
  });
  command.subcommand("resume", "follow the newest run, going on from its last step if it has stopped").run(resume);
}
