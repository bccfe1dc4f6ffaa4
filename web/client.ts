import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Session } from "../api/console/serve.ts";
import type { Answer, AskRequest, Problem, Step } from "../core/schemas.ts";
import { saveFile } from "./save.ts";

/** A refusal may mean that the session has ended, or that its user or their role has changed. */
export const SESSION_IN_DOUBT = "postbag-session-in-doubt";

export class Refusal extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.problem = problem;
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

const unreachable = (): Error => new Error("Postbag does not answer. Check your connection, or try again in a moment.");

export async function refusalOf(response: Response): Promise<Refusal> {
  const { status } = response;
  if ((status === 401 || status === 403) && !response.url.endsWith("/console/session"))
    dispatchEvent(new Event(SESSION_IN_DOUBT));
  // A proxy's own error page is not JSON.
  const detail = status === 413 ? "That is more than the server accepts." : `The server answered with error ${status}.`;
  return new Refusal({ status, detail, ...(await response.json().catch(() => undefined)) });
}

async function respond(request: string, body?: object, accept = "application/json"): Promise<Response> {
  const [method, route] = request.split(" ");
  const headers = { accept, "content-type": "application/json", "x-csrf-token": csrfToken() };
  // Relative, so that the app also works behind a proxy that adds a prefix.
  const response = await fetch(`..${route}`, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw unreachable();
  });
  if (response.ok) return response;
  throw await refusalOf(response);
}

/** `request` is a method and a path. */
export async function send<Output = void>(request: string, body?: object): Promise<Output> {
  const response = await respond(request, body);
  return response.status === 204 ? (undefined as Output) : response.json();
}

/** Sends a file as the request's whole body, streamed from disk. Unlike `fetch`, XMLHttpRequest reports progress. */
export async function upload<Output = void>(
  request: string,
  file: Blob,
  onProgress: (share: number) => void,
): Promise<Output> {
  const [method = "", route] = request.split(" ");
  const sending = new XMLHttpRequest();
  sending.open(method, `..${route}`);
  sending.setRequestHeader("content-type", "application/octet-stream");
  sending.setRequestHeader("x-csrf-token", session?.csrfToken ?? "");
  sending.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 1);
  await new Promise((resolve) => {
    sending.onloadend = resolve;
    onProgress(0);
    sending.send(file);
  });
  const { status, responseText } = sending;
  if (!status) throw new Error("The upload broke off. Check your connection, and send the file again.");
  if (status >= 400) throw await refusalOf(new Response(responseText, { status }));
  return responseText ? JSON.parse(responseText) : (undefined as Output);
}

/** Fetched by script, because a link could not send the CSRF token. */
export const download = async (route: string, name: string): Promise<void> =>
  saveFile(name, await (await respond(`GET ${route}`, undefined, "*/*")).blob());

/** Signs in with a link's code or, without one, resumes the browser's session. */
export async function openSession(code?: string): Promise<Session> {
  session = await (code ? send<Session>("POST /console/session", { code }) : send<Session>("GET /console/session"));
  return session;
}

export async function ask(request: AskRequest, onStep: (step: Step) => void): Promise<Answer> {
  const { body } = await respond("POST /v1/ask", { ...request, timeZone }, "text/event-stream");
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
