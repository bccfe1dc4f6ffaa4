import type { types } from "@slack/bolt";
import { columns } from "../../core/columns.ts";
import { splitAtLinks } from "../../core/links.ts";
import { type Button, type Card, clip, type List, type Quote } from "../card.ts";
import { FORM } from "../flow/jobs.ts";

const SECTION_CHARACTERS = 3000;
/** Even if every character is escaped, a passage and a heading stay within a section. */
const MAX_PASSAGE_CHARACTERS = 590;
const MAX_HEADING_CHARACTERS = 300;
const MAX_TEXT_SECTIONS = 25;

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
const escaped = (text: string): string => text.replace(/[&<>]/g, (character) => ENTITIES[character] ?? "");

/** Plain text, in which Slack makes no link, ping or formatting of what a mail says. */
const plain = (text: string): types.PlainTextElement => ({ type: "plain_text", text: escaped(text), emoji: false });

const buttonOf = ({ label, action, style }: Button): types.Button => ({
  type: "button",
  text: plain(label),
  action_id: action,
  style,
});

/** Splits a text into sections, at a line break or a space where one lies in the section's second half. */
function sectionsOf(text: string): types.KnownBlock[] {
  const pieces: string[] = [];
  let [piece, length] = ["", 0];
  for (const character of text) {
    if (length + escaped(character).length > SECTION_CHARACTERS) {
      const end =
        ["\n", " "].map((gap) => piece.lastIndexOf(gap) + 1).find((at) => at > piece.length / 2) ?? piece.length;
      pieces.push(piece.slice(0, end));
      piece = piece.slice(end);
      length = escaped(piece).length;
    }
    piece += character;
    length += escaped(character).length;
  }
  return [...pieces, piece]
    .filter((each) => each.trim())
    .slice(0, MAX_TEXT_SECTIONS)
    .map((each) => ({ type: "section", text: plain(each) }));
}

function quoteBlocks({ heading, text, button }: Quote): types.KnownBlock[] {
  const context: types.KnownBlock = { type: "context", elements: [plain(clip(heading, MAX_HEADING_CHARACTERS))] };
  if (!text && !button) return [context];
  const passage = plain(clip(text, MAX_PASSAGE_CHARACTERS) || "(no text)");
  return [{ type: "divider" }, context, { type: "section", text: passage, accessory: button && buttonOf(button) }];
}

/** A line has room for one element, so several buttons become a menu. */
function accessoryOf([first, ...others]: Button[]): types.SectionBlock["accessory"] {
  if (!first || !others.length) return first && buttonOf(first);
  const options = [first, ...others].map(({ label, action }) => ({ text: plain(label), value: action }));
  return { type: "overflow", action_id: "menu", options };
}

function listBlocks({ heading, lines }: List): types.KnownBlock[] {
  const header: types.KnownBlock = { type: "header", text: plain(heading) };
  if (lines.every(({ buttons }) => !buttons)) return [header, ...sectionsOf(lines.map(({ text }) => text).join("\n"))];
  const sections = lines.map(({ text, buttons = [] }): types.KnownBlock => {
    return { type: "section", text: plain(clip(text, MAX_PASSAGE_CHARACTERS)), accessory: accessoryOf(buttons) };
  });
  return [header, ...sections];
}

/** Each link shows its whole address. Rich text is not parsed, so the rest stays text. */
const linkedBlock = (text: string): types.KnownBlock => ({
  type: "rich_text",
  elements: [
    {
      type: "rich_text_section",
      elements: splitAtLinks(text).flatMap((piece, at): types.RichTextElement[] =>
        at % 2 ? [{ type: "link", url: piece }] : piece ? [{ type: "text", text: piece }] : [],
      ),
    },
  ],
});

const tableBlock = (table: string[][]): types.KnownBlock => ({
  type: "rich_text",
  elements: [{ type: "rich_text_preformatted", elements: [{ type: "text", text: columns(table) }] }],
});

/** Slack reports a press on a link too, although there is nothing to do. */
export const LINK_ACTION = "link";

/** `text` is what a notification shows. A `stamp` comes back as the id of the first block. */
export function formatCard(card: Card, stamp?: string): { text: string; blocks: types.KnownBlock[] } {
  const { text, linksWork, table, quotes = [], lists = [], buttons = [], link } = card;
  const blocks = [
    ...(linksWork ? [linkedBlock(text)] : sectionsOf(text)),
    ...(table ? [tableBlock(table)] : []),
    ...quotes.flatMap(quoteBlocks),
    ...lists.flatMap(listBlocks),
  ];
  const elements = buttons.map(buttonOf);
  if (link) elements.push({ ...buttonOf({ label: link.label, action: LINK_ACTION }), url: link.url });
  if (elements.length) blocks.push({ type: "actions", elements });
  if (blocks[0]) blocks[0].block_id = stamp;
  return { text: escaped(clip(text, MAX_HEADING_CHARACTERS)), blocks };
}

export const FORM_ID = "feedback";

/** `metadata` comes back with the filled-in form. */
export const formView = (metadata: string): types.ModalView => ({
  type: "modal",
  callback_id: FORM_ID,
  private_metadata: metadata,
  title: plain(FORM.title),
  submit: plain("Send"),
  blocks: Object.entries(FORM.fields).map(([name, label]) => ({
    type: "input",
    block_id: name,
    optional: true,
    label: plain(label),
    element: { type: "plain_text_input", action_id: name, max_length: FORM.maxCharacters },
  })),
});

/** What the person typed, before Slack wrapped its links and mentions and escaped the rest. */
export const typedText = (text: string): string =>
  text
    .replace(/<[@#!][^>|]*(?:\|([^>]*))?>/g, "$1")
    .replace(/<(?:[^>|]*\|)?([^>]*)>/g, "$1")
    .replace(
      /&(lt|gt|amp);/g,
      (entity) => Object.keys(ENTITIES).find((character) => ENTITIES[character] === entity) ?? "",
    );
