// Which servers a test file needs, which shows in what it and the support files that it imports ask of `inject`.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { packagePath } from "../../core/package.ts";

const TESTS = packagePath("test");

function sourcesOf(file) {
  const files = new Set([file]);
  const sources = [];
  for (const each of files) {
    sources.push(readFileSync(each, "utf8"));
    for (const [, path] of sources.at(-1).matchAll(/from "(\.[^"]+\.ts)"/g))
      if (join(dirname(each), path).startsWith(TESTS)) files.add(join(dirname(each), path));
  }
  return sources;
}

export const needsServices = (file) => sourcesOf(file).some((source) => /inject\("(services|postgres)"\)/.test(source));

/** Also where the test does not run a second time on PostgreSQL. */
export const needsPostgres = (file) => readFileSync(file, "utf8").includes('inject("postgres")');

export const testsWithoutServices = () =>
  readdirSync(TESTS, { recursive: true })
    .filter((name) => name.endsWith(".test.ts") && !needsServices(join(TESTS, name)))
    .map((name) => `test/${name}`);
