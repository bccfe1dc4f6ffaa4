import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIEmbed,
  type APIModalInteractionResponseCallbackData,
  ButtonStyle,
  ComponentType,
  TextInputStyle,
} from "discord.js";
import { splitAtLinks } from "../../core/links.ts";
import { FORM } from "../flow/jobs.ts";
import { alignColumns, type Button, type Card } from "../platform.ts";

const DESCRIPTION_CHARACTERS = 4096;
const TITLE_CHARACTERS = 256;
const ALL_EMBEDS_CHARACTERS = 6000;
const MAX_PASSAGE_CHARACTERS = 900;
const BUTTONS_PER_ROW = 5;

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

function rowsOf(buttons: Button[]): APIActionRowComponent<APIButtonComponent>[] {
  return Array.from({ length: Math.ceil(buttons.length / BUTTONS_PER_ROW) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: buttons.slice(row * BUTTONS_PER_ROW, (row + 1) * BUTTONS_PER_ROW).map(({ label, action, danger }) => ({
      type: ComponentType.Button,
      style: danger ? ButtonStyle.Danger : ButtonStyle.Secondary,
      label,
      custom_id: action,
    })),
  }));
}

const linkRow = (link: NonNullable<Card["link"]>): APIActionRowComponent<APIButtonComponent> => ({
  type: ComponentType.ActionRow,
  components: [{ type: ComponentType.Button, style: ButtonStyle.Link, ...link }],
});

/** A card goes in embeds, which hold three times what a message's content does, and whose links never unfurl. */
export function formatCard({ text, linksWork, table, quotes = [], buttons = [], link }: Card) {
  const columns = table ? `\n\`\`\`\n${alignColumns(table).replaceAll("`", "'")}\n\`\`\`` : "";
  const room = quotes.length ? ALL_EMBEDS_CHARACTERS / 2 : DESCRIPTION_CHARACTERS;
  const max = room - columns.length;
  const description = (((linksWork && linked(text, max)) || literal(text, max)).trim() || "…") + columns;
  const share = Math.floor((ALL_EMBEDS_CHARACTERS - description.length) / quotes.length);
  const embeds = quotes.map(({ heading, text }): APIEmbed => {
    const title = literal(heading, TITLE_CHARACTERS);
    return { title, description: literal(text, Math.min(MAX_PASSAGE_CHARACTERS, share - title.length)) || undefined };
  });
  return {
    embeds: [{ description }, ...embeds],
    components: [
      ...rowsOf(quotes.flatMap(({ button }) => button ?? [])),
      ...rowsOf(buttons),
      ...(link ? [linkRow(link)] : []),
    ],
    allowed_mentions: { parse: [] },
  };
}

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
