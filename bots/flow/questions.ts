import { type Answer, type AskRequest, Question, type Step } from "../../core/schemas.ts";
import { path } from "../api/connection.ts";
import type { Card } from "../card.ts";
import { keyOf } from "../platform.ts";
import { votableCard } from "./answers.ts";
import { subjectOf } from "./cards.ts";
import { type Command, checked, type JobContext, type Presses } from "./context.ts";

/** Outside a thread, a question can only follow a recent one. */
const FOLLOW_UP_SECONDS = 30 * 60;
/** Edits are what platforms ration most, so a step is shown only once it has lasted a while. */
const STEP_MS = 1000;

function wordsFor({ doing, detail }: Step): string | undefined {
  if (doing === "reading") return `Reading “${subjectOf(detail)}”…`;
  return doing === "searching" && !detail ? "Searching with other words…" : undefined;
}

/** Shows the agent's steps by editing the reply. `stop` resolves once the last edit has landed. */
function showSteps({ show }: JobContext, spareEdits: number): { onStep(step: Step): void; stop(): Promise<unknown> } {
  let [edits, latest, shown]: [number, string?, string?] = [spareEdits];
  let editing: Promise<unknown> = Promise.resolve();
  const timer = setInterval(() => {
    const text = latest;
    if (!text || text === shown || edits-- <= 0) return;
    shown = text;
    editing = editing.then(() => show({ text })).catch(() => undefined);
  }, STEP_MS);
  return {
    onStep(step) {
      latest = wordsFor(step) ?? latest;
    },
    stop() {
      clearInterval(timer);
      return editing;
    },
  };
}

/** The key under which the conversation's last answer is stored. */
function conversationOf({ platform, origin: { channel = "", thread } }: JobContext): { key: string; start?: string } {
  const key = keyOf(platform.name, channel, thread);
  return thread ? { key: `thread:${key}`, start: key } : { key };
}

/** A thread may start at a question or at an answer, and goes on from its own last answer. */
async function lastAnswerIn(context: JobContext): Promise<string | undefined> {
  const { api } = context;
  const { key, start } = conversationOf(context);
  return start ? ((await api.linkedAnswer(key)) ?? api.linkedAnswer(start)) : api.linkedAnswer(key, FOLLOW_UP_SECONDS);
}

async function ask(context: JobContext, request: AskRequest, spareEdits: number): Promise<Answer> {
  const { api } = context;
  const timeZone = await api.timeZone();
  const steps = showSteps(context, spareEdits);
  return api.ask({ ...request, timeZone }, steps.onStep).finally(steps.stop);
}

async function reply(context: JobContext, request: AskRequest): Promise<unknown> {
  const { api, key, platform, origin, isRetry, show } = context;
  const given = isRetry ? await api.linkedAnswer(key) : undefined;
  const { message, spareEdits } = await show({ text: "Looking through your mail…" });
  const answer = await (given ? api.answer(given) : ask(context, request, spareEdits));
  // The person may have left the company while the model worked.
  await platform.identify(origin.account);

  // Linked before it is shown, so that the quickest thumb finds it.
  const replyKeys = message
    ? [keyOf(platform.name, message.channel, message.id), keyOf(platform.name, message.channel)]
    : [];
  const isElsewhere = message?.channel !== origin.channel;
  await api.link([key, conversationOf(context).key, ...replyKeys.slice(0, isElsewhere ? 2 : 1)], answer.id);
  const place = origin.channel && !origin.direct ? [origin.channel, origin.thread ?? ""] : [];
  return show(await votableCard(context, answer, null, place));
}

export const answerQuestion = async (context: JobContext, text: string): Promise<unknown> =>
  reply(context, { question: checked(Question, text, "Your question"), follows: await lastAnswerIn(context) });

async function startAfresh(context: JobContext): Promise<Card> {
  await context.api.send(path`DELETE /v1/chat/${conversationOf(context).key}`);
  return (await lastAnswerIn(context))
    ? { text: "Here I go on from the answer that this began with. To start afresh, ask in a message of its own." }
    : { text: "Starting afresh. What would you like to know?" };
}

export const NEW_COMMAND: Command = {
  usage: "new – start a new conversation",
  pattern: /^new(?:\s+(?:chat|conversation|topic))?$/i,
  run: startAfresh,
};

export const QUESTION_PRESSES: Presses = {
  /** The API knows the person's vote, and does not repeat what they rejected. */
  async retry(context, answerId = "") {
    const { question, follows } = await context.api.answer(answerId);
    return reply(context, { question, follows: follows ?? undefined });
  },
};
