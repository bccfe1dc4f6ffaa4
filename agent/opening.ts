// Everything that happens before the model's first turn: the history, the first search, and the messages that hold them.
import { selfOf } from "../indexer/directory/people.ts";
import type { ChatMessage } from "../models/client.ts";
import type { Prompt } from "../models/prompts.ts";
import { firstSearch } from "./evidence/first-search.ts";
import { NO_MAIL, oneLine, showExcerpts, showTotal } from "./evidence/layout.ts";
import { type History, historyOf } from "./history.ts";
import { glossesOf, promptFor, questionMessage } from "./prompt.ts";
import type { AgentRequest, AgentShape, Situation } from "./request.ts";
import { RetrievedContext } from "./retrieved-context.ts";
import { showEvents } from "./tools/calendar.ts";

/** Some servers insist on nine letters or digits. */
const FIRST_CALL_ID = "search000";
const MAX_REPEATED_CHARACTERS = 600;

export interface Opening extends Situation {
  history: History;
  prompt: Prompt;
  /** The mails of the first search, as the model reads them. */
  evidence: string;
  messages: ChatMessage[];
}

/** After many mails, a model of a few billion parameters has lost the conversation, and takes any of them for the answer. */
function reminderOf({ question, extraTool }: AgentRequest, { messages }: History): string {
  const last = messages.at(-1)?.content ?? "";
  return [
    "---\nThose are the closest mails. They may not hold the answer.",
    ...(last && last.length <= MAX_REPEATED_CHARACTERS ? [`Your last answer: ${last.replace(/\s+/g, " ")}`] : []),
    `Question: ${oneLine(question)}`,
    ...(extraTool?.reminder ? [extraTool.reminder] : []),
  ].join("\n");
}

/** The question, and a search for it that the model seems to have made. */
function asSearch(request: AgentRequest, asked: string, found: string, history: History): ChatMessage[] {
  const call = { name: "search", arguments: JSON.stringify({ query: oneLine(request.question) }) };
  const result = found ? `${found}\n\n${reminderOf(request, history)}` : NO_MAIL;
  return [
    { role: "user", content: asked },
    { role: "assistant", content: "", tool_calls: [{ id: FIRST_CALL_ID, type: "function", function: call }] },
    { role: "tool", tool_call_id: FIRST_CALL_ID, content: result },
  ];
}

/** The question comes before the mails too, so that the model reads them with it in mind. */
const inOneMessage = (question: string, asked: string, found: string): ChatMessage[] => [
  { role: "user", content: `Question: ${oneLine(question)}\n\n${found || NO_MAIL}\n\n---\n${asked}` },
];

export async function openEpisode(agent: AgentShape, request: AgentRequest): Promise<Opening> {
  const { question, asker, previous, pastVotes, extraTool, searchFirst = firstSearch } = request;
  const { signal = new AbortController().signal, onStep = () => undefined } = request;
  const { archive } = agent;
  const prompt = promptFor(agent.model, agent.limits);
  const limits = { ...agent.limits, ...prompt.limits };
  const retrievedContext = new RetrievedContext(asker.now.zone.name, await selfOf(archive.db, asker));
  const context = { archive, asker, retrievedContext, limits, signal, onStep, extraTool };
  onStep({ doing: "searching", detail: question });

  const history = await historyOf(context, previous, request.history ?? []);
  const { exchanges, sourceIds } = history;
  const claim = request.claim ?? pastVotes?.correction?.text;
  const search = await searchFirst(context, { question, exchanges, sourceIds, claim });
  const { excerpts, listing, agenda, query } = search;
  const mails = await showExcerpts(context, excerpts);
  const events = await showEvents(context, agenda?.events ?? []);
  const evidence = [mails, [agenda?.heading ?? [], events].flat().join("\n")].filter(Boolean).join("\n\n");
  const best = excerpts.find(({ rank }) => !rank);
  if (best) onStep({ doing: "reading", detail: best.message.subject });
  // That nothing matches exactly may be the fault of how the question was read, so only a total above 0 is told.
  const total = listing?.total ? showTotal(context, listing) : "";
  const glosses = glossesOf(context, query);
  retrievedContext.facts.push(question, retrievedContext.owner?.name ?? "", ...glosses);

  const found = evidence ? [evidence, total].filter(Boolean).join("\n\n") : "";
  const asked = questionMessage(context, request, glosses, prompt.inlinesMail);
  const messages: ChatMessage[] = [
    { role: "system", content: prompt.system },
    ...history.messages,
    ...(prompt.inlinesMail ? inOneMessage(question, asked, found) : asSearch(request, asked, found, history)),
  ];
  return { request, context, history, search, prompt, evidence, messages };
}
