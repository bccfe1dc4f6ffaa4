// An OpenDocument text or presentation, with its headers, footers, notes, comments and clause numbers.

import { commentBy, linked, numberAs, paragraphText, struckOut } from "../marks.ts";
import { paragraphs, type Reading } from "../reading.ts";
import { documentTableText, type Row } from "../tables.ts";
import { byAttribute, childOf, type Element, elementsIn, findAll, plainText, readParts } from "./xml.ts";

const LEVELS = 10;
const MAX_COLUMNS = 64;
const BLOCKS = ["p", "h", "list", "table", "tracked-changes"];

/** A list's rules, and how far each of its levels has counted. */
interface Numbering {
  style: Element | undefined;
  counts: number[];
}

function nextNumber({ style, counts }: Numbering, depth: number, restartAt: string | undefined): string {
  const levels = byAttribute(elementsIn(style), "level");
  const rulesAt = (at: number) => levels.get(`${at + 1}`)?.attributes ?? {};
  const startAt = (at: number): number => Number(rulesAt(at)["start-value"] ?? 1);
  counts[depth] = Number(restartAt ?? (counts[depth] ?? startAt(depth) - 1) + 1);
  counts.length = depth + 1;
  const {
    "num-format": format,
    "num-prefix": prefix = "",
    "num-suffix": suffix = "",
    "display-levels": shown = 1,
  } = rulesAt(depth);
  if (!format) return "";
  const numbers = Array.from(counts, (count, at) => numberAs(rulesAt(at)["num-format"] ?? "1", count ?? startAt(at)));
  return prefix + numbers.slice(-Number(shown)).join(".") + suffix;
}

export async function readOpenDocument(bytes: Buffer): Promise<Reading> {
  const parts = await readParts(bytes, /^(styles|content)\.xml$/);
  const [common, content] = [parts.get("styles.xml"), parts.get("content.xml")];
  const sheets = [childOf(common, "styles"), childOf(content, "automatic-styles")];
  const definitions = (kind: string) => sheets.flatMap((sheet) => elementsIn(sheet, kind));
  const [styles, listStyles] = ["style", "list-style"].map((kind) => byAttribute(definitions(kind), "name"));
  const outline: Numbering = { style: childOf(common, "styles", "outline-style"), counts: [] };
  /** Earlier lists, by their id and by the name of their style. */
  const lists = new Map<string | undefined, Numbering>();
  const hidden: string[] = [];

  function inlineText(node: Element | string, notes: string[]): string {
    if (typeof node === "string") return node.replace(/\s+/g, " ");
    const { name, attributes, children } = node;
    if (name === "s" || name === "tab") return " ";
    if (name === "line-break") return "\n";
    // A program may have stored the number that it last showed, and a frame's description is not shown.
    if (["number", "title", "desc", "binary-data"].includes(name)) return "";
    if (["note", "annotation", "text-box"].includes(name)) {
      const text = blocksText(node);
      if (name === "annotation") notes.push(commentBy(plainText(childOf(node, "creator")), text));
      else notes.push(name === "note" ? `Note: ${text}` : text);
      return "";
    }
    const text = children.map((child) => inlineText(child, notes)).join("");
    const look = childOf(styles?.get(attributes["style-name"] ?? ""), "text-properties")?.attributes ?? {};
    if (look.display === "none") {
      hidden.push(text);
      return "";
    }
    const marked = (look["text-line-through-style"] ?? "none") === "none" ? text : struckOut(text);
    return name === "a" ? linked(marked, attributes.href) : marked;
  }

  function listText(list: Element, outer?: Numbering, depth = 0): string {
    const { id, "style-name": given, "continue-list": continued, "continue-numbering": continues } = list.attributes;
    const name =
      given ?? styles?.get(findAll(list, "p", "h")[0]?.attributes["style-name"])?.attributes["list-style-name"];
    const earlier = continued ? lists.get(continued) : continues === "true" ? lists.get(name) : undefined;
    const numbering = outer ?? earlier ?? { style: listStyles?.get(name), counts: [] };
    if (!outer) lists.set(id, numbering).set(name, numbering);
    const itemText = (item: Element): string[] =>
      findAll(item, ...BLOCKS).map((block, at) => {
        if (block.name === "list") return listText(block, numbering, Math.min(depth + 1, LEVELS - 1));
        const isNumbered = at === 0 && item.name === "list-item";
        return blockText(block, isNumbered ? nextNumber(numbering, depth, item.attributes["start-value"]) || "-" : "");
      });
    return paragraphs(elementsIn(list).flatMap(itemText));
  }

  function tableText(table: Element): string {
    const lines = findAll(table, "table-row");
    const rows: Row[] = lines.map(() => []);
    for (const [at, line] of lines.entries()) {
      let column = 0;
      for (const cell of elementsIn(line)) {
        const count = (name: string): number => Math.min(Number(cell.attributes[`number-${name}`]) || 1, MAX_COLUMNS);
        const content = { text: blocksText(cell), span: count("columns-spanned") };
        for (let left = count("columns-repeated"); left > 0; left--, column++)
          for (const row of content.text ? rows.slice(at, at + count("rows-spanned")) : []) row[column] = content;
      }
    }
    return documentTableText(rows, Boolean(childOf(table, "table-header-rows")));
  }

  function blockText(block: Element, label?: string): string {
    const { name, attributes } = block;
    if (name === "list") return listText(block);
    if (name === "table") return tableText(block);
    if (name === "tracked-changes") {
      hidden.push(...findAll(block, "p", "h").map(plainText));
      return "";
    }
    const depth = Math.min(Math.max(Number(attributes["outline-level"]) || 1, 1), LEVELS) - 1;
    const isNumbered = name === "h" && label === undefined && attributes["is-list-header"] !== "true";
    const notes: string[] = [];
    const number = isNumbered ? nextNumber(outline, depth, attributes["start-value"]) : (label ?? "");
    return paragraphText(number, inlineText(block, notes), notes);
  }

  const blocksText = (parent: Element | undefined): string =>
    paragraphs(findAll(parent, ...BLOCKS).map((block) => blockText(block)));

  const body = blocksText(childOf(content, "body"));
  const [headers, footers] = ["header", "footer"].map((name) =>
    paragraphs([
      ...new Set(findAll(childOf(common, "master-styles"), name, `${name}-first`, `${name}-left`).map(blocksText)),
    ]),
  );
  return { text: paragraphs([headers, body, footers]), hidden: paragraphs(hidden) };
}
