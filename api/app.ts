import cors from "cors";
import express, { type ErrorRequestHandler, type Express, type RequestHandler, type Response } from "express";
import { PostbagError } from "../core/errors.ts";
import type { Logger } from "../core/log.ts";
import { parse } from "../core/parse.ts";
import { askerFor, identify, type Narrowing } from "./identity.ts";
import { openApiDocument } from "./openapi.ts";
import { problemOf } from "./problems.ts";
import { type ApiParts, type Route, takesBody } from "./route.ts";
import { ADMIN_ROUTES } from "./routes/admin.ts";
import { CHAT_ROUTES } from "./routes/chat.ts";
import { FEEDBACK_ROUTES } from "./routes/feedback.ts";
import { MAIL_ROUTES } from "./routes/mail.ts";
import { TRAINING_ROUTES } from "./routes/training.ts";

const ROUTES = [...MAIL_ROUTES, ...FEEDBACK_ROUTES, ...CHAT_ROUTES, ...ADMIN_ROUTES, ...TRAINING_ROUTES];
const MAX_BODY = "32kb";

/** The stream opens with its first event, so that what fails before then still gets its own status. */
function sendEvent(response: Response, event: string, data: unknown): void {
  if (!response.headersSent)
    response.writeHead(200, { "content-type": "text/event-stream", "x-accel-buffering": "no" });
  response.write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
}

function handlerOf(route: Route, parts: ApiParts): RequestHandler {
  const { archive, settings } = parts;
  return async (request, response) => {
    const leaving = new AbortController();
    response.on("close", () => leaving.abort());
    const user = await identify(archive.db, settings.POSTBAG_SERVICE_TOKEN, request, route.access);
    const input = route.input && parse(route.input, takesBody(route) ? (request.body ?? {}) : request.query);
    const streaming =
      route.streams && request.accepts(["application/json", "text/event-stream"]) === "text/event-stream";
    const output = await route.handle({
      ...parts,
      user,
      input,
      params: request.params,
      signal: leaving.signal,
      asker: (narrowing?: Narrowing) => askerFor(archive.db, user, settings.POSTBAG_TIME_ZONE, narrowing),
      onStep: (step) => streaming && sendEvent(response, "step", step),
    });
    if (streaming) sendEvent(response, "answer", output);
    else if (route.output) response.json(output);
    else response.status(204);
    response.end();
  };
}

/** Says which part is down, but not where it lives, since anyone may ask. */
async function checkReady({ archive, models }: ApiParts): Promise<void> {
  const checks = { "search engine": archive.engine.exists(), "model server": models.open().then(() => true) };
  const results = await Promise.all(Object.values(checks).map((check) => check.catch(() => false)));
  const down = Object.keys(checks).filter((_, position) => !results[position]);
  if (down.length) throw new PostbagError("unavailable", `Not ready: ${down.join(", ")}. Run \`postbag doctor\`.`);
}

export function createApp(parts: ApiParts, log: Logger): Express {
  const app = express().disable("x-powered-by").disable("etag");
  app.use((_request, response, next) => {
    response.set({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
    next();
  });
  app.use(cors({ origin: parts.settings.POSTBAG_CORS_ORIGINS }));
  // Whatever the content type, because `curl -d` sends a wrong one. Tokens, not cookies, carry identity, so this is safe.
  app.use(express.json({ limit: MAX_BODY, type: () => true }));

  const document = openApiDocument(ROUTES);
  app.get("/openapi.json", (_request, response) => response.json(document));
  app.get("/healthz", (_request, response) => response.json({ status: "ok" }));
  app.get("/readyz", (_request, response) => checkReady(parts).then(() => response.json({ status: "ready" })));
  for (const route of ROUTES) app[route.method](route.path.replace(/{(\w+)}/g, ":$1"), handlerOf(route, parts));
  app.use(() => {
    throw new PostbagError("not_found", "There is no such route. /openapi.json lists them.");
  });

  const reportProblem: ErrorRequestHandler = (error, _request, response, _next) => {
    if (response.closed) return;
    const problem = problemOf(error, log);
    if (response.headersSent) sendEvent(response, "problem", problem);
    else {
      if (problem.status === 401) response.set("www-authenticate", "Bearer");
      response.status(problem.status).type("application/problem+json").json(problem);
    }
    response.end();
  };
  return app.use(reportProblem);
}
