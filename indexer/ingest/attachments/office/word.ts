// A .docx file, with its headers, footers, notes, comments and clause numbers. Tracked changes count as accepted.

import { commentBy, linked, paragraphText, struckOut } from "../marks.ts";
import { paragraphs, type Reading } from "../reading.ts";
import { documentTableText, type Row } from "../tables.ts";
import { clauseNumbers, lineageOf, settingOf } from "./word-numbers.ts";
import { byAttribute, childOf, type Element, elementsIn, findAll, plainText, readParts } from "./xml.ts";

const PARTS =
  /^word\/((document|header|footer)\d*|comments|footnotes|endnotes|numbering|styles)\.xml$|^word\/_rels\/document\d*\.xml\.rels$/;
/** Word allows no more in a table. */
const MAX_COLUMNS = 63;
const CHARACTERS: Record<string, string> = { tab: " ", ptab: " ", br: "\n", cr: "\n", noBreakHyphen: "-" };
/** `Fallback` repeats a drawing for older programs. */
const NO_TEXT = ["pPr", "rPr", "sdtPr", "moveFrom", "Fallback"];

export async function readWord(bytes: Buffer): Promise<Reading> {
  const parts = await readParts(bytes, PARTS);
  const named = (name: string): Element[] =>
    [...parts].flatMap(([path, root]) => (path.startsWith(`word/${name}`) ? [root] : []));
  const indexOf = (part: string, key: string) => byAttribute(elementsIn(named(part)[0]), key);
  const [styles, links] = [indexOf("styles", "styleId"), indexOf("_rels", "Id")];
  const numberOf = clauseNumbers(named("numbering")[0], styles);
  const unreadNotes: Record<string, Map<string | undefined, Element>> = {
    commentReference: indexOf("comments", "id"),
    footnoteReference: indexOf("footnotes", "id"),
    endnoteReference: indexOf("endnotes", "id"),
  };
  const hidden: string[] = [];

  function noteText(note: Element): string {
    const text = blocksText(note);
    return note.name === "comment" ? commentBy(note.attributes.author, text) : text && `Note: ${text}`;
  }

  function isSet(run: Element, paragraph: Element, name: string): boolean {
    const styled = [settingOf(run, "rPr", "rStyle"), settingOf(paragraph, "pPr", "pStyle")].flatMap((id) =>
      lineageOf(styles, id),
    );
    const toggle = [run, ...styled].map((each) => childOf(each, "rPr", name)).find(Boolean);
    return toggle !== undefined && !/^(0|false|off)$/.test(toggle.attributes.val ?? "");
  }

  /** `notes` gains what is shown after the paragraph. */
  function inlineText(node: Element, paragraph: Element, notes: string[]): string {
    const { name, attributes } = node;
    if (name === "t") return plainText(node);
    if (name === "del") hidden.push(findAll(node, "delText").map(plainText).join(""));
    if (name === "del" || NO_TEXT.includes(name)) return "";
    if (name === "checkBox") {
      const state = childOf(node, "checked") ?? childOf(node, "default");
      return state && !/^(0|false|off)$/.test(state.attributes.val ?? "") ? "[x] " : "[ ] ";
    }
    if (name === "ddList")
      return elementsIn(node, "listEntry")[Number(settingOf(node, "result") ?? 0)]?.attributes.val ?? "";
    const note = Object.hasOwn(unreadNotes, name) ? unreadNotes[name]?.get(attributes.id) : undefined;
    if (note && unreadNotes[name]?.delete(attributes.id)) notes.push(noteText(note));
    if (name === "txbxContent") {
      notes.push(blocksText(node));
      return "";
    }
    if (Object.hasOwn(CHARACTERS, name)) return CHARACTERS[name] ?? "";

    const text = elementsIn(node)
      .map((child) => inlineText(child, paragraph, notes))
      .join("");
    if (name === "hyperlink") return linked(text, links.get(attributes.id ?? "")?.attributes.Target);
    if (name !== "r") return text;
    if (isSet(node, paragraph, "vanish")) {
      hidden.push(text);
      return "";
    }
    return isSet(node, paragraph, "strike") || isSet(node, paragraph, "dstrike") ? struckOut(text) : text;
  }

  function tableText(table: Element): string {
    const rows: Row[] = [];
    const lines = findAll(table, "tr");
    for (const line of lines) {
      const row: Row = [];
      let column = Math.min(Number(settingOf(line, "trPr", "gridBefore")) || 0, MAX_COLUMNS);
      for (const cell of findAll(line, "tc")) {
        const [text, merge] = [blocksText(cell), childOf(cell, "tcPr", "vMerge")];
        const span = Math.min(Number(settingOf(cell, "tcPr", "gridSpan")) || 1, MAX_COLUMNS);
        row[column] = merge && merge.attributes.val !== "restart" && !text ? rows.at(-1)?.[column] : { text, span };
        column += span;
      }
      rows.push(row);
    }
    return documentTableText(rows, Boolean(childOf(lines[0], "trPr", "tblHeader")));
  }

  function blockText(block: Element): string {
    if (block.name === "tbl") return tableText(block);
    const isDeleted = childOf(block, "pPr", "rPr", "del") ?? childOf(block, "pPr", "rPr", "moveFrom");
    const [label, notes] = [isDeleted ? "" : numberOf(block), [] as string[]];
    return paragraphText(label, inlineText(block, block, notes), notes);
  }

  const blocksText = (parent: Element): string => paragraphs(findAll(parent, "p", "tbl").map(blockText));

  const [body, headers, footers] = ["document", "header", "footer"].map((name) =>
    paragraphs([...new Set(named(name).map(blocksText))]),
  );
  const unanchored = [...(unreadNotes.commentReference?.values() ?? [])].map(noteText);
  return { text: paragraphs([headers, body, ...unanchored, footers]), hidden: paragraphs(hidden) };
}
