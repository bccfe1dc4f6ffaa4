import { z } from "zod";
import { readReply } from "../../core/parse.ts";
import { answerTool } from "./answer.ts";
import { readTool } from "./read.ts";
import { searchTool } from "./search.ts";
import type { Tool } from "./tool.ts";

export const TOOLS: Tool[] = [answerTool, readTool, searchTool];

/** The JSON schema that the model server holds a reply to. It admits only the handles of mails that were shown. */
export function schemaOfCalls(tools: Tool[], handles: number[]): Record<string, unknown> {
  const handle = z.literal(handles.length ? handles : [0]);
  const anyOf = tools.map((tool) => {
    const { $schema: _, ...schema } = z.toJSONSchema(tool.schema(handle));
    return schema;
  });
  return { type: "object", anyOf };
}

/** Any number passes as a handle here: citing a mail that was never shown is the grounding check's to judge. */
export function parseCall(tools: Tool[], reply: string): { tool: Tool; call: unknown } | undefined {
  return tools.map((tool) => ({ tool, call: readReply(tool.schema(z.int()), reply) })).find(({ call }) => call);
}
