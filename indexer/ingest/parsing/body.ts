// Which text a mail has. Where there is HTML, that is what its reader saw.
import type { Message } from "../../message.ts";
import { unwrapLinks } from "../../text/links.ts";
import { withoutInvisibles } from "../../text/sentences.ts";
import { readHtml } from "./html.ts";
import { type AttachedFile, tidyText } from "./parsed-mail.ts";

const MAX_HIDDEN_CHARACTERS = 200_000;
/** An inbox's list shows about this much of a mail, so a longer hidden opening is not meant for it. */
const MAX_PREHEADER_CHARACTERS = 200;
/** Templates hide a label, or a second copy of their content for small screens. Neither says anything of its own. */
const MIN_CONCEALED_WORDS = 4;
const [MAX_LOGO_BYTES, MAX_UNMARKED_LOGO_BYTES] = [300_000, 8000];
/** In scripts without spaces each character counts as a word, because lines are wrapped anywhere. */
const WORD =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}]|[a-z\d]+|[^\P{L}a-z\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}]+/gu;

export interface Body extends Pick<Message, "text" | "hiddenText" | "conceals"> {
  /** The Content-ID of each embedded picture, and whether it is displayed as a logo. */
  pictures?: Map<string, boolean>;
}

const wordsOf = (text: string): string[] => text.slice(0, MAX_HIDDEN_CHARACTERS).toLowerCase().match(WORD) ?? [];
const squeezed = (text: string): string => text.replace(/\s+/g, " ").trim();
const cleaned = (text: string): string => unwrapLinks(withoutInvisibles(tidyText(text)));

/** Throws if the HTML is past a limit, and there is no plain text to take its place. */
export function bodyOf(plainPart: string, html: string): Body {
  const plain = cleaned(plainPart);
  const plainBody = { text: plain, hiddenText: "", conceals: false };
  if (!html) return plainBody;
  let page: ReturnType<typeof readHtml>;
  try {
    page = readHtml(html);
  } catch (error) {
    if (plain) return plainBody;
    throw error;
  }
  const [text, preheader, hidden] = [cleaned(page.text), squeezed(page.preheader), squeezed(page.hidden)];
  const seen = new Set(plain || preheader || hidden ? wordsOf(text) : []);
  const unseenIn = (some: string): string[] => wordsOf(some).filter((word) => !seen.has(word));
  const concealed = preheader.length > MAX_PREHEADER_CHARACTERS ? `${preheader} ${hidden}` : hidden;
  const conceals = unseenIn(concealed).length >= MIN_CONCEALED_WORDS;
  // A mail that is all pictures says in its plain text what they show.
  if (!text && !preheader && !hidden) return { ...plainBody, pictures: page.pictures };
  const onlyPlain = plain
    .slice(0, MAX_HIDDEN_CHARACTERS)
    .split("\n")
    .filter((line) => unseenIn(line).length);
  const hiddenText = tidyText([preheader, hidden, ...onlyPlain].join("\n").slice(0, MAX_HIDDEN_CHARACTERS));
  return { text, hiddenText: hiddenText.toWellFormed(), conceals, pictures: page.pictures };
}

/** Whether a file only decorates the text. A pasted screenshot or photo is larger, and stays an attachment. */
export function isLogo({ content, missing, contentId = "" }: AttachedFile, pictures: Body["pictures"]): boolean {
  const isDisplayedSmall = pictures?.get(contentId);
  if (isDisplayedSmall === undefined || !Buffer.isBuffer(content) || missing) return false;
  return content.length <= (isDisplayedSmall ? MAX_LOGO_BYTES : MAX_UNMARKED_LOGO_BYTES);
}

/** Both texts, or one of them if it holds all of the other. */
export function joinTexts(first: string, second: string): string {
  const [one, other] = [first, second].map((text) => text.replace(/\s+/g, "")) as [string, string];
  return one.includes(other) ? first : other.includes(one) ? second : `${first}\n\n${second}`;
}
