import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Session } from "../api/console/sign-in.ts";
import type { Answer, AskRequest, Problem, Step } from "../core/schemas.ts";
import { saveFile } from "./save.ts";

/** A refusal may mean that the session has ended, or that its user or their role has changed. */
export const SESSION_IN_DOUBT = "postbag-session-in-doubt";

export class Refusal extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

let session: Session | undefined;

export const csrfToken = (): string => session?.csrfToken ?? "";

export const signedInAs = (): string | undefined => session?.email;

export const isAdmin = (): boolean => session?.admin ?? false;

/** The browser's time zone, which gives "today" and "last week" their meaning. */
export const { timeZone } = Intl.DateTimeFormat().resolvedOptions();

/** A path with its values encoded, so that no name can lead to another route. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw(parts, ...values.map((value) => encodeURIComponent(value).replace(/^\.\.?$/, "-")));

export async function refusalOf(response: Response): Promise<Refusal> {
  const { status } = response;
  if ((status === 401 || status === 403) && !response.url.endsWith("/console/session"))
    dispatchEvent(new Event(SESSION_IN_DOUBT));
  // A proxy's own error page is not JSON.
  const detail = status === 413 ? "That is more than the server accepts." : `The server answered with error ${status}.`;
  return new Refusal({ status, detail, ...(await response.json().catch(() => undefined)) });
}

async function respond(request: string, body?: object, accept = "application/json", signal?: AbortSignal) {
  const [method, route] = request.split(" ");
  const headers = { accept, "content-type": "application/json", "x-csrf-token": csrfToken() };
  // Relative, so that the app also works behind a proxy that adds a prefix.
  const response = await fetch(`..${route}`, { method, headers, signal, body: body && JSON.stringify(body) }).catch(
    () => {
      throw new Error("Postbag does not answer. Check your connection, or try again in a moment.");
    },
  );
  if (response.ok) return response;
  throw await refusalOf(response);
}

/** `request` is a method and a path. */
export async function send<Output = void>(request: string, body?: object): Promise<Output> {
  const response = await respond(request, body);
  return response.status === 204 ? (undefined as Output) : response.json();
}

/** Saves a reply as a file. It is fetched by script, so that a refusal shows on the page. */
export const saveReply = async (name: string, request: string, body?: object): Promise<void> =>
  saveFile(name, await (await respond(request, body, "*/*")).blob());

/** Signs in with a link's code or, without one, resumes the browser's session. */
export async function openSession(code?: string): Promise<Session> {
  session = await (code ? send<Session>("POST /console/session", { code }) : send<Session>("GET /console/session"));
  return session;
}

export async function ask(request: AskRequest, onStep: (step: Step) => void, signal: AbortSignal): Promise<Answer> {
  const asked = { ...request, timeZone, proposals: true };
  const { body } = await respond("POST /v1/ask", asked, "text/event-stream", signal);
  const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  const read = () => events?.read().catch(() => undefined);
  for (let next = await read(); next?.value; next = await read()) {
    const { event, data } = next.value;
    if (event === "answer") return JSON.parse(data);
    if (event === "problem") throw new Refusal(JSON.parse(data));
    onStep(JSON.parse(data));
  }
  throw new Error("The connection broke off in the middle of the answer. Try again.");
}
