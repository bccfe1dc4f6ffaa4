import type { z } from "zod";
import type { Step } from "../core/schemas.ts";
import type { Asker } from "../core/scope.ts";
import type { Settings } from "../core/settings.ts";
import type { Archive } from "../indexer/search/search.ts";
import type { Models } from "../models/serving.ts";
import type { Access, Narrowing } from "./identity.ts";
import type { User } from "./people/users.ts";

export interface ApiParts {
  archive: Archive;
  models: Models;
  settings: Settings;
}

export interface Call<Path extends string, Input, Who extends Access> extends ApiParts {
  user: Who extends "service" ? unknown : User;
  asker(narrowing?: Narrowing): Promise<Asker>;
  params: Record<ParameterOf<Path>, string>;
  /** The query string of a GET or a DELETE, or else the JSON body. */
  input: Input;
  /** Fires when the client leaves. */
  signal: AbortSignal;
  onStep(step: Step): void;
}

type ParameterOf<Path extends string> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Name | ParameterOf<Rest>
  : never;

/** The router and the OpenAPI document are both made from these. */
export interface Route<Path extends string = string, Input = unknown, Output = unknown, Who extends Access = Access> {
  method: "get" | "post" | "put" | "delete";
  path: Path;
  summary: string;
  access: Who;
  /** Whether it goes in the audit log. What changes something on an admin's route always does. */
  audited?: true;
  input?: z.ZodType<Input>;
  /** Without one, the route answers 204. */
  output?: z.ZodType<Output>;
  /** Whether a client that accepts `text/event-stream` gets the steps as they happen. */
  streams?: boolean;
  handle(call: Call<Path, Input, Who>): Promise<Output>;
}

export const takesBody = ({ method }: Route): boolean => method === "post" || method === "put";

export const route = <Path extends string, Who extends Access, Input = undefined, Output = void>(
  definition: Route<Path, Input, Output, Who>,
): Route => definition as unknown as Route;
