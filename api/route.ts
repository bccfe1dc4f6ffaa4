import type { Readable } from "node:stream";
import type { z } from "zod";
import type { Narrowing } from "../accounts/askers.ts";
import type { Actor, Reading } from "../accounts/audit.ts";
import type { User } from "../accounts/users.ts";
import type { Database } from "../core/database.ts";
import type { Logger } from "../core/log.ts";
import type { Step } from "../core/schemas.ts";
import type { Asker } from "../core/scope.ts";
import type { Capacity } from "./capacity.ts";
import type { Download } from "./download.ts";
import type { Access, Caller } from "./identity.ts";
import type { Metrics } from "./metrics.ts";
import type { ApiParts } from "./parts.ts";
import type { ReviewAccess } from "./review/access.ts";

export interface Serving extends ApiParts {
  capacity: Capacity;
  metrics: Metrics;
}

export interface Call<Path extends string = string, Input = unknown, Who extends Access = "user"> extends Serving {
  db: Database;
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

interface Definition<Path extends string, Input, Output, Who extends Access> {
  summary: string;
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

/** The router and the OpenAPI document are both made from the list of routes. */
export interface Route extends Definition<string, unknown, unknown, Access> {
  method: "get" | "post" | "put" | "delete";
  path: string;
  access: Access;
}

/** A method and a path, as the clients and the audit log also name a route. */
type RouteName = `${Uppercase<Route["method"]>} /${string}`;

export const takesBody = ({ method, uploads }: Route): boolean => !uploads && (method === "post" || method === "put");

export function route<Name extends RouteName, Who extends Access, Input = undefined, Output = void>(
  name: Name,
  access: Who,
  definition: Definition<Name, Input, Output, Who>,
): Route {
  const [method, path] = name.split(" ");
  return { ...definition, method: method?.toLowerCase(), path, access } as unknown as Route;
}

/** A route that replies with a file to save. */
export const downloadRoute = <Name extends RouteName, Who extends Access, Input = undefined>(
  name: Name,
  access: Who,
  definition: Omit<Definition<Name, Input, Download, Who>, "output" | "streams">,
): Route => route(name, access, { ...definition, downloads: true });

export interface Upload {
  body: Readable;
  /** What the client says that it will send, if it does. */
  bytes: number | undefined;
}

/** A route that is sent a file. Its path must start with `UPLOAD_PATH`, which `jsonBody` leaves alone. */
export const uploadRoute = <Name extends RouteName, Who extends Access, Input, Output>(
  name: Name,
  access: Who,
  definition: Omit<Definition<Name, Input, Output, Who>, "handle"> & {
    handle(call: Call<Name, Input, Who> & { upload: Upload }): Promise<Output>;
  },
): Route => route(name, access, { ...definition, uploads: true } as Definition<Name, Input, Output, Who>);
