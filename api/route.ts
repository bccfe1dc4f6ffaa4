import type { Readable } from "node:stream";
import type { z } from "zod";
import type { Narrowing } from "../accounts/askers.ts";
import type { Actor, Reading } from "../accounts/audit.ts";
import type { User } from "../accounts/users.ts";
import type { Logger } from "../core/log.ts";
import type { Step } from "../core/schemas.ts";
import type { Asker } from "../core/scope.ts";
import type { Capacity } from "./capacity.ts";
import type { Download } from "./download.ts";
import type { Access, Caller } from "./identity.ts";
import type { Metrics } from "./metrics.ts";
import type { ApiParts } from "./parts.ts";
import type { ReviewAccess } from "./review/access.ts";

export type { ApiParts };

export interface Serving extends ApiParts {
  capacity: Capacity;
  metrics: Metrics;
}

export interface Call<Path extends string, Input, Who extends Access> extends Serving {
  caller: Caller;
  /** The caller, as the audit log names them. */
  actor: Actor;
  log: Logger;
  user: Who extends "service" ? unknown : User;
  asker(narrowing?: Narrowing): Promise<Asker>;
  /** Throws if the caller's credential, or a grant that `asker` used, has ended since. The handler calls it before replying. */
  confirmAccess(): Promise<void>;
  /** Runs `work` with the user's right to review training data. The audit log names any text shown as `what`. */
  withReviewAccess<Result>(what: string, work: (access: ReviewAccess) => Promise<Result>): Promise<Result>;
  /** Puts a download or an export in the audit log, with the mailboxes that it came from. */
  auditCopy(reading: Reading, mailboxIds: readonly number[]): Promise<void>;
  /** Puts a search or a read in the audit log, unless the user owns all of these mailboxes. */
  auditRead(reading: Reading, mailboxIds: readonly number[]): Promise<void>;
  params: Record<ParameterOf<Path>, string>;
  /** The query string of a GET, a DELETE or an upload, or else the JSON body. */
  input: Input;
  /** Fires when the client leaves. */
  signal: AbortSignal;
  onStep(step: Step): void;
}

type ParameterOf<Path extends string> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Name | ParameterOf<Rest>
  : never;

/** The router and the OpenAPI document are both made from the list of routes. */
export interface Route<Path extends string = string, Input = unknown, Output = unknown, Who extends Access = Access> {
  method: "get" | "post" | "put" | "delete";
  path: Path;
  summary: string;
  access: Who;
  /** Whether each call goes in the audit log. Changes through an admin's route always do. */
  audited?: true;
  /** The request's body may hold text from mail, and stays out of the audit log. */
  holdsMail?: true;
  /** What the audit log gets in place of the body, which may hold credentials. */
  auditedAs?(input: Input): object;
  input?: z.ZodType<Input>;
  /** Without an output schema, the route answers 204. */
  output?: z.ZodType<Output>;
  /** Whether a client that accepts `text/event-stream` gets the steps as they happen. */
  streams?: boolean;
  /** Set by `downloadRoute`: the reply is a file. */
  downloads?: true;
  /** Set by `uploadRoute`: the body is a file. */
  uploads?: true;
  handle(call: Call<Path, Input, Who>): Promise<Output>;
}

export const takesBody = ({ method, uploads }: Route): boolean => !uploads && (method === "post" || method === "put");

export const route = <Path extends string, Who extends Access, Input = undefined, Output = void>(
  definition: Route<Path, Input, Output, Who>,
): Route => definition as unknown as Route;

/** A route that replies with a file to save. */
export const downloadRoute = <Path extends string, Who extends Access, Input = undefined>(
  definition: Omit<Route<Path, Input, Download, Who>, "output" | "streams">,
): Route => route({ ...definition, downloads: true });

export interface Upload {
  body: Readable;
  /** What the client says that it will send, if it does. */
  bytes: number | undefined;
}

/** A route that is sent a file. Its path must start with `UPLOAD_PATH`, which `jsonBody` leaves alone. */
export const uploadRoute = <Path extends string, Who extends Access, Input, Output>(
  definition: Omit<Route<Path, Input, Output, Who>, "handle"> & {
    handle(call: Call<Path, Input, Who> & { upload: Upload }): Promise<Output>;
  },
): Route => route({ ...definition, uploads: true } as Route<Path, Input, Output, Who>);
