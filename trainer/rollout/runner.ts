import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { Episode } from "../../agent/episode.ts";
import { findEpisode, saveEpisode } from "../../agent/episodes.ts";
import { type FirstSearch, firstSearch } from "../../agent/evidence/first-search.ts";
import type { Limits } from "../../agent/limits.ts";
import { runEpisode } from "../../agent/loop.ts";
import type { Agent, AgentModel, AgentRequest } from "../../agent/request.ts";
import type { Presence } from "../../core/presence.ts";
import type { Settings } from "../../core/settings.ts";
import { loadPrompt } from "../../models/prompts.ts";
import type { Models } from "../../models/serving.ts";
import type { Judge } from "../evaluation/judge/judge.ts";
import { rankAnswers } from "../evaluation/judge/ranking.ts";
import { type EpisodeMetrics, metricsOf } from "../evaluation/metrics.ts";
import type { TrainingExample } from "../example.ts";
import { recordReward, recordVerdict } from "../rewards/store.ts";
import { type Demonstration, demonstrate, type Replier } from "./demonstrations.ts";

const REMEMBERED_QUESTIONS = 1000;
const YIELD_POLL_MS = 100;

export interface RolloutParts {
  agent: Omit<Agent, "model">;
  models: Models;
  judge: Judge;
  settings: Pick<Settings, "TRAIN_YIELD_SECONDS">;
  presence?: Presence | undefined;
}

/** The messages of an episode that hold mail. A small model's first search is in its question's message. */
const mailReadIn = ({ transcript }: Episode): string[] =>
  transcript.flatMap(({ role, content }) => (role === "tool" || role === "user" ? [content] : []));

/** Puts a run's questions to models, through the loop that serves people. */
export class RolloutRunner {
  private readonly searches = new LRUCache<string, Promise<FirstSearch>>({ max: REMEMBERED_QUESTIONS });

  constructor(
    private readonly parts: RolloutParts,
    readonly signal: AbortSignal,
    /** Names the stored prompt of the adapter under training, once its run has settled that. */
    public promptVersion?: string,
  ) {}

  /** People's questions go first. The wait has an end, so that a run also advances on a busy day. */
  private async giveWay(): Promise<void> {
    const { presence, settings } = this.parts;
    const end = Date.now() + 1000 * settings.TRAIN_YIELD_SECONDS;
    while (Date.now() < end && (await presence?.count("question")))
      await sleep(YIELD_POLL_MS, undefined, { signal: this.signal });
  }

  /** Runs one episode, with any `limits` in place of the serving ones. A question's first search is made once, and then reused. */
  async run(model: AgentModel, example: TrainingExample, limits: Partial<Limits> = {}): Promise<Episode> {
    const { id, question, asker, history, vote } = example;
    const searchFirst: AgentRequest["searchFirst"] = (context, conversation) => {
      // The live model and the adapter under training may have different prompts, and so different evidence.
      const key = JSON.stringify([id, context.limits, conversation]);
      const search = this.searches.get(key) ?? firstSearch(context, conversation);
      this.searches.set(key, search);
      search.catch(() => this.searches.delete(key));
      return search;
    };
    await this.giveWay();
    this.signal.throwIfAborted();
    const { agent, judge } = this.parts;
    const previous = vote?.follows ? (await findEpisode(judge.db, vote.follows))?.episode : undefined;
    return runEpisode(
      { ...agent, model, limits: { ...agent.limits, ...limits } },
      { question, asker, history, previous, searchFirst, signal: this.signal },
    );
  }

  /** Runs an episode in which `replier` stands in for the adapter under training, and gets that adapter's prompt. */
  async runAsAdapter(replier: Replier, example: TrainingExample): Promise<Episode> {
    const prompt = await loadPrompt(this.parts.judge.db, this.promptVersion);
    return this.run({ ...replier, trained: true, prompt }, example);
  }

  /** The golden episode for a question. Undefined if the question has no golden answer. */
  async demonstrate(example: TrainingExample, usesTools: boolean): Promise<Demonstration | undefined> {
    const { expected } = example;
    if (!expected) return undefined;
    return demonstrate((script) => this.runAsAdapter(script, example), { ...example, expected }, usesTools);
  }

  /** Judges an episode against its golden answer, and stores it with its reward. */
  async score(episode: Episode, example: TrainingExample): Promise<EpisodeMetrics> {
    const { judge } = this.parts;
    await saveEpisode(judge.db, episode, null);
    const scored = example.expected && (await recordVerdict(judge, episode, example.expected, example));
    return metricsOf(episode, example, scored?.verdict, scored?.terms);
  }

  /** Scores a question's episodes. Without a golden answer, the judge ranks them side by side. */
  async scoreGroup(episodes: Episode[], example: TrainingExample): Promise<EpisodeMetrics[]> {
    const { judge } = this.parts;
    const inTurn = pLimit(1);
    if (example.expected) return inTurn.map(episodes, (episode) => this.score(episode, example));
    const ranks = await rankAnswers(judge, {
      question: example.question,
      mail: episodes.flatMap(mailReadIn),
      rejected: example.vote?.answer ?? null,
      answers: episodes.map(({ said }) => said?.text ?? null),
    });
    return inTurn.map(episodes, async (episode, place) => {
      await saveEpisode(judge.db, episode, null);
      const rank = episode.timedOut ? undefined : ranks?.[place];
      const terms =
        rank === undefined ? undefined : await recordReward(judge.db, { episode, verdict: { rank }, sources: [] });
      return metricsOf(episode, example, undefined, terms);
    });
  }
}
