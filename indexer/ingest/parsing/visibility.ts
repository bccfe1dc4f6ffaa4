// Separates what a reader sees of an HTML mail from what its styles hide.
import { Parser } from "htmlparser2";
import { unwrapLink } from "../../text/links.ts";
import { withoutInvisibles } from "../../text/sentences.ts";
import { type Attributes, isSeen, type Look, lookOf, PAGE_LOOK, selectorNamesOf, styleSheetOf } from "./styles.ts";

/** Laying out recurses, so deeper elements give only their text. */
const MAX_LAID_OUT_DEPTH = 200;
/** Each level of a quotation or a list copies all the text in it, so a long page is laid out with fewer levels. */
const [MIN_INDENTS, MAX_INDENTED_CHARACTERS] = [8, 8_000_000];
const INDENTED = /^(blockquote|li)$/;
/** The parser's time grows with a page's depth times its length. */
const [MAX_DEPTH, MAX_DEPTH_OF_LONG_PAGE, LONG_PAGE_CHARACTERS] = [10_000, 1000, 500_000];
const NO_TEXT = /^(script|style|title|xml)$/;
const BLOCK =
  /^(p|div|br|hr|table|caption|tr|td|th|ul|ol|li|dl|dt|dd|h[1-6]|pre|blockquote|section|article|header|footer|center|address)$/;
const KEPT_ATTRIBUTES = ["href", "role", "colspan", "rowspan", "start", "type"];
const SIGNATURE = /signature/i;
/** A preheader is known by its padding where a gateway has put a banner above it. */
const PADDING = /(?:(?:\u200c|\u034f)[\s\u00ad]*){3}/;
/** No screenshot that is worth reading is displayed as low as this. */
const MAX_LOGO_PIXELS = 120;

interface OpenElement {
  names: string[];
  look: Look;
  closingTag: string;
  isText: boolean;
  isSignature: boolean;
  indents: number;
}

export interface Page {
  /** Only the visible text, and the tags that shape it. */
  html: string;
  /** A newsletter's hidden line for the inbox's list. It stands before the first visible word, or is padded to fill the line. */
  preheader: string;
  hidden: string;
  /** The Content-ID of each embedded picture, and whether its size or its place makes it a logo. */
  pictures: Map<string, boolean>;
}

export const escapeHtml = (text: string): string =>
  text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);

function openingTag(name: string, attributes: Attributes): string {
  const kept = KEPT_ATTRIBUTES.map((key) => {
    const value = attributes[key]?.trim();
    return value ? ` ${key}="${escapeHtml(key === "href" ? unwrapLink(value) : value)}"` : "";
  });
  return `<${name}${kept.join("")}>`;
}

function tagFor(name: string, { class: classes = "", style = "", type }: Attributes): string {
  // Word and Outlook write each line as a paragraph without margins, and a blank line as an empty one.
  if (name === "p" && /Mso(Normal|PlainText|ListParagraph)/.test(classes)) return "div";
  // Gmail indents its writer's own words with a quotation that has no bar.
  return name === "blockquote" && !type && /border: ?none/.test(style) && !/border-left/.test(style) ? "div" : name;
}

/** Outlook marks the header of a quoted mail in the same way in every language. */
const isQuoteHeader = ({ id = "", style = "" }: Attributes): boolean =>
  id.endsWith("divRplyFwdMsg") || /^border: ?none; ?border-top: ?solid/.test(style);

/** Throws if the page is nested past the limit. */
export function visiblePage(source: string): Page {
  const page: Page = { html: "", preheader: "", hidden: "", pictures: new Map() };
  const stylesOf = styleSheetOf(source);
  const maxDepth = source.length > LONG_PAGE_CHARACTERS ? MAX_DEPTH_OF_LONG_PAGE : MAX_DEPTH;
  const maxIndents = Math.max(MIN_INDENTS, MAX_INDENTED_CHARACTERS / source.length);
  // A mail program supplies the body where a mail has none.
  const root: OpenElement = {
    names: ["body"],
    look: PAGE_LOOK,
    closingTag: "",
    isText: true,
    isSignature: false,
    indents: 0,
  };
  const path = [root];
  let [hasWords, run] = [false, ""];

  function hide(text: string, isPadded = false): void {
    page[hasWords && !isPadded ? "hidden" : "preheader"] += text;
  }
  /** The parser gives a text in pieces, one for each entity. */
  function endRun(): void {
    if (!run) return;
    const [{ look, isText }, text] = [path.at(-1) ?? root, withoutInvisibles(run).replaceAll("\u00a0", " ")];
    const [isBlank, hadSpace, isPadded] = [!text.trim(), run.includes("\u00a0"), PADDING.test(run)];
    run = "";
    if (!isText) return;
    const escaped = isBlank && hadSpace ? "&nbsp;" : escapeHtml(text);
    if (isBlank ? look.isRemoved : !isSeen(look)) hide(text, isPadded);
    else {
      hasWords ||= !isBlank;
      page.html += look.isStruck && !isBlank ? escaped.replace(/\S(?:[\s\S]*\S)?/, "~~$&~~") : escaped;
    }
  }
  function onopentag(name: string, attributes: Attributes): void {
    endRun();
    if (path.length > maxDepth) throw new Error(`its HTML is nested deeper than the limit of ${maxDepth} elements`);
    const parent = path.at(-1) ?? root;
    const element = { ...parent, names: selectorNamesOf(name, attributes), closingTag: "" };
    path.push(element);
    const styles = [...stylesOf(path), ...(attributes.style ? [attributes.style] : [])];
    element.look = lookOf(name, attributes, styles, parent.look);
    element.isText &&= !NO_TEXT.test(name);
    element.isSignature ||= element.names.some((each) => SIGNATURE.test(each));
    if (name === "img" && attributes.src?.startsWith("cid:")) {
      const isLow = Number(attributes.height) <= MAX_LOGO_PIXELS || Number(attributes.width) <= MAX_LOGO_PIXELS;
      page.pictures.set(attributes.src.slice("cid:".length), element.isSignature || isLow);
    }
    const isBlock = BLOCK.test(name);
    if (!isBlock && name !== "a") return;
    if (isBlock && (page.hidden || page.preheader)) hide(" ");
    if (element.look.isRemoved) return;
    if (INDENTED.test(name)) element.indents++;
    if (path.length > MAX_LAID_OUT_DEPTH || element.indents > maxIndents) page.html += isBlock ? "<br>" : "";
    else {
      const tag = tagFor(name, attributes);
      page.html += (isQuoteHeader(attributes) ? "<hr>" : "") + openingTag(tag, attributes);
      element.closingTag = /^[bh]r$/.test(tag) ? "" : `</${tag}>`;
    }
  }
  function onclosetag(): void {
    endRun();
    if (path.length > 1) page.html += path.pop()?.closingTag;
  }
  new Parser({ onopentag, onclosetag, ontext: (text) => (run += text), onend: endRun }).end(source);
  return page;
}
