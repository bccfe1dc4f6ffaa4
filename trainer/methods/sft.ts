// Supervised fine-tuning on demonstrations. A model that rarely succeeds gives GRPO no rewards to tell apart.
import { BASE } from "../../models/registry.ts";
import type { TrainingExample } from "../example.ts";
import { tokenizedDemonstration } from "../rollout/rollouts.ts";
import { fits, sequencesOf } from "../rollout/sequences.ts";
import { learningRateAt, passesOver } from "./curriculum.ts";
import type { TrainingMethod } from "./method.ts";

const WARMUP_RATIO = 0.1;

/** Corrections are few and each shows a real mistake, so they are the last to be left out. */
const isCorrection = ({ vote }: TrainingExample): boolean => vote?.isCorrection ?? false;

export const sft: TrainingMethod = {
  name: "sft",
  label: "SFT",
  doing: "learning from golden episodes",
  onPolicy: false,

  selectExamples({ sftShare, sftMaxSteps, sftBatch, steps: grpoSteps }, available) {
    const labelled = available.filter(({ expected }) => expected);
    const share = grpoSteps === 0 ? 1 : sftShare;
    return labelled
      .sort((a, b) => Number(isCorrection(b)) - Number(isCorrection(a)))
      .slice(0, Math.min(Math.floor(share * labelled.length), sftMaxSteps * sftBatch));
  },

  countSteps({ sft, sftBelow, sftEpochs, sftBatch, sftMaxSteps, steps: grpoSteps }, examples, start) {
    const isWeakBase = start.name === BASE && start.accuracy < sftBelow;
    const isNeeded = sft === "auto" ? isWeakBase || grpoSteps === 0 : sft === "always";
    return isNeeded ? Math.min(sftMaxSteps, Math.ceil((sftEpochs * examples.length) / sftBatch)) : 0;
  },

  stepCost: ({ sftBatch }) => 2 * sftBatch,

  async prepareStep({ config, examples, step, steps, runSeed, sampling, endToken }) {
    const { sftBatch, sftLearningRate, sftTools, maxTokens } = config;
    const demonstrations = [];
    for (const example of passesOver(examples, runSeed, (step - 1) * sftBatch, step * sftBatch)) {
      const golden = await tokenizedDemonstration(sampling, example, { endToken, usesTools: sftTools });
      if (golden && fits(golden.turns, maxTokens)) demonstrations.push(golden);
    }
    return {
      batch: {
        objective: "supervised",
        groups: demonstrations.map(({ turns }) => sequencesOf(turns, 1)),
        learningRate: learningRateAt(step, steps, sftLearningRate, WARMUP_RATIO),
      },
      trainedOn: demonstrations.map(({ episode }) => episode),
    };
  },
};
