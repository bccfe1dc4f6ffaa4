// Mail and answers are text, in which bars draw a table and tildes strike words out. No element is made from HTML.
import type { ComponentChildren, VNode } from "preact";
import { WEB_LINK } from "../../core/links.ts";
import type { Span } from "../highlight.ts";

const MAX_LINK_CHARACTERS = 60;
const TABLE = /^\|.*\|(?:\n\|.*\|)+$/gm;
const CELL = /(?<=\|)(?:\\\||[^|])*(?=\|)/g;
const INLINE = new RegExp(
  String.raw`(?<link>${WEB_LINK.source})|~~(?<struck>[^~]+)~~|\*\*(?<bold>[^*\n]+)\*\*| ?\[(?<cited>\d{1,3})\]`,
  "gi",
);

interface RichTextProps {
  text: string;
  marks?: Span[];
  /** Leaves web addresses as text. */
  withoutLinks?: boolean;
  /** Draws a mark such as [2], or returns nothing to leave it as text. */
  cite?(number: number): VNode | undefined;
}

/** A part of a text, with what lies in the spans marked. */
export function marked(text: string, marks: Span[], [start, end]: Span = [0, text.length]): ComponentChildren {
  const pieces: ComponentChildren[] = [];
  let reached = start;
  for (const mark of marks) {
    const [from, to] = [Math.max(mark[0], reached), Math.min(mark[1], end)];
    if (from >= to) continue;
    pieces.push(text.slice(reached, from), <mark>{text.slice(from, to)}</mark>);
    reached = to;
  }
  return [...pieces, text.slice(reached, end)];
}

/** A link shows where it leads: its whole host, in the letters that the browser will ask for. */
function linkTo(address: string) {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || url.username || url.password) return undefined;
  const length = Math.max(MAX_LINK_CHARACTERS, url.origin.length + 1);
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noreferrer">
      {url.href.length > length ? `${url.href.slice(0, length)}…` : url.href}
    </a>
  );
}

/** Draws each match of a pattern within a span with `match`, and what lies between the matches with `rest`. */
function split(
  text: string,
  [start, end]: Span,
  pattern: RegExp,
  draw: {
    match(span: Span, groups: Partial<Record<string, string>>): ComponentChildren;
    rest(span: Span): ComponentChildren;
  },
): ComponentChildren {
  const pieces: ComponentChildren[] = [];
  let reached = start;
  for (const { index, 0: found, groups = {} } of text.slice(start, end).matchAll(pattern)) {
    pieces.push(draw.rest([reached, start + index]));
    reached = start + index + found.length;
    pieces.push(draw.match([start + index, reached], groups));
  }
  return [...pieces, draw.rest([reached, end])];
}

export function RichText({ text, marks = [], withoutLinks, cite }: RichTextProps) {
  const plain = (span: Span): ComponentChildren => marked(text, marks, span);
  const inline = (span: Span): ComponentChildren =>
    split(text, span, INLINE, {
      rest: plain,
      match([start, end], { link, struck, bold, cited }) {
        if (struck) return <s>{inline([start + 2, end - 2])}</s>;
        if (bold) return <b>{inline([start + 2, end - 2])}</b>;
        return (link ? !withoutLinks && linkTo(link) : cite?.(Number(cited))) || plain([start, end]);
      },
    });
  const each = (span: Span, pattern: RegExp, match: (span: Span) => ComponentChildren): ComponentChildren =>
    split(text, span, pattern, { match, rest: () => null });
  const cell = (span: Span) => <td>{split(text, span, /\\(?=\|)/g, { match: () => null, rest: inline })}</td>;
  const row = (span: Span) => /[^\s|:-]/.test(text.slice(...span)) && <tr>{each(span, CELL, cell)}</tr>;
  const table = (span: Span) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll a wide table.
    <div class="grid-of-mail" tabIndex={0}>
      <table>
        <tbody>{each(span, /.+/g, row)}</tbody>
      </table>
    </div>
  );
  const prose = (span: Span): ComponentChildren =>
    each(span, /[^\n](?:.*[^\n])?/gs, (span) => <p dir="auto">{inline(span)}</p>);
  return <div class="rich">{split(text, [0, text.length], TABLE, { match: table, rest: prose })}</div>;
}
