// Public suites of replies and forwards, where `FORMAT_SAMPLES` names a folder that has them.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { packagePath } from "../../core/package.ts";
import { bodyOf } from "../../indexer/ingest/parsing/body.ts";
import { parseMail } from "../../indexer/ingest/parsing/parse.ts";
import { splitQuotes } from "../../indexer/text/quotes.ts";

const SUITES = join(process.env.FORMAT_SAMPLES ?? packagePath("../shared/data/formats"), "replies");
const wordsOf = (name) =>
  `${name
    .toLowerCase()
    .match(/[\p{L}\d]+/gu)
    ?.sort()}`;

async function partsIn(path) {
  const bytes = readFileSync(path);
  const versions = path.endsWith(".html") ? ["", `${bytes}`] : [`${bytes}`, ""];
  const { text } = path.endsWith(".eml") ? await parseMail(bytes) : bodyOf(...versions);
  return splitQuotes(text).map(({ text, quoted }) => ({ quoted, text: text.replace(/[\s>]+/g, " ") }));
}

test.skipIf(!existsSync(SUITES))("own words, quotations and their authors are told apart", async () => {
  const results = { own: [], quoted: [], author: [] };
  for (const suite of readdirSync(SUITES).filter((name) => existsSync(join(SUITES, name, "expected.tsv")))) {
    const table = readFileSync(join(SUITES, suite, "expected.tsv"), "utf8");
    for (const row of Papa.parse(table, { header: true, delimiter: "\t", skipEmptyLines: true }).data) {
      const parts = await partsIn(join(SUITES, suite, row.file));
      const note = (kind, isRight) => results[kind].push(isRight ? "" : row.file);
      if (row.own)
        note(
          "own",
          parts.some(({ text, quoted }) => !quoted && text.includes(row.own)),
        );
      const found = parts.find(({ text, quoted }) => quoted && text.includes(row.quoted));
      if (row.quoted) note("quoted", found);
      const names = [row.author_name, row.author_address].filter(Boolean).map(wordsOf);
      if (names.length) note("author", names.includes(wordsOf(found?.quoted.author ?? "")));
    }
  }
  for (const [kind, least] of Object.entries({ own: 0.98, quoted: 0.95, author: 0.85 })) {
    const wrong = results[kind].filter(Boolean);
    console.info(`${kind}: ${results[kind].length - wrong.length} of ${results[kind].length}`, wrong);
    expect(1 - wrong.length / results[kind].length, kind).toBeGreaterThanOrEqual(least);
  }
});
