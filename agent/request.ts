// Who answers, and what they are asked.
import type { Step } from "../core/schemas.ts";
import type { Asker } from "../core/scope.ts";
import type { Archive } from "../indexer/retrieval/search/search.ts";
import type { ChatModel, Completion, CompletionRequest } from "../models/client.ts";
import type { Episode, Exchange } from "./episode.ts";
import type { FirstSearch, firstSearch } from "./evidence/first-search.ts";
import type { Limits } from "./limits.ts";
import type { PastVotes } from "./past-votes.ts";
import type { Tool, ToolContext } from "./tools/tool.ts";

export interface AgentRequest {
  question: string;
  asker: Asker;
  /** The asker's last episode in this conversation. */
  previous?: Episode | undefined;
  /** The conversation so far, where it has no episodes. */
  history?: Exchange[] | null | undefined;
  pastVotes?: PastVotes | undefined;
  /** An answer that the model is only to confirm from the mail, or not. */
  claim?: string | undefined;
  /** Offered in this episode only, beside the tools of the prompt. */
  extraTool?: Tool | undefined;
  /** Fires when nobody is waiting for the answer any more. */
  signal?: AbortSignal | undefined;
  onStep?: ((step: Step) => void) | undefined;
  /** Training asks one question many times, and puts a first search here that remembers its result. */
  searchFirst?: typeof firstSearch;
}

/** An episode as it stands when the model is called. */
export interface Situation {
  request: AgentRequest;
  context: ToolContext;
  search: FirstSearch;
}

/** A language model reads only the request. A script in its place may look at the situation too. */
export interface AgentModel extends Omit<ChatModel, "complete"> {
  complete(request: CompletionRequest, situation: Situation): Promise<Completion>;
}

export interface Agent {
  archive: Archive;
  model: AgentModel;
  limits: Limits;
}

/** An agent of which only the model's size and window, or its prompt, is known. That is enough to choose its evidence. */
export type AgentShape = Omit<Agent, "model"> & {
  model: Pick<ChatModel, "parameters" | "trained" | "contextTokens" | "prompt">;
};
