// The small models that read mail. `models/encoder/` loads them.

/** A cross-encoder's logit that a passage answers a question. */
export type Reranker = (question: string, passage: string) => Promise<number>;

/** The probability that a hypothesis follows from a premise. */
export type Entailment = (premise: string, hypothesis: string) => Promise<number>;

export interface Embedder {
  /** Only vectors of one embedder can be compared. */
  name: string;
  embed(kind: "query" | "passage", text: string): Promise<number[]>;
}

/** Each may be missing, where it is turned off or cannot be downloaded. Search then goes by words alone. */
export interface Encoders {
  reranker?: Reranker | undefined;
  embedder?: Embedder | undefined;
}
