// An episode as a person would tell it: what the model did in each turn, and what it got back.
import * as z from "zod";
import type { Episode, Turn } from "../../agent/episode.ts";
import { readReply } from "../../core/parse.ts";
import type { ToolCall } from "../../models/tool-calls.ts";

export const ConversationTurn = z.object({
  tool: z.string().nullable().describe("Null if the reply was cut off or empty, or has a broken call."),
  sentence: z.string().describe("What the model did, in words."),
  result: z.string().nullable().describe("What it was shown next."),
});
export type ConversationTurn = z.output<typeof ConversationTurn>;

const Values = z.record(z.string(), z.unknown());
type Values = z.output<typeof Values>;

const details = (values: Values): string =>
  Object.entries(values)
    .flatMap(([name, value]) => (value ? [`, ${name} ${value}`] : []))
    .join("");

const SENTENCES: Record<string, (values: Values) => string> = {
  search: ({ query, ...rest }) => `Searches for “${query}”${details(rest)}`,
  read: ({ mail, ...rest }) => `Opens mail ${mail}${details(rest)}`,
  calendar: ({ from, to }) => `Opens the calendar from ${from} to ${to}`,
  calculate: ({ expression }) => `Calculates ${expression}`,
};

function callSentence({ name, arguments: json }: ToolCall): string {
  const values = readReply(Values, json);
  return (values && SENTENCES[name]?.(values)) ?? `Makes a call that is not valid: ${name} ${json}`;
}

const sentenceOf = ({ tool, text, calls }: Turn): string =>
  calls?.map(callSentence).join(". ") ?? `${tool === "answer" ? "Answers" : "Writes"} “${text}”`;

/** The message with the first search's mails and all after it, without the prompt's fixed part and the history. */
export function ownMessages({ transcript, turns }: Episode): Episode["transcript"] {
  const replies = transcript.flatMap(({ role }, at) => (role === "assistant" ? [at] : []));
  return transcript.slice(((turns.length ? replies.at(-turns.length) : undefined) ?? transcript.length) - 1);
}

export function conversationOf(episode: Episode): ConversationTurn[] {
  const results: string[][] = [];
  for (const { role, content } of ownMessages(episode)) {
    if (role === "assistant") results.push([]);
    else results.at(-1)?.push(content);
  }
  return episode.turns.map((turn, at) => ({
    tool: turn.tool,
    sentence: sentenceOf(turn),
    result: results[at]?.join("\n\n") || null,
  }));
}
