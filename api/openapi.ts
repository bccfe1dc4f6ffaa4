import { z } from "zod";
import { VERSION } from "../core/package.ts";
import { Problem } from "../core/schemas.ts";
import { type Route, takesBody } from "./route.ts";

function jsonSchema(schema: z.ZodType, io: "input" | "output") {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}

const EVENT_STREAM = {
  "text/event-stream": {
    schema: { type: "string", description: "`step` events, then one `answer` or `problem` event." },
  },
};

function operationOf(route: Route): object {
  const { path, summary, input, output, streams } = route;
  const inputSchema = input && jsonSchema(input, "input");
  const inPath = [...path.matchAll(/{(\w+)}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(takesBody(route) ? {} : (inputSchema?.properties ?? {})).map(([name, schema]) => ({
    name,
    in: "query",
    required: inputSchema?.required?.includes(name) ?? false,
    schema,
  }));
  const content = output && {
    "application/json": { schema: jsonSchema(output, "output") },
    ...(streams && EVENT_STREAM),
  };
  return {
    summary,
    tags: [route.access],
    parameters: [...inPath, ...inQuery],
    ...(takesBody(route) &&
      input && { requestBody: { required: true, content: { "application/json": { schema: inputSchema } } } }),
    responses: {
      [output ? 200 : 204]: { description: "Done.", content },
      default: { $ref: "#/components/responses/Problem" },
    },
  };
}

const probe = (summary: string): object => ({
  get: { summary, security: [], responses: { 200: { description: "It is." } } },
});

export function openApiDocument(routes: Route[]): object {
  const paths: Record<string, object> = {
    "/healthz": probe("Whether the API is running"),
    "/readyz": probe("Whether the search engine and the model server answer too"),
  };
  for (const route of routes) paths[route.path] = { ...paths[route.path], [route.method]: operationOf(route) };
  const content = { "application/problem+json": { schema: jsonSchema(Problem, "output") } };
  return {
    openapi: "3.1.0",
    info: { title: "Postbag", version: VERSION },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: { Problem: { description: "What went wrong, and what to do.", content } },
    },
  };
}
