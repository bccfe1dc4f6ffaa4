import type { types } from "@slack/bolt";
import type { Answer, SearchResult } from "../../core/schemas.ts";
import type { Notice } from "../conversation.ts";

/** Even if every character is escaped, these stay within Slack's 3,000 for a section. */
const MAX_PASSAGE_CHARACTERS = 590;
const MAX_HEADING_CHARACTERS = 300;

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

function clipAndEscape(text: string, max: number): string {
  const clipped = text.length > max ? `${text.slice(0, max - 1).toWellFormed()}…` : text;
  return clipped.replace(/[&<>]/g, (character) => ENTITIES[character] ?? "");
}

/** Plain text, in which Slack makes no link, ping or formatting of what a mail says. */
const plain = (text: string, max = MAX_PASSAGE_CHARACTERS): types.PlainTextElement => ({
  type: "plain_text",
  text: clipAndEscape(text, max),
  emoji: false,
});
const section = (text: string): types.KnownBlock => ({ type: "section", text: plain(text) });
const context = (text: string): types.KnownBlock => ({
  type: "context",
  elements: [plain(text, MAX_HEADING_CHARACTERS)],
});

function sourceBlocks({ from, date, subject, passage }: SearchResult): types.KnownBlock[] {
  const heading = [subject || "(no subject)", from, date?.slice(0, 10)].filter(Boolean).join(" · ");
  return [{ type: "divider" }, context(heading), ...(passage ? [section(`“${passage}”`)] : [])];
}

function blocksOf(content: Notice | Answer): types.KnownBlock[] {
  if ("notice" in content) return [section(content.notice)];
  const { status, answer, sources } = content;
  const lead = status === "unknown" && sources.length ? `${answer} These mails come closest:` : answer;
  return [section(lead), ...sources.flatMap(sourceBlocks), context("Was this right? React with 👍 or 👎.")];
}

/** `text` is what a notification shows. */
export function formatMessage(content: Notice | Answer): { text: string; blocks: types.KnownBlock[] } {
  const text = clipAndEscape("notice" in content ? content.notice : content.answer, MAX_HEADING_CHARACTERS);
  return { text, blocks: blocksOf(content) };
}

/** What the person typed, before Slack wrapped its links and mentions and escaped the rest. */
export const typedText = (text: string): string =>
  text
    .replace(/<[@#!][^>|]*(?:\|([^>]*))?>/g, "$1")
    .replace(/<(?:[^>|]*\|)?([^>]*)>/g, "$1")
    .replace(
      /&(lt|gt|amp);/g,
      (entity) => Object.keys(ENTITIES).find((character) => ENTITIES[character] === entity) ?? "",
    );
