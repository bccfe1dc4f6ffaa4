// Tool calls as a model writes them, in the Hermes form of Qwen, SmolLM3 and Granite. A chat server parses these itself,
// but training samples and demonstrates bare tokens.
import * as z from "zod";
import { readReply } from "../core/parse.ts";

/** A function that a model may call. `parameters` is a JSON schema. */
export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface ToolCall {
  /** Empty if the model began a call and wrote no valid one. */
  name: string;
  /** JSON, unless the model has got it wrong. */
  arguments: string;
  /** The server's, where it gave one. */
  id?: string | undefined;
}

const CALL = /<tool_call>(.*?)(?:<\/tool_call>|$)/gs;
const WrittenCall = z.object({ name: z.string(), arguments: z.unknown() });

/** Splits what a model wrote into its calls and the rest. */
export function parseToolCalls(written: string): { text: string; calls: ToolCall[] } {
  const calls = [...written.matchAll(CALL)].map(([, json = ""]) => {
    const call = readReply(WrittenCall, json);
    return { name: call?.name ?? "", arguments: call ? JSON.stringify(call.arguments ?? {}) : json.trim() };
  });
  return { text: written.replace(CALL, "").trim(), calls };
}

export const formatToolCall = (call: ToolCall): string =>
  `<tool_call>\n{"name": "${call.name}", "arguments": ${call.arguments}}\n</tool_call>`;

/** The `tools` field of a request. */
export const toolsField = (tools: ToolSpec[] = []) =>
  tools.length ? { tools: tools.map((spec) => ({ type: "function" as const, function: spec })) } : {};
