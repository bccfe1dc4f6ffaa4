import pLimit from "p-limit";
import type { Episode } from "../../agent/episode.ts";
import type { AdapterHost } from "../../models/hosts/host.ts";
import { parseToolCalls } from "../../models/tool-calls.ts";
import type { MeasuredEpisode } from "../evaluation/metrics.ts";
import type { TrainingExample } from "../example.ts";
import { hashToUnit } from "../statistics.ts";
import type { Replier } from "./demonstrations.ts";
import type { RolloutRunner } from "./runner.ts";
import type { TurnTokens } from "./sequences.ts";

/** A checkpoint on the model server. */
export interface ServedCheckpoint {
  host: AdapterHost;
  name: string;
  servedName: string;
}

/** A sampled episode, with its metrics and its token ids. */
export interface Rollout extends MeasuredEpisode {
  episode: Episode;
  turns: TurnTokens[];
}

export interface GroupRequest {
  checkpoint: string;
  promptVersion: string | undefined;
  example: TrainingExample;
  groupSize: number;
  seed: string;
}

/** Has a sampler process sample one group. */
export type Delegate = (request: GroupRequest, signal: AbortSignal) => Promise<Rollout[]>;

export interface Sampling {
  runner: RolloutRunner;
  checkpoint: ServedCheckpoint;
  seed: string;
  /** Undefined while no sampler process runs. */
  delegate?: Delegate | undefined;
}

/** A model for one episode, which samples freely and adds the ids that it read and wrote to `turns`. */
function samplingModel({ host, name, servedName }: ServedCheckpoint, seed: string, turns: TurnTokens[]): Replier {
  return {
    name,
    async complete({ messages, tools, maxTokens, signal }) {
      const prompt = await host.tokenize(servedName, { messages, tools });
      const request = { prompt, maxTokens, signal, seed: Math.floor(2 ** 31 * hashToUnit(`${seed} ${turns.length}`)) };
      const { text, tokens, logprobs } = await host.sample(servedName, request);
      turns.push({ prompt, tokens, logprobs });
      const usage = { promptTokens: prompt.length, cachedTokens: 0, completionTokens: tokens.length };
      return { ...parseToolCalls(text), ...usage, ...(tokens.length >= maxTokens && { cutOff: true }) };
    },
  };
}

/** Returns a function that samples one group. Its calls share one limit: what the model server takes at once. */
export function groupSampler(
  { runner, checkpoint, seed, delegate }: Sampling,
  groupSize: number,
): (example: TrainingExample) => Promise<Rollout[]> {
  if (delegate)
    return (example) =>
      delegate(
        { checkpoint: checkpoint.name, promptVersion: runner.promptVersion, example, groupSize, seed },
        runner.signal,
      );
  const limit = pLimit(checkpoint.host.parallel);
  async function rollOut(example: TrainingExample, place: number): Promise<Rollout> {
    const turns: TurnTokens[] = [];
    const episode = await runner.runAsAdapter(
      samplingModel(checkpoint, `${seed} ${example.id} ${place}`, turns),
      example,
    );
    return { exampleId: example.id, episode, turns, metrics: await runner.score(episode, example) };
  }
  return (example) =>
    Promise.all(Array.from({ length: groupSize }, (_, place) => limit(rollOut, example, place))).catch((error) => {
      limit.clearQueue();
      throw error;
    });
}

/** The golden episode for a question, in the checkpoint's tokens. Undefined where there is none to show. */
export async function tokenizedDemonstration(
  { runner, checkpoint: { host, servedName } }: Sampling,
  example: TrainingExample,
  { endToken, usesTools }: { endToken: number; usesTools: boolean },
): Promise<Pick<Rollout, "episode" | "turns"> | undefined> {
  const demonstration = await runner.demonstrate(example, usesTools);
  if (!demonstration?.isWorthShowing) return undefined;
  const turns: TurnTokens[] = [];
  for (const { reply, ...read } of demonstration.turns) {
    const tokens = [...(await host.tokenize(servedName, reply)), endToken];
    turns.push({ prompt: await host.tokenize(servedName, read), tokens, logprobs: tokens.map(() => null) });
  }
  return { episode: demonstration.episode, turns };
}
