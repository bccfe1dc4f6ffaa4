import * as z from "zod";
import type { Episode } from "../../agent/episode.ts";
import { saveEpisode } from "../../agent/episodes.ts";
import { runEpisode } from "../../agent/loop.ts";
import { openEpisode } from "../../agent/opening.ts";
import { promptFor } from "../../agent/prompt.ts";
import { loops } from "../../agent/repetition.ts";
import { withoutMarks } from "../../agent/reply.ts";
import type { Agent, AgentShape } from "../../agent/request.ts";
import type { Database } from "../../core/database.ts";
import type { Asker } from "../../core/scope.ts";
import { loadMessages, type Message } from "../../indexer/message.ts";
import type { Archive } from "../../indexer/retrieval/search/search.ts";
import { checkOnly } from "./check-only.ts";
import type { GoldenQuestion } from "./questions.ts";

const MAX_COHERENT_WORDS = 150;

/** A search-only run leaves out everything from `status` on. docs/evaluation.md describes the fields. */
export const Outcome = z.object({
  retrieved: z.array(z.string()),
  ms: z.number(),
  status: z.enum(["answered", "unknown"]).optional(),
  answer: z.string().optional(),
  cited: z.array(z.string()).optional(),
  seen: z.array(z.string()).optional(),
  evidence: z.string().optional(),
  passes: z.boolean().optional(),
  wrongPasses: z.boolean().optional(),
  turns: z.number().optional(),
  said: z.string().nullable().optional(),
  fabricated: z.object({ said: z.boolean(), delivered: z.boolean() }).optional(),
  logprob: z.number().optional(),
  judged: z.enum(["right", "wrong"]).optional(),
  saidJudged: z.enum(["right", "wrong"]).optional(),
  coherent: z.boolean().optional(),
  tokens: z.object({ prompt: z.number(), cached: z.number(), completion: z.number() }).optional(),
});
export type Outcome = z.output<typeof Outcome>;

export const Prediction = Outcome.extend({ id: z.union([z.string(), z.number()]), run: z.string() });
export type Prediction = z.output<typeof Prediction>;

/** One way of answering questions. */
export interface Predictor {
  /** Names the model and settings, so that a resumed run cannot mix two of them. */
  run: string;
  predict(question: string, asker: Asker, golden: GoldenQuestion): Promise<Outcome>;
}

const rankingOf = ({ reranker, embedder }: Archive): string =>
  `${reranker ? "reranked" : "keywords"}${embedder ? ` with ${embedder.name}` : ""}`;

function evidenceSettingsOf({ archive, model, limits }: AgentShape): string {
  const prompt = promptFor(model, limits);
  const { shownMails, evidenceTokens } = prompt.limits;
  return `prompt ${prompt.version}, ${rankingOf(archive)}, ${shownMails} mails, ${evidenceTokens} tokens`;
}

const msSince = (start: number): number => Math.round(performance.now() - start);
const headerIdsOf = (mails: { message: Message }[]): string[] => mails.map(({ message }) => message.headerId);

/** What the model would be shown with each question. */
export const evidencePredictor = (agent: AgentShape): Predictor => ({
  run: `evidence only, ${evidenceSettingsOf(agent)}`,
  async predict(question, asker, { history }) {
    const start = performance.now();
    const { search, context, evidence } = await openEpisode(agent, { question, asker, history });
    const [retrieved, seen] = [headerIdsOf(search.hits), headerIdsOf(context.retrievedContext.mails)];
    return { retrieved, seen, evidence, ms: msSince(start) };
  },
});

export const searchPredictor = (agent: AgentShape): Predictor => ({
  run: `search only, ${rankingOf(agent.archive)}`,
  async predict(...question) {
    const { retrieved, ms } = await evidencePredictor(agent).predict(...question);
    return { retrieved, ms };
  },
});

/** Whether verification lets each question's right answer through, and its wrong one. */
export const checkPredictor = (archive: Archive): Predictor => ({
  run: "check only",
  async predict(_question, asker, golden) {
    const start = performance.now();
    return { ...(await checkOnly(archive.db, { ...golden, asker })), retrieved: [], ms: msSince(start) };
  },
});

/** Every call was valid, and the answer is short and does not go round in circles. */
export function isCoherent({ turns, said }: Episode): boolean {
  const text = said?.text ?? "";
  const isShort = text.split(/\s+/).length <= MAX_COHERENT_WORDS;
  return said !== null && said.text !== "" && turns.every(({ tool }) => tool) && isShort && !loops(text);
}

/** The model cited a mail that it was not shown, or gave a value that it was not. */
export const isFabricated = ({ flaw }: Episode): boolean => flaw === "unshown-source" || flaw === "unsupported";

/** Looks the delivered sources up afresh, without trusting the episode's own check. */
async function deliversUnshownMail(db: Database, { delivered, shown, scope }: Episode): Promise<boolean> {
  if (delivered.status !== "answered") return false;
  const ids = delivered.sources.map(({ id }) => id);
  const inScope = await loadMessages(db, scope, ids);
  return inScope.length < ids.length || !ids.every((id) => shown.some((mail) => mail.id === id));
}

export async function outcomeOf(db: Database, episode: Episode): Promise<Outcome> {
  const { delivered, retrieved, shown, turns, said, logprob, ms } = episode;
  const messageIds = (mails: { messageId: string }[]): string[] => mails.map(({ messageId }) => messageId);
  const total = (key: "promptTokens" | "cachedTokens" | "completionTokens"): number =>
    turns.reduce((sum, turn) => sum + turn[key], 0);
  return {
    status: delivered.status,
    answer: delivered.answer,
    cited: delivered.status === "answered" ? messageIds(delivered.sources) : [],
    retrieved: messageIds(retrieved),
    seen: messageIds(shown),
    turns: turns.length,
    ms,
    said: said?.text ? withoutMarks(said.text) : null,
    logprob,
    fabricated: { said: isFabricated(episode), delivered: await deliversUnshownMail(db, episode) },
    coherent: isCoherent(episode),
    tokens: { prompt: total("promptTokens"), cached: total("cachedTokens"), completion: total("completionTokens") },
  };
}

export function agentPredictor(agent: Agent): Predictor {
  const { archive, model, limits } = agent;
  return {
    run: `${model.name}, ${evidenceSettingsOf(agent)}, ${promptFor(model, limits).limits.maxTurns} turns`,
    async predict(question, asker, { history }) {
      const episode = await runEpisode(agent, { question, asker, history });
      await saveEpisode(archive.db, episode, null);
      return outcomeOf(archive.db, episode);
    },
  };
}
