import { utimesSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { markSearch, untilNoSearch } from "../../core/searching.ts";
import { folderWith } from "../support/files.ts";

test("background work waits while a search is under way, and goes on after it", async () => {
  const home = folderWith();
  await untilNoSearch(home);
  markSearch(home);
  const wentOn = vi.fn();
  const waiting = untilNoSearch(home).then(wentOn);
  await setImmediate();
  expect(wentOn).not.toHaveBeenCalled();
  utimesSync(join(home, "searched"), 0, 0);
  await waiting;
  expect(wentOn).toHaveBeenCalled();
});

test("a home that cannot be written does not stop a search", () => {
  expect(() => markSearch(join(folderWith(), "missing"))).not.toThrow();
});
