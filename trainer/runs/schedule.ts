// How many steps each method takes in a run, which steps are validated, and how long the rest will take.
import type { TrainingConfig } from "../config.ts";
import type { TrainingExample } from "../example.ts";
import type { StartingModel, TrainingMethod } from "../methods/method.ts";
import { METHODS } from "../methods/methods.ts";
import { mean } from "../statistics.ts";
import type { Questions } from "../training-set.ts";
import type { StepRecord } from "./steps.ts";

const RECENT_STEPS = 20;

export interface Schedule {
  /** The steps of all methods together. */
  steps: number;
  stepsByMethod: Record<string, number>;
}

/** The steps of one method. It goes on from the checkpoint of step `start`, and its last step is `end`. */
export interface Phase {
  method: TrainingMethod;
  start: number;
  end: number;
}

const without = (examples: TrainingExample[], used: TrainingExample[]): TrainingExample[] => {
  const usedIds = new Set(used.map(({ id }) => id));
  return examples.filter(({ id }) => !usedIds.has(id));
};

export function scheduleFor(config: TrainingConfig, train: TrainingExample[], start: StartingModel): Schedule {
  const schedule: Schedule = { steps: 0, stepsByMethod: {} };
  for (const method of METHODS) {
    const steps = method.countSteps(config, examplesFor(method, schedule, config, train), start);
    schedule.stepsByMethod[method.name] = steps;
    schedule.steps += steps;
  }
  return schedule;
}

/** A method's questions. GRPO on questions that SFT has shown only makes the model surer of what it has memorised. */
export function examplesFor(
  method: TrainingMethod,
  { stepsByMethod }: Schedule,
  config: TrainingConfig,
  train: TrainingExample[],
): TrainingExample[] {
  const available = METHODS.slice(0, METHODS.indexOf(method))
    .filter(({ name }) => stepsByMethod[name])
    .reduce((left, earlier) => without(left, earlier.selectExamples(config, left)), train);
  return method.selectExamples(config, available);
}

/** The phases that have any steps, in order. */
export function phasesOf({ stepsByMethod }: Schedule): Phase[] {
  const phases: Phase[] = [];
  for (const method of METHODS) {
    const [start, steps] = [phases.at(-1)?.end ?? 0, stepsByMethod[method.name]];
    if (steps) phases.push({ method, start, end: start + steps });
  }
  return phases;
}

/** The phase that a step belongs to. Undefined for step 0, and after the last step. */
export const phaseAt = (schedule: Schedule, step: number): Phase | undefined =>
  phasesOf(schedule).find(({ start, end }) => start < step && step <= end);

export function isValidated(step: number, schedule: Schedule, { validateEvery }: TrainingConfig): boolean {
  const phase = phaseAt(schedule, step);
  if (!phase) return false;
  return step === phase.end || (phase.method.onPolicy && (step - phase.start) % validateEvery === 0);
}

/** When the run will end, by the pace of the steps so far. A phase that has not begun is guessed from the time of an answer. */
export function endsAt(done: StepRecord[], schedule: Schedule, config: TrainingConfig, questions: Questions): number {
  const answerSeconds = (done.findLast(({ validation }) => validation)?.validation?.medianMs ?? 0) / 1000;
  // At the gate, two models answer every test question.
  let seconds = 2 * answerSeconds * questions.test.length;
  for (let step = done.length - 1; step <= schedule.steps; step++)
    if (isValidated(step, schedule, config) && !done[step]?.validation)
      seconds += answerSeconds * questions.validation.length;
  for (const { method, start, end } of phasesOf(schedule)) {
    const recent = done.filter((record) => record.method === method.name).slice(-RECENT_STEPS);
    const pace = mean(recent.map(({ seconds }) => seconds)) ?? answerSeconds * method.stepCost(config);
    seconds += pace * Math.max(0, end - Math.max(done.length - 1, start));
  }
  return Date.now() + Math.round(1000 * seconds);
}
