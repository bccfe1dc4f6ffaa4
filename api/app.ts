import cors from "cors";
import express, { type ErrorRequestHandler, type Express } from "express";
import { PostbagError } from "../core/errors.ts";
import type { Logger } from "../core/log.ts";
import { handlerOf, sendEvent } from "./handler.ts";
import { openApiDocument } from "./openapi.ts";
import { problemOf } from "./problems.ts";
import type { ApiParts } from "./route.ts";
import { ADMIN_ROUTES } from "./routes/admin.ts";
import { ARCHIVE_ROUTES } from "./routes/archive.ts";
import { BOT_ROUTES } from "./routes/bots.ts";
import { CHAT_ROUTES } from "./routes/chat.ts";
import { FEEDBACK_ROUTES } from "./routes/feedback.ts";
import { MAIL_ROUTES } from "./routes/mail.ts";
import { ME_ROUTES } from "./routes/me.ts";
import { PEOPLE_ROUTES } from "./routes/people.ts";
import { TRAINING_ROUTES } from "./routes/training.ts";

const ROUTES = [
  ...MAIL_ROUTES,
  ...FEEDBACK_ROUTES,
  ...ME_ROUTES,
  ...CHAT_ROUTES,
  ...BOT_ROUTES,
  ...PEOPLE_ROUTES,
  ...ADMIN_ROUTES,
  ...ARCHIVE_ROUTES,
  ...TRAINING_ROUTES,
];
const MAX_BODY = "32kb";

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
