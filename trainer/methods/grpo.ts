// Group Relative Policy Optimization (GRPO): sample several episodes of a question, and reinforce the better ones.
import type { Episode } from "../../agent/episode.ts";
import { PostbagError } from "../../core/errors.ts";
import type { TrainingConfig } from "../config.ts";
import { summarise } from "../evaluation/metrics.ts";
import type { TrainingExample } from "../example.ts";
import { isSuccess } from "../rewards/terms.ts";
import { groupSampler, type Rollout, tokenizedDemonstration } from "../rollout/rollouts.ts";
import { fits, type Sequence, sequencesOf } from "../rollout/sequences.ts";
import { mean } from "../statistics.ts";
import { advantagesOf } from "./advantages.ts";
import { drawExamples, learningRateAt } from "./curriculum.ts";
import type { StepContext, TrainingMethod } from "./method.ts";

/** Groups that teach nothing are replaced by others, until this many times the wanted number have been tried. */
const MAX_TRIES = 3;

export interface Group {
  rollouts: Rollout[];
  /** What is trained on. Empty if the group teaches nothing. */
  sequences: Sequence[];
  /** The episodes behind those sequences. */
  trainedOn: Episode[];
  isFlat: boolean;
}

/** Episodes without a verdict, and those too long to train on, are left out before the rewards are centred. */
export function groupOf(rollouts: Rollout[], config: TrainingConfig): Group {
  const usable = rollouts.filter(({ metrics, turns }) => metrics.reward !== null && fits(turns, config.maxTokens));
  const rewards = usable.map(({ metrics }) => metrics.reward ?? 0);
  const advantages = advantagesOf(rewards, config);
  for (const [place, { metrics }] of usable.entries()) metrics.advantage = advantages?.[place] ?? 0;
  const trained = advantages ? usable : [];
  return {
    rollouts,
    sequences: trained.flatMap(({ turns, metrics }) => sequencesOf(turns, metrics.advantage ?? 0)),
    trainedOn: trained.map(({ episode }) => episode),
    isFlat: !advantages,
  };
}

/**
 * A group without a right answer cannot teach one, so it gets the golden episode as a supervised term, as in LUFFY
 * (arXiv 2504.14945) and CHORD (arXiv 2508.11408). For tokens that no sampler drew, the gradient of GRPO's objective
 * is that of the supervised loss times the advantage.
 */
async function withGoldenEpisode(context: StepContext, example: TrainingExample, group: Group): Promise<Group> {
  const { config, sampling, endToken } = context;
  if (!config.goldenWeight || group.rollouts.some(({ metrics }) => isSuccess(metrics.reward))) return group;
  const golden = await tokenizedDemonstration(sampling, example, { endToken, usesTools: true });
  if (!golden || !fits(golden.turns, config.maxTokens)) return group;
  return {
    ...group,
    sequences: [...group.sequences, ...sequencesOf(golden.turns, config.goldenWeight)],
    trainedOn: [...group.trainedOn, golden.episode],
  };
}

/** DAPO's dynamic sampling: draws questions until enough groups have something to teach. */
async function sampleGroups(context: StepContext): Promise<Group[]> {
  const { config, examples, history, stepSeed, sampling } = context;
  const sampleGroup = groupSampler(sampling, config.groupSize);
  const waiting = drawExamples(examples, history, `${stepSeed}`).slice(0, MAX_TRIES * config.groups);
  const groups: Group[] = [];
  const missing = (): number => config.groups - groups.filter(({ sequences }) => sequences.length).length;
  while (missing() && waiting.length) {
    const sampled = waiting
      .splice(0, missing())
      .map(async (example) => withGoldenEpisode(context, example, groupOf(await sampleGroup(example), config)));
    groups.push(...(await Promise.all(sampled)));
  }
  if (groups.every(({ rollouts }) => rollouts.every(({ episode }) => episode.timedOut)))
    throw new PostbagError("timeout", "Every episode of a step ran out of time. Raise POSTBAG_DEADLINE_SECONDS.");
  return groups;
}

export const grpo: TrainingMethod = {
  name: "grpo",
  label: "GRPO",
  doing: "learning from its own answers",
  onPolicy: true,

  selectExamples: (_config, available) => available,

  countSteps: ({ steps, epochs, groups }, examples) => steps ?? Math.ceil((epochs * examples.length) / groups),

  stepCost: ({ groups, groupSize }) => groups * (2 + 1.5 * groupSize),

  async prepareStep(context) {
    const { config, step, steps } = context;
    const groups = await sampleGroups(context);
    const rollouts = groups.flatMap(({ rollouts }) => rollouts);
    const flatShare = mean(groups.map(({ isFlat }) => isFlat)) ?? 0;
    return {
      batch: {
        objective: "grpo",
        groups: groups.map(({ sequences }) => sequences).filter(({ length }) => length),
        learningRate: learningRateAt(step, steps, config.learningRate, config.warmupRatio),
        updates: config.updates,
        klWeight: config.klWeight,
      },
      trainedOn: groups.flatMap(({ trainedOn }) => trainedOn),
      sampled: { rollouts, summary: { ...summarise(rollouts), groups: groups.length, flatShare } },
    };
  },
};
