// Turns a route into an Express handler: identifies the caller, checks their access, and writes the audit log.
import type { Request, RequestHandler, Response } from "express";
import { recordCall } from "../accounts/audit.ts";
import { parse } from "../core/parse.ts";
import type { Step } from "../core/schemas.ts";
import { callOf } from "./call.ts";
import { type Download, sendDownload } from "./download.ts";
import { authorise, identify, isAdminOnly } from "./identity.ts";
import { type Call, type Route, type Serving, takesBody } from "./route.ts";

const CONFIRM_EVERY_MS = 1000;

/** The stream opens with its first event, so that what fails before then still gets its own status. */
export function sendEvent(response: Response, event: string, data: unknown): void {
  if (!response.headersSent)
    response.writeHead(200, { "content-type": "text/event-stream", "x-accel-buffering": "no" });
  response.write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
}

const givenTo = (route: Route, request: Request): unknown => (takesBody(route) ? (request.body ?? {}) : request.query);

/** What the audit log shows of a request's input. */
function auditedInput(route: Route, request: Request): object {
  const input = route.input?.safeParse(givenTo(route, request));
  if (!input?.success) return {};
  return route.auditedAs?.(input.data) ?? (takesBody(route) && !route.holdsMail ? (input.data as object) : {});
}

/** Runs `work`, and logs it if it is an admin's change or a refusal of an admin's route. */
function audited({ db, actor }: Call, route: Route, request: Request, work: () => Promise<unknown>) {
  if (!route.audited && !isAdminOnly(route.access)) return work();
  const call = {
    call: `${route.method.toUpperCase()} ${route.path}`,
    values: { ...auditedInput(route, request), ...request.params },
    onlyRefusal: !route.audited && route.method === "get",
  };
  const summary = route.summary.replaceAll("`", "");
  return recordCall(db, actor, { ...call, otherwise: ["request", { route: call.call, summary }] }, work);
}

/** Passes a download on for as long as the caller keeps their access. */
async function* whileAllowed(body: Download["body"], confirmAccess: () => Promise<void>) {
  let confirmedAt = Date.now();
  for await (const chunk of body instanceof Uint8Array ? [body] : body) {
    if (Date.now() - confirmedAt > CONFIRM_EVERY_MS) {
      await confirmAccess();
      confirmedAt = Date.now();
    }
    yield chunk;
  }
}

export function handlerOf(route: Route, parts: Serving): RequestHandler {
  const { archive, settings } = parts;
  return async (request, response) => {
    const caller = await identify(archive.db, settings.POSTBAG_SERVICE_TOKEN, request);
    const call = callOf(parts, caller, response);
    const streaming =
      route.streams && request.accepts(["application/json", "text/event-stream"]) === "text/event-stream";
    // A step may name a mail's subject, so each is sent only after a check of its own.
    let stepsSent: Promise<void> = Promise.resolve();
    function onStep(step: Step): void {
      if (streaming)
        stepsSent = stepsSent.then(call.confirmAccess).then(
          () => sendEvent(response, "step", step),
          () => undefined,
        );
    }
    const output = await audited(call, route, request, async () => {
      authorise(caller, route.access);
      const input = route.input && parse(route.input, givenTo(route, request));
      const file = route.uploads && {
        upload: { body: request, bytes: Number(request.get("content-length")) || undefined },
      };
      // Access is confirmed after a failure too, because an error may carry the closest mails.
      return route
        .handle({ ...call, ...file, input, params: request.params, onStep })
        .finally(() => stepsSent.then(call.confirmAccess));
    });
    if (route.downloads) {
      const download = output as Download;
      return sendDownload(response, { ...download, body: whileAllowed(download.body, call.confirmAccess) });
    }
    if (streaming) sendEvent(response, "answer", output);
    else if (route.output) response.json(output);
    else response.status(204);
    response.end();
  };
}
