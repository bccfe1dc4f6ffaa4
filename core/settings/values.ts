// The kinds of value that settings take.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import * as z from "zod";

export const httpUrl = z.url({ protocol: /^https?$/, error: "must be a URL that starts with http:// or https://" });
export const whole = (min: number, max: number) => {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number(error).int(error).min(min, error).max(max, error);
};
export const longSecret = z.string().min(24, "must have at least 24 characters");
export const share = z.coerce.number("must be a number from 0 to 1").min(0).max(1);
export const list = z
  .string()
  .default("")
  .transform((text) => text.split(/[\s,]+/).filter(Boolean));
export const cron = z.string().refine((text) => {
  // Loaded only where a schedule is set, because every command reads the settings.
  const { CronExpressionParser }: typeof import("cron-parser") = createRequire(import.meta.url)("cron-parser");
  try {
    return text.split(/\s+/).length === 5 && CronExpressionParser.parse(text).hasPrev();
  } catch {
    return false;
  }
}, 'must be a cron expression of five fields, such as "0 2 * * 6"');
export const absolutePath = z.string().transform((path) => resolve(path));
