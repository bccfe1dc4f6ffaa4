import { createServer, type Server } from "node:http";
import cors from "cors";
import express, { type ErrorRequestHandler, type RequestHandler } from "express";
import { ledgerFolderOf, writeLedger } from "../accounts/erasure/ledger.ts";
import { Provider } from "../accounts/provider.ts";
import { Busy, PostbagError, rootCause } from "../core/errors.ts";
import type { Logger } from "../core/log.ts";
import { Capacity } from "./capacity.ts";
import { consoleRouter } from "./console/serve.ts";
import { handlerOf, sendEvent } from "./handler.ts";
import { ownChecks, settled } from "./health.ts";
import { authorise, bearerOf, identify, isSameToken } from "./identity.ts";
import { jsonBody, MAX_HEAD_BYTES, refuseUnreadable } from "./limits.ts";
import { mcpHandler } from "./mcp.ts";
import { mcpOAuthRouter } from "./mcp-oauth.ts";
import { createMetrics } from "./metrics.ts";
import { logOf, observe } from "./observe.ts";
import { openApiDocument } from "./openapi.ts";
import type { ApiParts } from "./parts.ts";
import { problemOf } from "./problems.ts";
import type { Serving } from "./route.ts";
import { ADMIN_ROUTES } from "./routes/admin.ts";
import { ANSWER_ROUTES } from "./routes/answers.ts";
import { ARCHIVE_ROUTES } from "./routes/archive.ts";
import { ASSISTANT_ROUTES } from "./routes/assistant.ts";
import { AUDIT_ROUTE } from "./routes/audit.ts";
import { BOT_ROUTES } from "./routes/bots.ts";
import { BRIEF_ROUTES } from "./routes/brief.ts";
import { CHAT_ROUTES } from "./routes/chat.ts";
import { LINK_ROUTES } from "./routes/links.ts";
import { MAIL_ROUTES } from "./routes/mail.ts";
import { ME_ROUTES } from "./routes/me.ts";
import { PEOPLE_ROUTES } from "./routes/people.ts";
import { REVIEW_ROUTES } from "./routes/review.ts";
import { SIGN_IN_ROUTES } from "./routes/sign-in.ts";
import { TRAINING_ROUTES } from "./routes/training.ts";
import { TROUBLE_ROUTES } from "./routes/troubles.ts";
import { SCIM_PATH, scimRouter } from "./scim/router.ts";

export const ROUTES = [
  ...ANSWER_ROUTES,
  ...MAIL_ROUTES,
  ...ME_ROUTES,
  ...BRIEF_ROUTES,
  ...ASSISTANT_ROUTES,
  ...CHAT_ROUTES,
  ...BOT_ROUTES,
  ...LINK_ROUTES,
  ...SIGN_IN_ROUTES,
  ...PEOPLE_ROUTES,
  ...ADMIN_ROUTES,
  ...ARCHIVE_ROUTES,
  ...TRAINING_ROUTES,
  ...REVIEW_ROUTES,
  ...TROUBLE_ROUTES,
  AUDIT_ROUTE,
];
const RETRY_SECONDS = 5;

/** Says which part is down, but not where it lives, since anyone may ask. */
async function checkReady(parts: ApiParts): Promise<void> {
  const down = (await settled(ownChecks(parts))).flatMap(({ part, state }) => (state === "up" ? [] : [part]));
  if (down.length) throw new PostbagError("unavailable", `Not ready: ${down.join(", ")}. Run \`postbag doctor\`.`);
}

/** The metrics token is checked without the database, so metrics can be scraped while the database is down. */
function metricsHandler({ archive, settings, metrics: { registry } }: Serving): RequestHandler {
  return async (request, response) => {
    const token = settings.POSTBAG_METRICS_TOKEN;
    if (!token || !isSameToken(bearerOf(request), token))
      authorise(await identify(archive.db, undefined, request), "admin");
    response.type(registry.contentType).send(await registry.metrics());
  };
}

/** Any change may have ended a right. What cannot be written now stays queued, and the worker writes it. */
function ledgerWriter({ archive, settings }: ApiParts, log: Logger): RequestHandler {
  const write = () =>
    writeLedger(archive.db, ledgerFolderOf(settings)).catch((error) =>
      log.error({ cause: rootCause(error) }, "writing the ledger failed"),
    );
  return (request, response, next) => {
    if (request.method !== "GET") response.once("close", write);
    next();
  };
}

export function createApp(given: ApiParts, log: Logger): Server {
  const capacity = new Capacity(given.settings, given.presence);
  const parts: Serving = { ...given, capacity, metrics: createMetrics(given, capacity) };
  const app = express().disable("x-powered-by").disable("etag");
  app.use(observe(log, parts.metrics));
  app.use((_request, response, next) => {
    response.set({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
    next();
  });
  app.use(cors({ origin: parts.settings.POSTBAG_CORS_ORIGINS }));
  app.use(ledgerWriter(parts, log));
  app.use(SCIM_PATH, scimRouter(parts));
  app.use(jsonBody);

  const document = openApiDocument(ROUTES);
  app.get("/openapi.json", (_request, response) => response.json(document));
  app.get("/healthz", (_request, response) => response.json({ status: "ok" }));
  app.get("/readyz", (_request, response) => checkReady(parts).then(() => response.json({ status: "ready" })));
  app.get("/metrics", metricsHandler(parts));
  const provider = new Provider(parts.settings);
  app.use(mcpOAuthRouter(parts.settings, provider));
  app.all("/mcp", mcpHandler(parts));
  // Relative, so that it also works behind a proxy that adds a prefix.
  app.get("/", (_request, response) => response.redirect("console/"));
  app.use("/console", consoleRouter(parts, provider));
  for (const route of ROUTES) app[route.method](route.path.replace(/{(\w+)}/g, ":$1"), handlerOf(route, parts));
  app.use(() => {
    throw new PostbagError("not_found", "There is no such route. /openapi.json lists them.");
  });

  const reportProblem: ErrorRequestHandler = (error, _request, response, _next) => {
    if (response.closed) return;
    const problem = problemOf(error, logOf(response));
    if (response.destroyed) return;
    response.locals.status = problem.status;
    if (response.headersSent) sendEvent(response, "problem", problem);
    else {
      if (problem.status === 401) response.set("www-authenticate", response.locals.challenge ?? "Bearer");
      if (problem.status === 429 || problem.status === 503)
        response.set("retry-after", `${error instanceof Busy ? error.retrySeconds : RETRY_SECONDS}`);
      response.status(problem.status).type("application/problem+json").json(problem);
    }
    response.end();
  };
  return createServer({ maxHeaderSize: MAX_HEAD_BYTES }, app.use(reportProblem)).on("clientError", refuseUnreadable);
}
