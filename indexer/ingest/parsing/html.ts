// HTML as text, with each link's address, and Markdown's marks for lists, quotations, tables and struck-out words.
import { compile, type DomNode, type FormatCallback } from "html-to-text";
import { type Page, visiblePage } from "./visibility.ts";

/** A table with a longer cell than this lays out a page, unless it has headings. */
const MAX_CELL_CHARACTERS = 400;
const MAX_SPAN = 50;
/** Spans can multiply a small table. Past this many cells they are ignored. */
const MAX_SPANNED_CELLS = 20_000;

const childrenNamed = ({ children = [] }: DomNode, name: RegExp): DomNode[] =>
  children.filter((child) => name.test(child.name ?? ""));
const wordsIn = ({ data, children = [] }: DomNode): string => data ?? children.map(wordsIn).join("");
const holdsLayout = ({ children = [] }: DomNode): boolean =>
  children.some((child) => /^(table|blockquote)$/.test(child.name ?? "") || holdsLayout(child));

/** The rows of a table that holds data: it has several filled cells side by side, and no page inside them. */
function dataRowsOf(table: DomNode): DomNode[][] | undefined {
  const rows = childrenNamed(table, /^tr$/).map((row) => childrenNamed(row, /^t[dh]$/));
  const cells = rows.flat();
  const isStray = (child: DomNode): boolean =>
    !/^(tr|td|th|caption)$/.test(child.name ?? "") && /\S/.test(wordsIn(child));
  if (holdsLayout(table) || childrenNamed(table, /^t[dh]$/).length) return undefined;
  if ([table, ...childrenNamed(table, /^tr$/)].some(({ children }) => children.some(isStray))) return undefined;
  const wide = rows.filter((row) => row.filter((cell) => /\S/.test(wordsIn(cell))).length > 1);
  if (wide.length && cells.some(({ name }) => name === "th")) return rows;
  // Mail templates mark nearly every table as presentation, also their invoices, so the role alone decides nothing.
  const isShort = cells.every((cell) => wordsIn(cell).trim().length <= MAX_CELL_CHARACTERS);
  const isOneLine = (cell: DomNode): boolean => childrenNamed(cell, /^(br|p|div)$/).length < 2;
  if (wide.length === 1) return isShort && wide[0]?.every(isOneLine) ? rows : undefined;
  return wide.length && (isShort || table.attribs?.role !== "presentation") ? rows : undefined;
}

/** A cell that spans rows is repeated in each, and one that spans columns is followed by empty ones. */
function gridOf(rows: DomNode[][], textOf: (cell: DomNode) => string): string[][] {
  const grid: string[][] = rows.map(() => []);
  let room = MAX_SPANNED_CELLS;
  const span = (value: string | undefined): number =>
    room > 0 ? Math.max(1, Math.min(MAX_SPAN, Number.parseInt(value ?? "", 10) || 1)) : 1;
  for (const [top, row] of rows.entries()) {
    let left = 0;
    for (const cell of row) {
      while (grid[top]?.[left] !== undefined) left++;
      const [text, width, height] = [textOf(cell), span(cell.attribs?.colspan), span(cell.attribs?.rowspan)];
      for (const line of grid.slice(top, top + height))
        for (let at = 0; at < width; at++) line[left + at] = at ? "" : text;
      room -= width * height - 1 + (height - 1) * Math.floor(text.length / MAX_SPAN);
    }
  }
  return grid.map((line) => Array.from(line, (text) => text ?? "")).filter((line) => line.some(Boolean));
}

const rowText = (cells: string[]): string =>
  cells.length === 2 && cells[0]?.endsWith(":")
    ? cells.join(" ")
    : `|${cells.map((text) => text && ` ${text}`).join(" |")} |`;

const table: FormatCallback = (element, walk, builder) => {
  function textOf({ children }: DomNode): string {
    let text = "";
    builder.openBlock({ leadingLineBreaks: 2 });
    walk(children, builder);
    builder.closeBlock({
      trailingLineBreaks: 0,
      blockTransform(content) {
        text = content.replace(/\s+/g, " ").trim().replaceAll("|", "\\|");
        return "";
      },
    });
    return text;
  }
  const rows = dataRowsOf(element);
  builder.openBlock({ leadingLineBreaks: 2 });
  if (rows) {
    const lines = [...childrenNamed(element, /^caption$/).map(textOf), ...gridOf(rows, textOf).map(rowText)];
    builder.closeBlock({ trailingLineBreaks: 2, blockTransform: () => lines.join("\n") });
  } else {
    walk(element.children, builder);
    builder.closeBlock({ trailingLineBreaks: 2 });
  }
};

const bare = (address: string): string => address.toLowerCase().replace(/^(https?:\/\/|mailto:)?(www\.)?|\/$/g, "");

const link: FormatCallback = (element, walk, builder) => {
  const [address, words] = [`${element.attribs?.href ?? ""}`.replace(/\s/g, "%20"), wordsIn(element).trim()];
  const mailbox = address.match(/^mailto:([^?]+)/i)?.[1];
  const isShown = !words || !/^(https?:|ftp:|file:|mailto:)/i.test(address) || bare(words) === bare(address);
  if (isShown || (mailbox && words.toLowerCase().includes(mailbox.toLowerCase())))
    return walk(element.children, builder);
  const shown = words.replace(/\s+/g, " ");
  const [before, after] = [/^\s/, /\s$/].map((edge) => (edge.test(wordsIn(element)) ? " " : ""));
  builder.addInline(`${before}${mailbox ? `${shown} <${mailbox}>` : `${shown} (${address})`}${after}`);
};

const line = { format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } };

const layOut = compile({
  wordwrap: false,
  baseElements: { selectors: [] },
  limits: { maxInputLength: Number.POSITIVE_INFINITY },
  formatters: { table, link },
  selectors: [
    { selector: "a", format: "link" },
    { selector: "table", format: "table" },
    { selector: "ul", options: { itemPrefix: "- " } },
    { selector: "hr", options: { length: 3 } },
    ...["tr", "td", "th", "dt", "dd", "center", "address"].map((selector) => ({ selector, ...line })),
    ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
  ],
});

/** Throws if the page is past a limit. */
export function readHtml(source: string): Omit<Page, "html"> & { text: string } {
  const { html, ...page } = visiblePage(source);
  const text = layOut(html)
    .replace(/~~( ?)~~/g, "$1")
    .replaceAll("\u00a0", " ")
    .replace(/(?<! ) +$/gm, "")
    .replace(/\n{3,}/g, "\n\n")
    .replaceAll("\n---\n\n---\n", "\n---\n");
  return { ...page, text: text.trim() };
}

export const htmlToText = (html: string): string => readHtml(html).text;
