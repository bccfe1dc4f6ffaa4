// Questions that have no answer yet. They outlive the page that asked them, and are asked again after a reload.
import { useEffect, useReducer } from "preact/hooks";
import type { AskRequest, Step } from "../../../core/schemas.ts";
import { ask } from "../../client.ts";
import { keep, kept } from "../../parts/kept.ts";
import { announceChange } from "../../parts/refresh.ts";

const CHANGED = "postbag-pending-changed";

interface Question {
  request: AskRequest;
  /** How many answers its conversation had before it. */
  turns: number;
}

interface Progress {
  steps: Step[];
  error?: Error;
  isAnswered?: boolean;
  stopping: AbortController;
}

/** One without `progress` was asked before the page was loaded. */
export type Pending = Question & { progress: Progress | undefined };

const progresses = new Map<string, Progress>();

/** By the id of their conversation. */
const questions = (): Map<string, Question> => new Map(JSON.parse(kept("questions") ?? "[]"));

function store(conversation: string, question: Question | undefined): void {
  const others = [...questions()].filter(([id]) => id !== conversation);
  keep("questions", JSON.stringify(question ? [[conversation, question], ...others] : others));
  dispatchEvent(new Event(CHANGED));
}

/** Also stops the work on it. */
export function forgetQuestion(conversation: string): void {
  progresses.get(conversation)?.stopping.abort();
  progresses.delete(conversation);
  store(conversation, undefined);
}

export async function askQuestion(conversation: string, { request, turns }: Question): Promise<void> {
  const progress: Progress = { steps: [], stopping: new AbortController() };
  const report = (news: Partial<Progress>): boolean =>
    Object.assign(progress, news) && dispatchEvent(new Event(CHANGED));
  progresses.set(conversation, progress);
  store(conversation, { request, turns });
  try {
    await ask(
      { ...request, conversation },
      (step) => report({ steps: [...progress.steps, step] }),
      progress.stopping.signal,
    );
    report({ isAnswered: true });
    announceChange();
  } catch (error) {
    report({ error: error as Error });
  }
}

/** The pending question of each conversation that has one, the latest first. */
export function usePending(): Map<string, Pending> {
  const [, redraw] = useReducer<number, unknown>((count) => count + 1, 0);
  useEffect(() => {
    addEventListener(CHANGED, redraw);
    redraw(undefined);
    return () => removeEventListener(CHANGED, redraw);
  }, []);
  return new Map([...questions()].map(([id, question]) => [id, { ...question, progress: progresses.get(id) }]));
}
