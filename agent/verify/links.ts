// Links in an answer. A mail can talk a model into repeating a link or a ping, so only proven links are left to work.
import { WEB_LINK } from "../../core/links.ts";

/** A link of any scheme, or a host's name with or without a path. */
export const LINK = new RegExp(
  String.raw`${WEB_LINK.source.replace("https?", "[a-z]{2,20}")}|(?<![\w.@-])(?:[a-z\d-]+\.)+[a-z]{2,}(?![\w.-]*@)\b(?:/(?:[^\s<>"|]*[\w/=#])?)?`,
  "gi",
);

/** A host that runs into a scheme would otherwise hide the link after it. */
const LINK_OR_SCHEME = new RegExp(`${LINK.source}|://`, "gi");

/** A link without what a browser adds by itself. */
export const bareLink = (link: string): string =>
  link
    .replace(/^(?:https?:\/\/)?(?:www\.)?/i, "")
    .replace(/^[^/]+/, (host) => host.toLowerCase())
    .replace(/\/$/, "");

export const linksIn = (text: string): string[] => text.match(LINK) ?? [];

function disarmLink(link: string): string {
  const [, scheme = "", host = "", path = ""] = link.match(/^(\w*:\/\/)?([^/]*)(.*)$/) ?? [];
  // A file's name looks like a host's.
  if (!scheme && !path && !/^www\.|\.(com|net|org|gov|edu|info|app|dev|xyz|[a-z]{2})$/i.test(host)) return link;
  return (scheme + host.replaceAll(".", "[.]") + path).replaceAll("://", "[:]//");
}

/** Text that stays readable, but that nothing acts on, except for the web links that `trusted` has too. */
export function disarm(text: string, trusted = ""): string {
  const links = linksIn(trusted).map(bareLink);
  const works = (link: string): boolean => links.includes(bareLink(link)) && !/^(?!https?:)\w*:/i.test(link);
  return (
    text
      .replace(/[\p{Cc}\s]+/gu, (gap) => "\n".repeat(Math.min(2, gap.split("\n").length - 1)) || " ")
      .replace(/[\u200b\u202a-\u202e\u2066-\u2069]/g, "")
      // A link's whole address stays visible.
      .replace(/\[([^\][]*)\]\(([^\s()]+)\)/g, (_, label, link) => (label === link ? link : `${label} (${link})`))
      .replace(/<(https?:[^\s<>|]+)>/gi, "$1")
      .replace(/<(?=[!@#/a-z])/gi, "< ")
      .replace(/(?<![\w./])@(?=\S)/g, "@ ")
      .replace(/\]\(/g, "] (")
      .replace(/(?<=\b(?:mailto|javascript|data|tel)):(?=\S)/gi, "[:]")
      .replace(LINK_OR_SCHEME, (link) => (works(link) ? link : disarmLink(link)))
  );
}
