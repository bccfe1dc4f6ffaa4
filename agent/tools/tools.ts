import * as z from "zod";
import { PostbagError } from "../../core/errors.ts";
import { parseJson } from "../../core/parse.ts";
import type { ToolCall, ToolSpec } from "../../models/tool-calls.ts";
import { oneLine } from "../evidence/layout.ts";
import { calculateTool } from "./calculate.ts";
import { calendarTool } from "./calendar.ts";
import { readTool } from "./read.ts";
import { searchTool } from "./search.ts";
import type { Tool, ToolContext } from "./tool.ts";

export const TOOLS: Tool[] = [searchTool, readTool, calendarTool, calculateTool];

/** Limits and patterns cost tokens in every prompt, and some servers' grammars get them wrong. Errors name them instead. */
const UNSTATED = ["$schema", "minimum", "maximum", "minLength", "maxLength", "pattern", "format"];

export function specOf({ name, description, schema }: Tool): ToolSpec {
  const json = JSON.stringify(z.toJSONSchema(schema, { io: "input" }), (key, value) =>
    UNSTATED.includes(key) ? undefined : value,
  );
  return { name, description, parameters: JSON.parse(json) };
}

export const TOOL_SPECS = TOOLS.map(specOf);

export interface ToolResult {
  text: string;
  /** The call named no tool, or its arguments did not fit the tool's schema. */
  isBroken: boolean;
}

/** Some models write null for an argument that they leave out. */
const Arguments = z
  .record(z.string(), z.unknown())
  .transform((values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null)));

/** Runs a call. What the model has got wrong becomes the result, so that it can try again. */
export async function runCall(call: ToolCall, context: ToolContext): Promise<ToolResult> {
  const tools = TOOLS.concat(context.extraTool ?? []);
  const tool = tools.find(({ name }) => name === call.name);
  let values: unknown;
  try {
    if (!tool) throw new PostbagError("invalid", `Call one of: ${tools.map(({ name }) => name).join(", ")}.`);
    const schema = Arguments.pipe(tool.schema as z.ZodType<unknown, Record<string, unknown>>);
    values = parseJson(schema, call.arguments, "The call");
    return { text: await tool.run(values, context), isBroken: false };
  } catch (error) {
    if (!(error instanceof PostbagError && ["invalid", "not_found"].includes(error.code))) throw error;
    return { text: `Error: ${oneLine(error.message)}`, isBroken: values === undefined };
  }
}
