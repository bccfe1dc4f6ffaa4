// The encoders that read two texts together.
import { PostbagError } from "../../core/errors.ts";
import type { Entailment, Reranker } from "../../indexer/retrieval/encoders.ts";
import type { ModelStore } from "../store.ts";
import { loadEncoder } from "./encoder.ts";

const MAX_QUESTION_TOKENS = 64;
const MAX_PASSAGE_TOKENS = 160;
const MAX_PREMISE_TOKENS = 320;

function softmax(logits: number[]): number[] {
  const largest = Math.max(...logits);
  const odds = logits.map((logit) => Math.exp(logit - largest));
  const total = odds.reduce((sum, each) => sum + each);
  return odds.map((each) => each / total);
}

export async function loadReranker(
  store: ModelStore,
  name: string,
  threads: number,
  preloads = false,
): Promise<Reranker> {
  const { run } = await loadEncoder(store, name, { threads, preloads });
  return async (question, passage) =>
    Number((await run([question, MAX_QUESTION_TOKENS], [passage, MAX_PASSAGE_TOKENS]))[0]);
}

export async function loadEntailment(store: ModelStore, name: string, threads: number): Promise<Entailment> {
  const { labels, run } = await loadEncoder(store, name, { threads });
  if (!labels.includes("entailment"))
    throw new PostbagError("invalid", `${name} has no "entailment" label. Name a model trained on NLI.`);
  return async (premise, hypothesis) => {
    const probabilities = softmax(await run([premise, MAX_PREMISE_TOKENS], [hypothesis, MAX_PASSAGE_TOKENS]));
    return probabilities[labels.indexOf("entailment")] ?? 0;
  };
}
