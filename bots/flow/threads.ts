// Which earlier answer a message follows.
import { path } from "../api/connection.ts";
import type { Card } from "../card.ts";
import { keyOf } from "../platform.ts";
import type { Command, JobContext } from "./context.ts";

/** Outside a thread, a question can only follow a recent one. */
const FOLLOW_UP_SECONDS = 30 * 60;

/** The key under which the conversation's last answer is stored. */
export function conversationOf({ platform, origin: { channel = "", thread } }: JobContext) {
  const key = keyOf(platform.name, channel, thread);
  return thread ? { key: `thread:${key}`, start: key } : { key };
}

/** A thread may start at a question or at an answer, and goes on from its own last answer. */
export async function lastAnswerIn(context: JobContext): Promise<string | undefined> {
  const { api } = context;
  const { key, start } = conversationOf(context);
  return start ? ((await api.linkedAnswer(key)) ?? api.linkedAnswer(start)) : api.linkedAnswer(key, FOLLOW_UP_SECONDS);
}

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
