import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { PostbagError } from "../../core/errors.ts";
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
import { pictureOf } from "../../trainer/runs/picture.ts";
import { type Curve, curvesOf, notableEpisodes, smoothed } from "../../trainer/runs/report.ts";
import { RUNS } from "../../trainer/runs/run.ts";
import { stepsOf } from "../../trainer/runs/steps.ts";
import { activeRun, cancelRun, listRuns, loadRun, queueRun, reopenRun, viewOf } from "../../trainer/runs/store.ts";
import { openArchive } from "../archive.ts";
import { type Context, jobsOf, modelOf, withServices } from "../context.ts";
import { columns, type JsonOption, print } from "../output.ts";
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
async function follow(context: Context, id: number, options: JsonOption): Promise<void> {
  const { db, progress } = context;
  const stopped = `The trainer has stopped. \`postbag runs resume\` goes on with run ${id}.`;
  const requireTrainer = watchWorkers(await queueWorkedBy(context, "trainer", RUNS), stopped);
  for (let shown = ""; ; await sleep(POLL_MS)) {
    const view = viewOf(await loadRun(db, id));
    if (view.state === "done") return print(options, view, runText);
    if (!isUnderWay(view)) {
      throw new PostbagError(
        "conflict",
        `Run ${id} did not finish. ${view.outcome}\n\`postbag runs resume\` goes on with it.`,
      );
    }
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

export async function train(context: Context, options: JsonOption & { set?: string[] }): Promise<void> {
  const { db, settings, progress } = context;
  const request = runRequestOf(settings, options);
  await optedInMailboxes(db);

  const active = await activeRun(db);
  if (active && !(await hasTrainer(context))) {
    progress.note(`Run ${active.id} was interrupted, and goes on as it was planned. \`postbag runs cancel\` ends it.`);
    return resume(context, options);
  }
  if (!active) await startTrainer(context);
  await follow(context, (await queueRun(db, request, "the terminal")).id, options);
}

export async function resume(context: Context, options: JsonOption): Promise<void> {
  const active = await activeRun(context.db);
  if (!active) await loadRun(context.db);
  if (!active || !(await hasTrainer(context))) await startTrainer(context);
  await follow(context, (active ?? (await reopenRun(context.db))).id, options);
}

export async function cancel({ db }: Context, options: JsonOption): Promise<void> {
  print(options, viewOf(await cancelRun(db)), runText);
}

export async function list({ db, settings }: Context, options: JsonOption): Promise<void> {
  print(options, { runs: (await listRuns(db)).map(await currentViewer(db, settings)) }, ({ runs }) =>
    columns([
      ["RUN", "STARTED", "PRESET", "STATE", ""],
      ...runs.map((run) => [`${run.run}`, run.startedAt.slice(0, 16), run.preset, run.state, run.outcome ?? run.doing]),
    ]),
  );
}

function curveRow({ name, points }: Curve): string[] {
  const values = smoothed(points, CURVE_WIDTH).map(([, value]) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const bars = values.map((value) => BARS[Math.round(((BARS.length - 1) * (value - low)) / (high - low || 1))]);
  return [name, values[0]?.toFixed(3) ?? "", bars.join(""), values.at(-1)?.toFixed(3) ?? ""];
}

export async function show(
  { db, settings }: Context,
  id: string | undefined,
  options: JsonOption & { svg?: string },
): Promise<void> {
  const run = await loadRun(db, id);
  const view = (await currentViewer(db, settings))(run);
  const [history, episodes] = [await stepsOf(db, run.id), await notableEpisodes(db, run.id)];
  const { measures, terms } = curvesOf(history);
  const { provenance, schedule } = run.progress;
  if (options.svg) writeFileSync(options.svg, pictureOf(measures, schedule?.stepsByMethod.sft ?? 0));

  print(options, { ...view, plan: run.plan, provenance, history, episodes }, () =>
    [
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
    ]
      .filter(Boolean)
      .join("\n\n"),
  );
}
