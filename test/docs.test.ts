import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../core/package.ts";

const PAGES = ["README.md", "CHANGELOG.md", ...readdirSync(packagePath("docs")).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith(".md"),
);

const textOf = (page) => readFileSync(packagePath(page), "utf8").replace(/^```.*?^```/gms, "");
/** As GitHub names a heading. */
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
const anchorsIn = (page) => [...textOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => anchorOf(heading));

test.each(PAGES)("every link in %s leads to a file and a heading", (page) => {
  const links = [
    ...textOf(page)
      .replace(/`[^`\n]*`/g, "")
      .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
  ];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(packagePath(target)) || (anchor && !anchorsIn(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
