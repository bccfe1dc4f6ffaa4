import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../core/package.ts";

const LAYERS = [
  "cli",
  "deploy",
  "bots",
  "web",
  "api",
  "assistant",
  "accounts",
  "trainer",
  "agent",
  "models",
  "indexer",
  "core",
];

/** Each source file of a folder, with the files that it imports, be it only for types. */
function importsIn(folder) {
  const names = readdirSync(packagePath(folder), { recursive: true }).filter((name) => /\.tsx?$/.test(name));
  return new Map(
    names.map((name) => {
      const file = join(folder, name);
      const source = readFileSync(packagePath(file), "utf8");
      const paths = [...source.matchAll(/"(\.\.?\/[^"]+\.tsx?)"/g)];
      return [file, paths.map(([, path]) => join(dirname(file), path))];
    }),
  );
}

test.each(LAYERS)("%s imports only from the folders below it, and the bots only from core", (layer) => {
  const allowed = layer === "bots" ? ["bots", "core"] : LAYERS.slice(LAYERS.indexOf(layer));
  for (const [file, imported] of importsIn(layer))
    for (const path of imported) expect(allowed, file).toContain(path.split("/")[0]);
});

test.each(LAYERS)("%s has no import cycle", (layer) => {
  const [imports, done, cycles] = [importsIn(layer), new Set(), []];
  function visit(file, path) {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" → "));
    else if (!done.has(file)) for (const next of imports.get(file) ?? []) visit(next, [...path, file]);
    done.add(file);
  }
  for (const file of imports.keys()) visit(file, []);
  expect(cycles).toEqual([]);
});
