import * as z from "zod";
import { createDocument, type ZodOpenApiOperationObject, type ZodOpenApiPathsObject } from "zod-openapi";
import { VERSION } from "../core/package.ts";
import { Problem } from "../core/schemas.ts";
import { type Route, takesBody } from "./route.ts";

const EVENT_STREAM = {
  "text/event-stream": { schema: z.string().describe("`step` events, then one `answer` or `problem` event.") },
};
const FILE = { "*/*": { schema: z.string().meta({ format: "binary" }) } };

function operationOf(route: Route): ZodOpenApiOperationObject {
  const { path, summary, access, input, output, streams, downloads, uploads } = route;
  const inPath = z.object(Object.fromEntries([...path.matchAll(/{(\w+)}/g)].map(([, name]) => [name, z.string()])));
  const [body, query] = takesBody(route) ? [input] : [undefined, input as z.ZodObject | undefined];
  const content = downloads ? FILE : output && { "application/json": { schema: output }, ...(streams && EVENT_STREAM) };
  return {
    summary,
    tags: [access],
    requestParams: { path: inPath, ...(query && { query }) },
    requestBody: uploads
      ? { required: true, content: FILE }
      : body && { required: true, content: { "application/json": { schema: body } } },
    responses: {
      [content ? 200 : 204]: { description: "Done.", content },
      default: { $ref: "#/components/responses/Problem" },
    },
  };
}

const probe = (summary: string) => ({ get: { summary, security: [], responses: { 200: { description: "It is." } } } });

export function openApiDocument(routes: Route[]): object {
  const paths: ZodOpenApiPathsObject = {
    "/healthz": probe("Whether the API is running"),
    "/readyz": probe("Whether the search engine and the model server answer too"),
  };
  for (const route of routes) paths[route.path] = { ...paths[route.path], [route.method]: operationOf(route) };
  const content = { "application/problem+json": { schema: Problem } };
  return createDocument({
    openapi: "3.1.0",
    info: { title: "Postbag", version: VERSION },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: { Problem: { description: "What went wrong, and what to do.", content } },
    },
  });
}
