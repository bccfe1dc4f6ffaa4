// Runs and adapters as the commands print them, the API returns them and the bots read them. They hold no mail.
import * as z from "zod";

export const PresetName = z.enum(["smoke", "cpu", "qwen-14b"]);
export type PresetName = z.output<typeof PresetName>;

export const RunRequest = z.object({
  preset: PresetName.optional(),
  steps: z.coerce.number("must be a number").int().min(0).max(100_000).optional().describe("GRPO steps."),
  seed: z.coerce.number("must be a number").int().min(0).max(1e9).optional(),
  from: z.string().optional().describe('The adapter to go on from, or "base". The default is the live one.'),
  set: z.record(z.string(), z.unknown()).optional().describe("Values that replace the preset's."),
});
export type RunRequest = z.output<typeof RunRequest>;

export const GateRow = z.object({
  measure: z.string(),
  live: z.number().nullable(),
  candidate: z.number().nullable(),
  passes: z.boolean(),
});

export const Gate = z.object({
  liveModel: z.string(),
  questions: z.number(),
  newlyRight: z.number(),
  newlyWrong: z.number().describe('Wrong answers that were right, or "I don\'t know", before.'),
  pValue: z.number().describe("How often luck alone would give a gain like this, by the sign test."),
  rows: z.array(GateRow),
});
export type Gate = z.output<typeof Gate>;

export const PhaseResult = z.object({
  name: z.string().describe("The training method."),
  step: z.number().describe("The phase's best checkpoint."),
  rightMinusWrong: z.number().describe("That checkpoint's score on the validation questions."),
  gain: z.number().describe("The change from the model that the phase started from."),
});
export type PhaseResult = z.output<typeof PhaseResult>;

export const RunState = z.enum(["queued", "running", "done", "failed", "cancelled"]);
export type RunState = z.output<typeof RunState>;

const AdapterState = z.enum(["live", "passed", "refused", "unfit", "retired"]);

export const RunView = z.object({
  run: z.number(),
  state: RunState,
  preset: PresetName,
  startedAt: z.string(),
  doing: z.string(),
  step: z.number(),
  steps: z.number().nullable(),
  secondsLeft: z.number().nullable().describe("An estimate. It is 0 while the run takes longer than that."),
  stalled: z.boolean().optional().describe("It is under way, but no trainer has worked on it for 30 seconds."),
  alerts: z.array(z.string()),
  gate: Gate.nullable(),
  phases: z.array(PhaseResult).optional(),
  adapter: z.string().nullable(),
  adapterState: AdapterState.optional().describe("The state that its adapter has now."),
  testedAgainstLive: z.boolean().optional().describe("Whether its gate compared it with the model that is live now."),
  resumable: z.boolean().optional().describe("It has failed or was cancelled, and can go on from its last step."),
  promoted: z.boolean().describe("Whether the run itself made its adapter live."),
  outcome: z.string().nullable().describe("How it ended, and what has become of its adapter since, in words."),
});
export type RunView = z.output<typeof RunView>;

export const isUnderWay = ({ state }: { state: RunState }): boolean => state === "queued" || state === "running";

export const AdapterView = z.object({
  name: z.string(),
  run: z.number().nullable().describe("Null for an adapter that came with Postbag."),
  createdAt: z.string(),
  baseModel: z.string(),
  state: AdapterState,
  reason: z.string().nullable(),
  needsRetraining: z.boolean().describe("Some of the mail that it trained on has been deleted."),
});
export type AdapterView = z.output<typeof AdapterView>;

export const Registry = z.object({ live: z.string(), adapters: z.array(AdapterView) });
export type Registry = z.output<typeof Registry>;

export function progressLine({ run, doing, step, steps, secondsLeft }: RunView): string {
  const notes = [steps && `step ${step} of ${steps}`, secondsLeft && `about ${Math.ceil(secondsLeft / 60)} min left`];
  return `Run ${run}: ${doing}${notes.some(Boolean) ? ` (${notes.filter(Boolean).join(", ")})` : ""}`;
}

export function gateTable({ liveModel, rows }: Gate): string[][] {
  const figure = (value: number | null): string => value?.toFixed(2) ?? "–";
  return [
    ["", `Before (${liveModel.split("/").at(-1)})`, "After", ""],
    ...rows.map(({ measure, live, candidate, passes }) => [
      measure,
      figure(live),
      figure(candidate),
      passes ? "ok" : "FAILS",
    ]),
  ];
}
