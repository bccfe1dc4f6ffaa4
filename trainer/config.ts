import * as z from "zod";
import { parse } from "../core/parse.ts";
import type { PresetName, RunRequest } from "../core/training-schemas.ts";

const ATTENTION = ["q_proj", "k_proj", "v_proj", "o_proj"] as const;
const MODULES = [...ATTENTION, "gate_proj", "up_proj", "down_proj"] as const;

const count = z.int().positive();
const share = z.number().min(0).max(1);
const rate = z.number().positive().max(1);

/** Everything that shapes a run. docs/training.md describes the values. */
export const TrainingConfig = z.strictObject({
  needsGpu: z.boolean(),
  rank: count.max(256),
  alpha: z.number().positive(),
  dropout: share.lt(1),
  modules: z.array(z.enum(MODULES)).min(1),
  layerShare: share.positive(),
  maxTokens: count,
  minQuestions: z.int().min(0),

  sft: z.enum(["auto", "always", "never"]),
  sftBelow: share,
  sftShare: share.lt(1),
  sftEpochs: z.number().positive(),
  sftMaxSteps: count,
  sftBatch: count,
  sftLearningRate: rate,
  sftTools: z.boolean(),

  steps: z.int().min(0).nullable(),
  epochs: z.number().positive(),
  groups: count,
  groupSize: count.min(2),
  updates: count,
  learningRate: rate,
  warmupRatio: share,
  klWeight: z.number().min(0),
  goldenWeight: z.number().min(0),
  penaltyScale: z.number().positive(),
  minSpread: z.number().positive(),

  validateEvery: count,
  validationQuestions: count,
  patience: count,
  gateQuestions: count,
  gatePValue: share,
  gateSlack: share,
  gateSlowdown: z.number().min(1),
});
export type TrainingConfig = z.output<typeof TrainingConfig>;

const cpu: TrainingConfig = {
  needsGpu: false,
  rank: 16,
  alpha: 32,
  dropout: 0,
  modules: [...MODULES],
  layerShare: 0.5,
  maxTokens: 4096,
  minQuestions: 50,

  sft: "auto",
  sftBelow: 0.7,
  sftShare: 0.7,
  sftEpochs: 1,
  sftMaxSteps: 200,
  sftBatch: 8,
  sftLearningRate: 1e-3,
  sftTools: true,

  steps: 40,
  epochs: 1,
  groups: 8,
  groupSize: 8,
  updates: 1,
  learningRate: 1.5e-4,
  warmupRatio: 0.05,
  klWeight: 0,
  goldenWeight: 1,
  penaltyScale: 0.5,
  minSpread: 0.15,

  validateEvery: 20,
  validationQuestions: 200,
  patience: 2,
  gateQuestions: 150,
  gatePValue: 0.05,
  gateSlack: 0.05,
  gateSlowdown: 1.5,
};

export const PRESETS: Record<PresetName, TrainingConfig> = {
  smoke: {
    ...cpu,
    minQuestions: 0,
    sftShare: 0.8,
    sftEpochs: 3,
    sftMaxSteps: 10,
    sftBatch: 2,
    steps: 2,
    groups: 1,
    groupSize: 4,
    validationQuestions: 4,
    gateQuestions: 8,
    gatePValue: 0.25,
    // Ten steps teach a model to answer, but not always when to give up.
    gateSlack: 0.25,
    // The median of so few questions says more about what else the machine is doing than about the model.
    gateSlowdown: 1000,
  },
  cpu,
  "qwen-14b": {
    ...cpu,
    needsGpu: true,
    rank: 64,
    alpha: 128,
    dropout: 0.05,
    modules: [...ATTENTION],
    layerShare: 1,
    maxTokens: 8192,
    minQuestions: 500,
    sftBelow: 0.3,
    sftShare: 0.5,
    sftMaxSteps: 150,
    sftBatch: 32,
    sftLearningRate: 1e-4,
    steps: null,
    epochs: 3,
    groupSize: 4,
    learningRate: 1e-5,
    warmupRatio: 0.1,
    penaltyScale: 1,
    minSpread: 1e-6,
    validateEvery: 30,
    validationQuestions: 300,
    gateQuestions: 500,
    gateSlack: 0.02,
  },
};

export const configOf = (preset: PresetName, { steps, set }: RunRequest): TrainingConfig =>
  parse(
    TrainingConfig,
    { ...PRESETS[preset], ...set, ...(steps !== undefined && { steps }) },
    "A training value is wrong",
  );
