import pLimit from "p-limit";
import type { Episode } from "../../agent/episode.ts";
import { PostbagError } from "../../core/errors.ts";
import type { Completion, CompletionRequest } from "../../models/client.ts";
import type { AdapterHost, Sample } from "../../models/hosts/host.ts";
import { parseToolCalls } from "../../models/tool-calls.ts";
import type { EpisodeMetrics, MeasuredEpisode } from "../evaluation/metrics.ts";
import type { TrainingExample } from "../example.ts";
import { hashToUnit } from "../statistics.ts";
import type { RolloutRunner } from "./runner.ts";
import type { TurnTokens } from "./sequences.ts";

/** Log-probabilities take half of llama.cpp's time for a reply. With 16-bit weights they only feed an alarm, so few have them. */
const CHECKED_SHARE = 0.25;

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

type Draw = (request: CompletionRequest, count: number, seed: string) => Promise<(Sample & { prompt: number[] })[]>;

const drawingFrom =
  ({ host, servedName }: ServedCheckpoint, checkedShare: number): Draw =>
  async ({ messages, tools, maxTokens, signal }, count, seed) => {
    const prompt = await host.tokenize(servedName, { messages, tools });
    const logprobs = hashToUnit(`check ${seed}`) < checkedShare;
    const request = { prompt, maxTokens, count, logprobs, signal, seed: Math.floor(2 ** 30 * hashToUnit(seed)) };
    return (await host.sample(servedName, request)).map((sample) => ({ ...sample, prompt }));
  };

/** Samples one group. Its episodes all begin with the same messages, so their first turns are drawn in one request. */
async function sampleGroup(
  { runner, checkpoint, seed }: Sampling,
  example: TrainingExample,
  groupSize: number,
): Promise<Rollout[]> {
  const draw = drawingFrom(checkpoint, (await checkpoint.host.bytesPerWeight()) < 2 ? 1 : CHECKED_SHARE);
  let firstTurns: ReturnType<Draw> | undefined;
  async function rollOut(place: number): Promise<Pick<Rollout, "episode" | "turns">> {
    const turns: TurnTokens[] = [];
    async function complete(request: CompletionRequest): Promise<Completion> {
      firstTurns ??= draw(request, groupSize, `${seed} ${example.id}`);
      const sample = turns.length
        ? (await draw(request, 1, `${seed} ${example.id} ${place} ${turns.length}`))[0]
        : (await firstTurns)[place];
      if (!sample) throw new PostbagError("unavailable", "The model server gave fewer replies than it was asked for.");
      const { text, prompt, tokens, logprobs } = sample;
      turns.push({ prompt, tokens, logprobs });
      const usage = { promptTokens: prompt.length, cachedTokens: 0, completionTokens: tokens.length };
      return { ...parseToolCalls(text), ...usage, ...(tokens.length >= request.maxTokens && { cutOff: true }) };
    }
    return { episode: await runner.runAsAdapter({ name: checkpoint.name, complete }, example), turns };
  }
  const places = Array.from({ length: groupSize }, (_, place) => place);
  const limit = pLimit(checkpoint.host.parallel);
  const sampled = await limit.map(places, rollOut).finally(limit.clearQueue);
  const metrics = await runner.scoreGroup(
    sampled.map(({ episode }) => episode),
    example,
  );
  return sampled.map((each, place) => ({ ...each, exampleId: example.id, metrics: metrics[place] as EpisodeMetrics }));
}

/** Returns a function that samples one group. Its calls share one limit: what the model server takes at once. */
export function groupSampler(sampling: Sampling, groupSize: number): (example: TrainingExample) => Promise<Rollout[]> {
  const { runner, checkpoint, seed, delegate } = sampling;
  if (delegate)
    return (example) =>
      delegate(
        { checkpoint: checkpoint.name, promptVersion: runner.promptVersion, example, groupSize, seed },
        runner.signal,
      );
  const limit = pLimit(Math.ceil(checkpoint.host.parallel / groupSize));
  return (example) =>
    limit(sampleGroup, sampling, example, groupSize).catch((error) => {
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
