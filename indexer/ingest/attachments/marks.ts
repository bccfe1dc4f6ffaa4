// How the marks of a word processor are written as text.
import { unwrapLink } from "../../text/links.ts";

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});
const MAX_SPELLED = 3999;

function roman(number: number): string {
  const [digits = "", value = 0] = ROMAN.find(([, value]) => value <= number) ?? [];
  return digits && digits + roman(number - value);
}

/** `sample` is how the format writes one: 1, 01, a, A, i or I. */
export function numberAs(sample: string, number: number): string {
  if (!/^[ai]$/i.test(sample) || number < 1 || number > MAX_SPELLED)
    return `${number}`.padStart(sample === "01" ? 2 : 1, "0");
  const text = /i/i.test(sample)
    ? roman(number)
    : (((number - 1) % 26) + 10).toString(36).repeat(Math.ceil(number / 26));
  return sample === sample.toUpperCase() ? text.toUpperCase() : text;
}

export const struckOut = (text: string): string => (text.trim() ? `~~${text}~~` : text);

export const linked = (text: string, address: string | undefined): string =>
  address && /^https?:/i.test(address) && text.trim() && text.trim() !== address
    ? `[${text}](${unwrapLink(address)})`
    : text;

export const commentBy = (author: string | undefined, text: string): string =>
  `Comment${author ? ` by ${author}` : ""}: ${text}`;

/** A paragraph after its number, and followed by its notes and comments. Programs cut struck-out text into many runs. */
export const paragraphText = (label: string, text: string, notes: string[]): string =>
  [text.trim() && `${label} ${text.replaceAll("~~~~", "")}`.trim(), ...notes].filter(Boolean).join("\n\n");
