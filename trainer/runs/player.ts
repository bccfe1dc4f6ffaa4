import { LRUCache } from "lru-cache";
import type { Episode } from "../../agent/episode.ts";
import { findEpisode, saveEpisode } from "../../agent/episodes.ts";
import { type FirstSearch, firstSearch } from "../../agent/first-search.ts";
import { type Agent, type Inquiry, RETRIEVED_MAILS, runEpisode } from "../../agent/loop.ts";
import type { ToolContext } from "../../agent/tools/tool.ts";
import type { ChatModel } from "../../models/client.ts";
import { type Judge, judgeWithoutGolden } from "../judge/judge.ts";
import { recordVerdict, rewardFor } from "../rewards/store.ts";
import type { Exercise } from "../training-set.ts";
import { type Mark, markOf } from "./marks.ts";

const REMEMBERED_SEARCHES = 2000;

/** Puts a run's questions to models, through the loop that serves people. */
export class Player {
  private readonly agent: Omit<Agent, "model">;
  private readonly judge: Judge;
  private readonly signal: AbortSignal;
  private readonly searches = new LRUCache<string, Promise<FirstSearch>>({ max: REMEMBERED_SEARCHES });

  constructor(agent: Omit<Agent, "model">, judge: Judge, signal: AbortSignal) {
    this.agent = agent;
    this.judge = judge;
    this.signal = signal;
  }

  /** `watch` is handed what the tools are, including the desk with the mails that have been shown. */
  async play(model: ChatModel, exercise: Exercise, watch?: (context: ToolContext) => void): Promise<Episode> {
    const { id, question, asker, vote } = exercise;
    const searchFirst: Inquiry["searchFirst"] = (context, ...rest) => {
      watch?.(context);
      const search =
        this.searches.get(id) ??
        firstSearch(context, ...rest).then((found) => ({ ...found, hits: found.hits.slice(0, RETRIEVED_MAILS) }));
      this.searches.set(id, search);
      search.catch(() => this.searches.delete(id));
      return search;
    };
    this.signal.throwIfAborted();
    const previous = vote?.follows ? (await findEpisode(this.judge.db, vote.follows))?.episode : undefined;
    return runEpisode({ ...this.agent, model }, { question, asker, previous, searchFirst, signal: this.signal });
  }

  /** Stores the episode, and judges it. */
  async mark(episode: Episode, exercise: Exercise): Promise<Mark> {
    const { judge } = this;
    const { expected, vote } = exercise;
    await saveEpisode(judge.db, episode, null);
    const verdict = await (expected
      ? recordVerdict(judge, episode, expected)
      : judgeWithoutGolden(judge, episode, vote?.answer ?? null));
    // Without a golden answer, the question is taken to have one in some mail.
    const terms = verdict && (await rewardFor(judge.db, episode, verdict, expected ?? { answer: "", sources: [[]] }));
    return markOf(episode, exercise, verdict, terms);
  }
}
