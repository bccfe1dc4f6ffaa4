// Turns a route into an Express handler: who is calling, whether they may, and the record of it.
import type { Request, RequestHandler, Response } from "express";
import { PostbagError } from "../core/errors.ts";
import { parse } from "../core/parse.ts";
import { audit } from "./audit.ts";
import { askerFor, authorise, type Caller, identify } from "./identity.ts";
import type { User } from "./people/users.ts";
import { type ApiParts, type Route, takesBody } from "./route.ts";

const MAX_ACTION_CHARACTERS = 500;

/** The stream opens with its first event, so that what fails before then still gets its own status. */
export function sendEvent(response: Response, event: string, data: unknown): void {
  if (!response.headersSent)
    response.writeHead(200, { "content-type": "text/event-stream", "x-accel-buffering": "no" });
  response.write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
}

/** Runs `work`, and logs it if it is an admin's change or a refusal of an admin's route. */
async function audited<Output>(
  { archive: { db } }: ApiParts,
  { route, request, caller }: { route: Route; request: Request; caller: Caller },
  work: () => Promise<Output>,
): Promise<Output> {
  const isAdmins = route.access === "admin" || route.access === "operator";
  const isLogged = route.audited ?? (isAdmins && route.method !== "get");
  const body = takesBody(route) && Object.keys(request.body ?? {}).length ? ` ${JSON.stringify(request.body)}` : "";
  const action = `${request.method} ${decodeURIComponent(request.path)}${body}`.slice(0, MAX_ACTION_CHARACTERS);
  const log = (outcome: string) =>
    audit(db, { actor: caller.name, via: caller.isBot ? "chat" : "api", action, outcome });
  const output = await work().catch(async (error) => {
    const isRefusal = error instanceof PostbagError && error.code === "forbidden";
    if (isLogged || (isAdmins && isRefusal)) await log(isRefusal ? "refused" : "failed");
    throw error;
  });
  if (isLogged) await log("done");
  return output;
}

export function handlerOf(route: Route, parts: ApiParts): RequestHandler {
  const { archive, settings } = parts;
  return async (request, response) => {
    const leaving = new AbortController();
    response.on("close", () => leaving.abort());
    const caller = await identify(archive.db, settings.POSTBAG_SERVICE_TOKEN, request);
    const streaming =
      route.streams && request.accepts(["application/json", "text/event-stream"]) === "text/event-stream";
    const output = await audited(parts, { route, request, caller }, async () => {
      authorise(caller, route.access);
      // Only a `service` route has none, and its type does not offer one.
      const user = caller.user as User;
      return route.handle({
        ...parts,
        user,
        input: route.input && parse(route.input, takesBody(route) ? (request.body ?? {}) : request.query),
        params: request.params,
        signal: leaving.signal,
        asker: (narrowing) => askerFor(archive.db, user, settings.POSTBAG_TIME_ZONE, narrowing),
        onStep: (step) => streaming && sendEvent(response, "step", step),
      });
    });
    if (streaming) sendEvent(response, "answer", output);
    else if (route.output) response.json(output);
    else response.status(204);
    response.end();
  };
}
