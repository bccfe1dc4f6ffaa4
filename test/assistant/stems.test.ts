import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../core/package.ts";
import { foldText } from "../../indexer/text/phrases.ts";
import { mayHoldStem } from "../../indexer/text/stems.ts";
import { termsOf } from "../../indexer/text/terms.ts";
import { variantTermsOf } from "../../indexer/text/variants.ts";

const ENDINGS = `s ies y ied ing ed ational tional ency ancy izer bly ally ently ously ization ation ator alism iveness
  fulness ality ivity bility bilities logy icate ative alize icity ical ness ement`.split(/\s+/);

test("the quick test for a stem never rules out a term that a text has", () => {
  const words = new Set(readFileSync(packagePath("test/support/bakery.mbox"), "utf8").match(/\p{L}+/gu));
  const texts = [
    ...[...words].flatMap((word) => [word, ...ENDINGS.map((ending) => word + ending)]),
    "Die Lizenznummer und der Kekskeller für die Größenänderung von Köhn",
    "Café™ ﬁles, in\u00advoices, C++ and 報告reports",
  ];
  const missed = texts.flatMap((text) =>
    [...termsOf(text), ...variantTermsOf(text)].filter((term) => !mayHoldStem(foldText(text), term)),
  );
  expect(missed).toEqual([]);
  expect(mayHoldStem(foldText("Please keep the least of the makers."), "kei")).toBe(false);
});
