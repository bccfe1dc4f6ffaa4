// Security gateways send every link through their own site. A reader wants the address behind it.
import { WEB_LINK } from "../../core/links.ts";

const MAX_WRAPPINGS = 4;

/** Each redirector's host and path, and the parameter that holds the address. */
const REDIRECTORS: [RegExp, string][] = [
  [/^[\w.-]+\.safelinks\.protection\.[\w.]+\//, "url"],
  [/^(www\.)?google\.com\/url$/, "q"],
  [/^linkprotect\.cudasvc\.com\/url$/, "a"],
  [/^[\w.-]+\.trendmicro\.com\/wis\/clicktime\//, "url"],
  [/^urldefense\.proofpoint\.com\/v1\/url$/, "u"],
];

/** Proofpoint's third format puts `*` for each awkward character, or `**` and a length for a run, and lists them last. */
function proofpointTarget(address: string): string | undefined {
  const [, target, listed = ""] = address.match(/^https:\/\/urldefense\.(?:com|us)\/v3\/__(.+?)__;([\w-]*)!/) ?? [];
  const characters = [...Buffer.from(listed, "base64url").toString()];
  const runLength = (digit: string): number => (Buffer.from(`AAA${digit}`, "base64url")[2] ?? 0) + 2;
  return target?.replace(/\*(?:\*([\w-]))?/g, (_, digit) =>
    characters.splice(0, digit ? runLength(digit) : 1).join(""),
  );
}

function targetOf(address: string): string | null | undefined {
  if (!/[?;]/.test(address) || !URL.canParse(address)) return undefined;
  const { hostname, pathname, searchParams } = new URL(address);
  const place = hostname + pathname;
  if (place === "urldefense.proofpoint.com/v2/url")
    return new URLSearchParams(`u=${searchParams.get("u")?.replaceAll("-", "%").replaceAll("_", "/")}`).get("u");
  const [, parameter] = REDIRECTORS.find(([pattern]) => pattern.test(place)) ?? [];
  return parameter ? searchParams.get(parameter) : proofpointTarget(address);
}

export function unwrapLink(link: string): string {
  let address = link;
  for (let wrapping = 0; wrapping < MAX_WRAPPINGS; wrapping++) {
    const target = targetOf(address);
    if (!target || !/^https?:\/\//i.test(target)) break;
    address = target.replace(/\s/g, encodeURIComponent);
  }
  return address;
}

export const unwrapLinks = (text: string): string => text.replace(new RegExp(WEB_LINK, "gi"), unwrapLink);
