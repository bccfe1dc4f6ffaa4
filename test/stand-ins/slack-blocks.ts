// What a person sees of a Slack message, and what Slack refuses in one.
const textsIn = (block) => [block.text ?? [], (block.elements ?? []).filter(({ type }) => type !== "button")].flat();
const elementsIn = (block) => [block.accessory ?? [], block.type === "actions" ? block.elements : []].flat();
const unescaped = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

const buttonsIn = (block) =>
  elementsIn(block).flatMap(({ text, action_id, url, options }) => {
    const line = block.text && unescaped(block.text.text);
    if (!options) return { label: text.text, action: action_id, url, line };
    return options.map(({ text, value }) => ({ label: text.text, action: value, line, menu: action_id }));
  });

export const contentOf = ({ blocks }) => ({
  text: blocks
    .flatMap(textsIn)
    .map((each) => each.elements?.map(({ text, url }) => text ?? url).join("") ?? unescaped(each.text))
    .join("\n"),
  links: blocks.flatMap(textsIn).flatMap(({ elements = [] }) => elements.flatMap(({ url }) => url ?? [])),
  buttons: blocks.flatMap(buttonsIn),
});

const isBadBlock = (block) =>
  (block.type === "actions" && block.elements.length > 25) ||
  (block.type === "header" && block.text.text.length > 150) ||
  new Set(elementsIn(block).map(({ action_id }) => action_id)).size < elementsIn(block).length ||
  elementsIn(block).some(({ options }) => options?.length > 5) ||
  buttonsIn(block).some(({ action, label, menu }) => action.length > (menu ? 150 : 255) || label.length > 75);

export function faultsOf(method, { text = "", blocks, unfurl_links, unfurl_media }) {
  const texts = blocks.filter(({ type }) => type !== "rich_text").flatMap(textsIn);
  return [
    text.length > (method === "chat.update" ? 4000 : 40_000) && "msg_too_long",
    (blocks.length > 50 || texts.some((each) => !each.text || each.text.length > 3000)) && "invalid_blocks",
    blocks.some(isBadBlock) && "invalid_blocks",
    texts.some(({ type }) => type !== "plain_text") && "formatting_on",
    [text, ...texts.map((each) => each.text)].some((each) => /[<>]/.test(each)) && "live_ping_or_link",
    !["chat.update", "views.publish"].includes(method) &&
      `${unfurl_links} ${unfurl_media}` !== "false false" &&
      "unfurling_on",
  ].filter(Boolean);
}
