import type { z } from "zod";
import { NoAnswer, PostbagError, rootCause } from "../../core/errors.ts";
import { ACTING_FOR_HEADER, Problem } from "../../core/schemas.ts";

export const QUICK_CALL_MS = 10_000;

export interface ApiAddress {
  url: string;
  serviceToken: string;
  /** How long the API may work on a question. */
  deadlineSeconds: number;
}

/** The API itself did not answer, as opposed to answering that something is wrong. */
export class ApiDown extends PostbagError {
  constructor(cause: unknown) {
    super("unavailable", `I can't reach Postbag's API (${rootCause(cause)}). Ask an admin to run \`postbag doctor\`.`);
  }
}

export function errorOf({ code, detail, sources }: Problem): PostbagError {
  if (sources) return new NoAnswer(detail, sources);
  return new PostbagError(code === "forbidden" || code === "not_found" ? code : "unavailable", detail);
}

/** A path with its values encoded, so that nothing that a person types can lead to another route. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw(parts, ...values.map((value) => encodeURIComponent(`${value}`.toWellFormed()).replace(/^\.\.?$/, "-")));

export class Connection {
  constructor(
    readonly address: ApiAddress,
    private readonly actingFor = "",
  ) {}

  /** `request` is a method and a path. */
  async send(request: string, body?: object, { accept = "application/json", timeoutMs = QUICK_CALL_MS } = {}) {
    const [method, route] = request.split(" ");
    const headers = {
      accept,
      authorization: `Bearer ${this.address.serviceToken}`,
      "content-type": "application/json",
      [ACTING_FOR_HEADER]: encodeURIComponent(this.actingFor),
    };
    const init = { method, headers, body: body && JSON.stringify(body), signal: AbortSignal.timeout(timeoutMs) };
    const response = await fetch(this.address.url.replace(/\/$/, "") + route, init).catch((error) => {
      throw new ApiDown(error);
    });
    if (response.ok) return response;
    const problem = Problem.safeParse(await response.json().catch(() => undefined));
    // A reply that is no problem document comes from a proxy in front of the API.
    throw problem.success ? errorOf(problem.data) : new ApiDown(`status ${response.status}`);
  }

  async read<Output>(schema: z.ZodType<Output>, request: string, body?: object): Promise<Output> {
    return schema.parse(await (await this.send(request, body)).json());
  }
}
