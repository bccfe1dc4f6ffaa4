import type { z } from "zod";
import { PostbagError } from "./errors.ts";

/** Checks outside data against a schema. The error names each field at fault, after `where` if that is given. */
export function parse<Schema extends z.ZodType>(schema: Schema, data: unknown, where?: string): z.output<Schema> {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) =>
    path.length ? `${path.join(".")}: ${message}` : message,
  );
  throw new PostbagError("invalid", `${where ? `${where}: ` : ""}${faults.join("; ")}`);
}

export function parseJson<Schema extends z.ZodType>(schema: Schema, text: string, where: string): z.output<Schema> {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw new PostbagError("invalid", `${where} is not valid JSON: ${(error as Error).message}`);
  }
  return parse(schema, data, where);
}

/** A model's reply, or undefined if it is not the JSON that was asked for. That is an outcome, not an error. */
export function readReply<Output>(schema: z.ZodType<Output>, reply: string): Output | undefined {
  try {
    return schema.parse(JSON.parse(reply));
  } catch {
    return undefined;
  }
}
