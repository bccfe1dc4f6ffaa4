// The model's turns: it calls tools and reads their results, until it gives an answer that holds.
import type { ChatMessage, Completion } from "../models/client.ts";
import type { ToolCall } from "../models/tool-calls.ts";
import { logprobOf } from "./confidence.ts";
import type { Turn } from "./episode.ts";
import { estimateTokens } from "./limits.ts";
import type { Opening } from "./opening.ts";
import { loops } from "./repetition.ts";
import type { AgentModel } from "./request.ts";
import type { ToolContext } from "./tools/tool.ts";
import { runCall, specOf, type ToolResult } from "./tools/tools.ts";

const TOKENS_PER_WORD = 2;
const MIN_REPLY_TOKENS = 100;
const MAX_CALLS_PER_TURN = 5;
/** With less of the window left than this, a tool's result would not be worth reading. */
const MIN_RESULT_TOKENS = 300;
/** An answer that is sent back may need a call and then the new answer, also after the last turn. */
const TURNS_TO_MEND = 2;

const ANSWER_NOW = "You can make no more calls. Answer now.";

export interface Dialogue {
  transcript: ChatMessage[];
  turns: Turn[];
  /** The model's last answer, whether or not it holds. */
  reply?: { text: string; logprob: number | undefined };
}

const tokensOf = (messages: unknown): number => estimateTokens(JSON.stringify(messages));

/** A chat template parses a call's arguments, so it must never get back ones that are not a JSON object. */
function assistantMessage(text: string, calls: Required<ToolCall>[], results: ToolResult[]): ChatMessage {
  const tool_calls = calls.map(({ id = "", name, arguments: values }, at) => ({
    id,
    type: "function" as const,
    function: { name: name || "unknown", arguments: results[at]?.isBroken ? "{}" : values },
  }));
  return { role: "assistant", content: text, ...(calls.length > 0 && { tool_calls }) };
}

/** Runs a turn's calls in order. Their results share the room that is left in the window. */
async function runCalls(calls: ToolCall[], context: ToolContext, room: number): Promise<ToolResult[]> {
  const results: ToolResult[] = [];
  for (const call of calls) {
    const left = room - tokensOf(results);
    // The selection counts four characters to a token, and the window three.
    const share = Math.floor((0.7 * left) / (calls.length - results.length));
    const limits = { ...context.limits, evidenceTokens: Math.min(context.limits.evidenceTokens, share) };
    results.push(await runCall(call, { ...context, limits }));
  }
  return results;
}

const keyOf = ({ calls = [] }: Pick<Turn, "calls">): string => calls.map((call) => call.name + call.arguments).join();

/** Adds to the dialogue until the model has answered or its turns are over. `objectTo` says what is wrong with an answer. */
export async function converse(
  model: AgentModel,
  opening: Opening,
  dialogue: Dialogue,
  objectTo: (reply: string) => string | undefined,
): Promise<void> {
  const { context, prompt } = opening;
  const { limits, signal, onStep, extraTool } = context;
  const tools = extraTool ? [...prompt.tools, specOf(extraTool)] : prompt.tools;
  const { transcript, turns } = dialogue;
  const maxTokens = Math.max(MIN_REPLY_TOKENS, TOKENS_PER_WORD * limits.answerWords);
  let [lastTurn, wasSentBack] = [limits.maxTurns, false];
  while (turns.length < lastTurn) {
    const mustAnswer = turns.length === lastTurn - 1;
    onStep({ doing: "thinking", detail: "" });
    const start = performance.now();
    const request = { messages: [...transcript], tools, mustAnswer, maxTokens, logprobs: true, signal };
    const { logprobs, calls: made = [], ...completion }: Completion = await model.complete(request, opening);
    const { text, cutOff, promptTokens, completionTokens } = completion;
    const calls = (cutOff ? [] : made.slice(0, MAX_CALLS_PER_TURN)).map((call, at) => ({
      ...call,
      id: call.id ?? `call${at}${`${turns.length}`.padStart(4, "0")}`,
    }));
    const turn: Turn = { ...completion, tool: calls[0]?.name ?? "answer", ms: Math.round(performance.now() - start) };
    const isRepeat = turns.some((other) => other.calls && keyOf(other) === keyOf({ calls }));
    turns.push(turn);

    if (calls.length) {
      const used = promptTokens ? promptTokens + completionTokens : tokensOf([transcript, tools, calls]);
      const room = limits.contextTokens - used - 2 * maxTokens;
      const results = mustAnswer ? [] : await runCalls(calls, context, Math.max(room, MIN_RESULT_TOKENS));
      turn.calls = calls;
      if (results.some(({ isBroken }) => isBroken)) turn.tool = null;
      // A model that repeats itself learns nothing from another turn.
      if (!mustAnswer && (isRepeat || room - tokensOf(results) < MIN_RESULT_TOKENS)) lastTurn = turns.length + 1;
      const last = results.at(-1);
      if (last && turns.length === lastTurn - 1) last.text += `\n\n${ANSWER_NOW}`;
      transcript.push(
        assistantMessage(text, calls, results),
        ...results.map(
          ({ text }, at): ChatMessage => ({ role: "tool", tool_call_id: calls[at]?.id ?? "", content: text }),
        ),
      );
      if (extraTool?.delivered) return;
      continue;
    }

    transcript.push(assistantMessage(text, [], []));
    if (cutOff || !text) turn.tool = null;
    else dialogue.reply = { text, logprob: logprobOf(logprobs) };
    const objection = cutOff
      ? "That was too long. Give a shorter answer."
      : text
        ? objectTo(text)
        : "That was empty. Give your answer.";
    // A model that has looped to its limit will do so again.
    if (!objection || wasSentBack || (cutOff && loops(text))) return;
    transcript.push({ role: "user", content: objection });
    [lastTurn, wasSentBack] = [Math.max(lastTurn, turns.length + TURNS_TO_MEND), true];
  }
}
