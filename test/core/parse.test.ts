import { expect, test } from "vitest";
import * as z from "zod";
import { parse } from "../../core/parse.ts";

const steps = z.coerce.number("must be a number").int().min(0).max(100_000);

test.each([
  [steps, "many", "must be a number"],
  [steps, "1.5", "must be a whole number"],
  [steps, "-1", "must be at least 0"],
  [steps, "100001", "must be at most 100,000"],
  [z.number().positive(), 0, "must be above 0"],
  [z.number("must be a number from 0 to 1").max(1), 2, "must be a number from 0 to 1"],
  [z.string().max(1000), "x".repeat(1001), "must have at most 1,000 characters"],
  [z.string().min(1), "", "is empty"],
  [z.string(), undefined, "is missing"],
  [z.string(), 7, "must be text"],
  [z.email(), "ann", "must be a mail address"],
  [z.enum(["up", "down"]), "left", "must be one of up, down"],
  [z.string().max(1, "is too long; shorten it"), "ab", "is too long; shorten it"],
])("a fault is put in plain words (%#)", (schema, value, words) => {
  expect(() => parse(z.object({ field: schema }), { field: value })).toThrow(new RegExp(`^field: ${words}$`));
});
