import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIEmbed,
  type APIMessage,
  type APIModalInteractionResponseCallbackData,
  type APIStringSelectComponent,
  ButtonStyle,
  ComponentType,
  TextInputStyle,
} from "discord.js";
import { columns } from "../../core/columns.ts";
import { splitAtLinks } from "../../core/links.ts";
import { type Button, type Card, clip, type List } from "../card.ts";
import { FORM } from "../flow/jobs.ts";

const DESCRIPTION_CHARACTERS = 4096;
const TITLE_CHARACTERS = 256;
const ALL_EMBEDS_CHARACTERS = 6000;
const MAX_PASSAGE_CHARACTERS = 900;
const BUTTONS_PER_ROW = 5;
const OPTION_CHARACTERS = 100;
const MAX_URL_CHARACTERS = 512;
const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger } as const;

/** Escaping at most doubles a text, so this much always fits in a description. */
export const PAGE_CHARACTERS = 2000;

/** Every mark that could format, link, mention, make an emoji or renumber a list. discord.js's own escaping misses several. */
const MARKS = /[\\*_~`|<>#\-+[\]():@/]|(?<=^ {0,8}\d{1,9})\.(?= )/gm;

/** The escaped text, cut to `max` characters without splitting an escape or a character. */
function literal(text: string, max: number): string {
  const escaped = text.replace(MARKS, "\\$&");
  if (escaped.length <= max) return escaped;
  const cut = escaped.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "");
  const backslashes = cut.length - cut.search(/(?<!\\)\\*$/);
  return `${cut.slice(0, cut.length - (backslashes % 2))}…`;
}

/** The escaped text with its links in angle brackets, where they show their whole address. Undefined if it is too long. */
function linked(text: string, max: number): string | undefined {
  const pieces = splitAtLinks(text).map((piece, at) => (at % 2 ? `<${piece}>` : literal(piece, Infinity)));
  return pieces.join("").length <= max ? pieces.join("") : undefined;
}

const inGroups = <Item>(items: Item[], size: number): Item[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));

const rowOf = <Component extends APIButtonComponent | APIStringSelectComponent>(
  components: Component[],
): APIActionRowComponent<Component> => ({ type: ComponentType.ActionRow, components });

const buttonOf = ({ label, action, style }: Button): APIButtonComponent => ({
  type: ComponentType.Button,
  style: style ? STYLES[style] : ButtonStyle.Secondary,
  label,
  custom_id: action,
});

/** No button can stand beside a line, so each label becomes a menu of the lines that have it. */
function menusOf(lists: List[]): APIStringSelectComponent[] {
  const all = lists.flatMap(({ lines }) =>
    lines.flatMap(({ text, buttons = [] }) => buttons.map((button) => ({ ...button, text }))),
  );
  // One mail may stand in two lists, and a menu takes each value once.
  const choices = all.filter(({ action }, at) => all.findIndex((other) => other.action === action) === at);
  return [...new Set(choices.map(({ label }) => label))].map((label) => ({
    type: ComponentType.StringSelect,
    custom_id: label,
    placeholder: `${label}…`,
    options: choices
      .filter((choice) => choice.label === label)
      .map(({ text, action }) => ({ label: clip(text.split("\n")[0] ?? "", OPTION_CHARACTERS), value: action })),
  }));
}

/** The lists within `room` characters. Where that is too little, the longest lines are cut, and none is left out. */
function listEmbeds(lists: List[], room: number, max = OPTION_CHARACTERS * 4): APIEmbed[] {
  const embeds = lists.map(({ heading, lines }) => ({
    title: literal(heading, TITLE_CHARACTERS),
    description: lines.map(({ text, buttons }) => (buttons ? "• " : "") + literal(text, max)).join("\n"),
  }));
  const length = embeds.reduce((sum, { title, description }) => sum + title.length + description.length, 0);
  const fits = length <= room && embeds.every(({ description }) => description.length <= DESCRIPTION_CHARACTERS);
  return fits || max < OPTION_CHARACTERS / 2 ? embeds : listEmbeds(lists, room, Math.floor(max * 0.9));
}

/** A card goes in embeds, which hold three times what a message's content does, and whose links never unfurl. */
export function formatCard({ text, linksWork, table, quotes = [], lists = [], buttons = [], link }: Card) {
  const block = table ? `\n\`\`\`\n${columns(table).replaceAll("`", "'")}\n\`\`\`` : "";
  const room = quotes.length || lists.length ? ALL_EMBEDS_CHARACTERS / 2 : DESCRIPTION_CHARACTERS;
  const max = room - block.length;
  const description = (((linksWork && linked(text, max)) || literal(text, max)).trim() || "…") + block;
  const left = ALL_EMBEDS_CHARACTERS - description.length;
  const share = Math.floor(left / quotes.length);
  const embeds = quotes.map(({ heading, text }): APIEmbed => {
    const title = literal(heading, TITLE_CHARACTERS);
    return { title, description: literal(text, Math.min(MAX_PASSAGE_CHARACTERS, share - title.length)) || undefined };
  });
  const last = buttons.map(buttonOf);
  if (link && link.url.length <= MAX_URL_CHARACTERS)
    last.push({ type: ComponentType.Button, style: ButtonStyle.Link, ...link });
  const opening = quotes.flatMap(({ button }) => (button ? [buttonOf(button)] : []));
  return {
    embeds: [{ description }, ...embeds, ...listEmbeds(lists, left)],
    components: [
      ...inGroups(opening, BUTTONS_PER_ROW).map(rowOf),
      ...menusOf(lists).map((menu) => rowOf([menu])),
      ...inGroups(last, BUTTONS_PER_ROW).map(rowOf),
    ],
    allowed_mentions: { parse: [] },
  };
}

export const actionsIn = ({ components = [] }: APIMessage): string[] =>
  components
    .flatMap((row) => (row.type === ComponentType.ActionRow ? row.components : []))
    .flatMap((each) => ("custom_id" in each ? [each.custom_id] : []));

export const FORM_PREFIX = "form:";

export const formModal = (answerId: string): APIModalInteractionResponseCallbackData => ({
  custom_id: FORM_PREFIX + answerId,
  title: FORM.title,
  components: Object.entries(FORM.fields).map(([custom_id, label]) => ({
    type: ComponentType.Label,
    label,
    component: {
      type: ComponentType.TextInput,
      custom_id,
      style: TextInputStyle.Short,
      required: false,
      max_length: FORM.maxCharacters,
    },
  })),
});
