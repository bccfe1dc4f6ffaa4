// What a person sees of a Discord message, and what Discord refuses in one.
const withoutCode = (text) => text.replace(/```[\s\S]*?```/g, "");
const textsOf = ({ content, embeds = [] }) =>
  [content, ...embeds.flatMap(({ title, description }) => [title, description])].filter(Boolean);
const buttonsOf = ({ components = [] }) => components.flatMap((row) => row.components);
/** It works, shows its whole address, and does not unfurl. */
const BRACKETED_LINK = /(?<!\\)<(https?:\/\/[^\s<>]+)>/g;
export const contentOf = (body) => ({
  text: textsOf(body)
    .join("\n")
    .replace(BRACKETED_LINK, "$1")
    .replace(/\\([\W_])|```/g, "$1"),
  links: [...textsOf(body).join("\n").matchAll(BRACKETED_LINK)].map(([, link]) => link),
  buttons: buttonsOf(body).flatMap(
    ({ label, custom_id, url, placeholder, options }) =>
      options?.map(({ label, value }) => ({ label: placeholder, action: value, line: label, menu: custom_id })) ?? {
        label,
        action: custom_id,
        url,
      },
  ),
});

const isBadMenu = (options) =>
  options.length > 25 ||
  new Set(options.map(({ value }) => value)).size < options.length ||
  options.some(({ label, value }) => !label || label.length > 100 || value.length > 100);

export function faultsOf(body) {
  const { content = "", embeds = [], components = [], allowed_mentions } = body;
  const ids = buttonsOf(body).flatMap(({ custom_id }) => custom_id ?? []);
  const live = textsOf(body).map((text) => withoutCode(text).replace(BRACKETED_LINK, " ").replace(/\\./gs, " "));
  return [
    (content.length > 2000 || embeds.length > 10 || textsOf({ embeds }).join("").length > 6000) && "too_long",
    embeds.some(({ title = "", description = "" }) => title.length > 256 || description.length > 4096) && "too_long",
    (components.length > 5 || components.some((row) => row.components.length > 5)) && "too_many_buttons",
    (ids.some(({ length }) => length > 100) || new Set(ids).size < ids.length) && "bad_custom_id",
    buttonsOf(body).some(({ label = "", url = "" }) => label.length > 80 || url.length > 512) && "too_long",
    buttonsOf(body).some(({ options }) => options && isBadMenu(options)) && "bad_menu",
    allowed_mentions?.parse?.length !== 0 && "mentions_on",
    live.some((text) => /[*_~`|<]|\]\(|:\/\/|@(everyone|here)|^\s*([#>-]|\d+\.) |:\w+:/m.test(text)) &&
      "live_formatting_or_link",
  ].filter(Boolean);
}
