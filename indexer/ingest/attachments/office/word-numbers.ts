// The numbers of Word's clauses and lists. A file holds only their rules, so they are counted here (ECMA-376, 17.9).
import { numberAs } from "../marks.ts";
import { byAttribute, childOf, type Element, elementsIn } from "./xml.ts";

const LEVELS = 9;
const MAX_LABEL_CHARACTERS = 100;
const SAMPLES: Record<string, string> = {
  decimalZero: "01",
  lowerLetter: "a",
  upperLetter: "A",
  lowerRoman: "i",
  upperRoman: "I",
};

export const settingOf = (parent: Element | undefined, ...names: string[]): string | undefined =>
  childOf(parent, ...names)?.attributes.val;

/** A style, and those that it is based on. */
export function lineageOf(styles: Map<string | undefined, Element>, id: string | undefined): Element[] {
  const lineage: Element[] = [];
  for (
    let style = id && styles.get(id);
    style && !lineage.includes(style);
    style = styles.get(settingOf(style, "basedOn") ?? "")
  )
    lineage.push(style);
  return lineage;
}

/** Returns a function that gives a paragraph's number, or nothing. Call it for each paragraph in order. */
export function clauseNumbers(
  numbering: Element | undefined,
  styles: Map<string | undefined, Element>,
): (paragraph: Element) => string {
  const lists = byAttribute(elementsIn(numbering, "num"), "numId");
  const definitions = byAttribute(elementsIn(numbering, "abstractNum"), "abstractNumId");
  /** Lists of one definition count on from each other. */
  const counters = new Map<Element, (number | undefined)[]>();
  const restarted = new Set<Element>();

  function definitionOf(list: Element | undefined): Element | undefined {
    const own = (list: Element | undefined) => list && definitions.get(settingOf(list, "abstractNumId"));
    const style = styles.get(settingOf(own(list), "numStyleLink") ?? "");
    return own(style ? lists.get(settingOf(style, "pPr", "numPr", "numId")) : list);
  }

  return (paragraph) => {
    const lineage = lineageOf(styles, settingOf(paragraph, "pPr", "pStyle"));
    const inherited = (name: string) =>
      [paragraph, ...lineage].map((each) => settingOf(each, "pPr", "numPr", name)).find(Boolean);
    const list = lists.get(inherited("numId") ?? "");
    const definition = definitionOf(list);
    if (!definition) return "";
    const levels = byAttribute(elementsIn(definition, "lvl"), "ilvl");
    const overrides = byAttribute(elementsIn(list, "lvlOverride"), "ilvl");
    const ofStyle = [...levels.values()].find((level) =>
      lineage.some(({ attributes }) => attributes.styleId === settingOf(level, "pStyle")),
    );
    const depth = Math.min(Number(inherited("ilvl") ?? ofStyle?.attributes.ilvl) || 0, LEVELS - 1);
    const levelAt = (at: number) => childOf(overrides.get(`${at}`), "lvl") ?? levels.get(`${at}`);
    const startAt = (at: number) =>
      Number(settingOf(overrides.get(`${at}`), "startOverride") ?? settingOf(levelAt(at), "start") ?? 1);

    const counts = counters.get(definition) ?? [];
    counters.set(definition, counts);
    const override = overrides.get(`${depth}`);
    if (override && childOf(override, "startOverride") && !restarted.has(override)) counts[depth] = undefined;
    if (override) restarted.add(override);
    for (let at = 0; at < LEVELS; at++) {
      if (at < depth) counts[at] ??= startAt(at);
      else if (at === depth) counts[at] = (counts[at] ?? startAt(at) - 1) + 1;
      else if (depth < Number(settingOf(levelAt(at), "lvlRestart") ?? at)) counts[at] = undefined;
    }

    const level = levelAt(depth);
    if (settingOf(level, "numFmt") === "bullet") return "-";
    return (settingOf(level, "lvlText") ?? "").slice(0, MAX_LABEL_CHARACTERS).replace(/%([1-9])/g, (_, number) => {
      const format = settingOf(levelAt(number - 1), "numFmt") ?? "";
      if (format === "none") return "";
      return numberAs((!childOf(level, "isLgl") && SAMPLES[format]) || "1", counts[number - 1] ?? startAt(number - 1));
    });
  };
}
