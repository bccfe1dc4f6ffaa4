import type { z } from "zod";
import { PostbagError, rootCause } from "../core/errors.ts";
import {
  ACTING_FOR_HEADER,
  Answer,
  type AskRequest,
  ChatLink,
  Claim,
  type Feedback,
  Problem,
} from "../core/schemas.ts";

const QUICK_CALL_MS = 10_000;

export interface ApiAddress {
  url: string;
  serviceToken: string;
  /** How long the API may work on a question. */
  deadlineSeconds: number;
}

/** The API, on behalf of one person. */
export class ApiClient {
  private readonly address: ApiAddress;
  private readonly email: string;

  constructor(address: ApiAddress, email: string) {
    this.address = address;
    this.email = email;
  }

  async ask(request: AskRequest): Promise<Answer> {
    const timeoutMs = this.address.deadlineSeconds * 1000 + QUICK_CALL_MS;
    return read(Answer, await this.send("POST", "/v1/ask", request, timeoutMs));
  }

  async vote(answerId: string, feedback: Feedback): Promise<void> {
    await this.send("PUT", `/v1/answers/${answerId}/feedback`, feedback);
  }

  async takeBack(answerId: string, vote: Feedback["vote"]): Promise<void> {
    await this.send("DELETE", `/v1/answers/${answerId}/feedback?vote=${vote}`);
  }

  /** True only the first time, however often a platform delivers the message. */
  async claim(key: string): Promise<boolean> {
    return (await read(Claim, await this.send("POST", chatPath(key)))).claimed;
  }

  async link(key: string, answerId: string): Promise<void> {
    await this.send("PUT", chatPath(key), { answerId });
  }

  async linkedAnswer(key: string, withinSeconds?: number): Promise<string | undefined> {
    const response = await this.send("GET", chatPath(key) + (withinSeconds ? `?withinSeconds=${withinSeconds}` : ""));
    return (await read(ChatLink, response)).answerId ?? undefined;
  }

  private async send(method: string, path: string, body?: object, timeoutMs = QUICK_CALL_MS): Promise<Response> {
    const headers = {
      authorization: `Bearer ${this.address.serviceToken}`,
      "content-type": "application/json",
      [ACTING_FOR_HEADER]: encodeURIComponent(this.email),
    };
    const request = { method, headers, body: body && JSON.stringify(body), signal: AbortSignal.timeout(timeoutMs) };
    const response = await fetch(this.address.url.replace(/\/$/, "") + path, request).catch((error) => {
      throw new PostbagError(
        "unavailable",
        `I can't reach Postbag's API (${rootCause(error)}). Ask an admin to run \`postbag doctor\`.`,
      );
    });
    if (response.ok) return response;
    const { code, detail } = await read(Problem, response);
    throw new PostbagError(code === "forbidden" ? code : "unavailable", detail);
  }
}

const chatPath = (key: string): string => `/v1/chat/${encodeURIComponent(key)}`;

const read = async <Output>(schema: z.ZodType<Output>, response: Response): Promise<Output> =>
  schema.parse(await response.json());
